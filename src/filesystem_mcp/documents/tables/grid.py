"""The form that every format is read into: rows of text, held as CSV for DuckDB to load."""

from __future__ import annotations

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain

from filesystem_mcp.documents.tables.layout import Layout, Row
from filesystem_mcp.errors import Code, Failure

MAX_COLUMNS = 2000
MAX_ROW_SIZE = 2**22
ROW_TOO_LONG = f"a row is over {MAX_ROW_SIZE // 2**20} MiB."
SAMPLE_ROWS = 200
TAIL_ROWS = 30
PADDING = " \t\r\n\u00a0\u202f\u3000\ufeff"
"""Taken off both ends of every cell."""


@dataclass
class Grid:
    layout: Layout
    body: memoryview
    """UTF-8 CSV: a blank line, from which DuckDB learns the line ending, then the rows below the header."""
    width: int
    sample: list[Row]
    tail: list[Row]
    """The last rows, where totals and footers are."""
    separator: str = ","
    is_ragged: bool = False
    notes: list[str] = field(default_factory=list)
    fraction_columns: set[int] = field(default_factory=set)
    """Where the format itself stores fractions, so that a point is a decimal point."""
    percent_columns: set[int] = field(default_factory=set)
    """Where a sheet shows 0.15 as 15%."""
    favours_point: bool = False
    """Whether 1.234 is a decimal when nothing else in the table tells."""
    reread: Callable[[], Grid] | None = None
    """Set if `body` is the file as it came, which DuckDB may refuse. Reads it the slow, forgiving way."""

    def __post_init__(self) -> None:
        _check_width(self.width)


def _check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise Failure(Code.TOO_LARGE, f"A table has {width:,} columns; the limit is {MAX_COLUMNS:,}.")


def from_rows(rows: Iterable[Row], find_layout: Callable[[list[Row]], Layout]) -> Grid:
    """Make a grid of tidy `rows`, whose first few are shown to `find_layout`."""
    rows = iter(rows)
    head = take_head(rows)
    for row in head:  # before the layout is sought, which weighs every cell
        _check_width(len(row) - row.count(""))
    layout = find_layout(head)
    sample = head[layout.first_row :]
    text = io.TextIOWrapper(io.BytesIO(), "utf-8", errors="replace", newline="")
    writer = csv.writer(text)
    writer.writerow([])
    widths = {len(layout.header)}
    tail: deque[Row] = deque(maxlen=TAIL_ROWS)
    for row in chain(sample, rows):
        if any(row) or (tail and any(tail[-1])):  # a run of empty rows counts as one
            tail.append(row)
        if row:
            if (
                writer.writerow(row) > MAX_ROW_SIZE
            ):  # DuckDB names the cause only for a row that fits its buffer
                raise Failure(Code.INVALID_INPUT, f"This table can't be read: {ROW_TOO_LONG}")
            widths.add(len(row))
    body = text.detach().getbuffer()
    return Grid(layout, body, max(widths), sample, list(tail), is_ragged=len(widths) > 1)


def take_head(rows: Iterable[Row]) -> list[Row]:
    """Return the leading rows: enough that have content to find a header and guess types."""
    head: list[Row] = []
    filled = 0
    for row in rows:
        head.append(row)
        filled += any(row)
        if filled == SAMPLE_ROWS:
            break
    return head


def tidy(cells: Iterable[str]) -> Row:
    return [cell.strip(PADDING) for cell in cells]


def is_fraction(value: object) -> bool:
    return isinstance(value, float) and not value.is_integer()


def float_text(number: float) -> str:
    """Write a float as a spreadsheet shows it: to 15 digits, which hides the noise in 0.1 + 0.2."""
    if number.is_integer() and abs(number) <= 2**53:
        return str(int(number))
    text = f"{number:.15g}"
    return format(Decimal(text), "f") if 1e-9 <= abs(number) < 1e-4 else text
