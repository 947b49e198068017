"""Find the header among a table's leading rows, and name its columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median_high

from filesystem_mcp.documents.tables.spellings import UNIT, kind_of
from filesystem_mcp.text.slicing import shortened

Row = list[str]

_MAX_TITLE_ROWS = 30
_ROWS_TO_COMPARE = 20
_RULE = re.compile(r"[:+]*[-=][-=:+]*")
_MEASURE = rf"{UNIT}|(?i:pieces|pcs|units|[km]g|lbs?|[kcm]m|ml|ms|sec|min|hours|days|years|k?wh|k?hz)|°[CF]"
_UNIT = re.compile(rf"[(\[]?(?:in )?(?:{_MEASURE})(?:/\w+)?[)\]]?")
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Layout:
    header: Row
    """Empty if the table has none."""
    first_row: int = 0
    titles: list[Row] = field(default_factory=list)
    """The rows with content above the data, other than the header."""
    is_printed: bool = True
    """Whether it was laid out for people, so that it may hold blank rows, repeated headers and a total."""


def find_layout(head: list[Row]) -> Layout:
    filled = [index for index, row in enumerate(head) if any(row)]
    if not filled:
        return Layout([], len(head))
    usual = median_high([count for row in head if (count := count_filled(row)) > 1] or [1])
    leading = filled[:_MAX_TITLE_ROWS]
    start = next((index for index in leading if not _is_title(head[index], usual)), filled[0])
    start = next((index for index in leading if index > start and _outranks(head, index, start)), start)
    if _is_data(head[start], head[start + 1 :]):
        if start == filled[0] or _is_wide(head[start:], usual):
            return Layout([], start, [row for row in head[:start] if any(row)])
        start = filled[0]  # a list with a remark beside one entry
    titles, first_row = [row for row in head[:start] if any(row)], start + 1
    if usual > 1 and head[first_row:] and _belongs_to_header(head, start):
        titles, first_row = [*titles, head[first_row]], first_row + 1
    return Layout(head[start], first_row, titles)


def show_rows(*rows: Row) -> str:
    text = " / ".join(", ".join(filter(None, row)) for row in rows)
    return repr(shortened(text, 200))


def column_names(header: Row, width: int) -> list[str]:
    names = [" ".join(cell.replace("\0", " ").split()) for cell in header] + [""] * (width - len(header))
    return unique(name or f"column_{number}" for number, name in enumerate(names, 1))


def unique(names: Iterable[str]) -> list[str]:
    """Number the repeats, without taking a name that another has. SQL ignores case."""
    names = list(names)
    taken = {name.lower() for name in names}
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        key = name.lower()
        seen[key] += 1
        if seen[key] > 1:
            while f"{key}_{seen[key]}" in taken:
                seen[key] += 1
            name = f"{name}_{seen[key]}"
            taken.add(name.lower())
        result.append(name)
    return result


def column(rows: Iterable[Row], index: int) -> list[str]:
    """Return the cells of one column that have content."""
    return [row[index] for row in rows if index < len(row) and row[index]]


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_wide(rows: list[Row], usual: int) -> bool:
    return sum(count_filled(row) >= usual for row in rows) > 1


def _is_title(row: Row, usual: int) -> bool:
    cells = [cell for cell in row if cell]
    if len(row) == usual == 2 and not row[0]:  # the header of an index and one column
        return False
    is_comment = cells[0].startswith("# ") and len(cells) != usual
    is_field = len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":")
    return 2 * len(cells) <= usual or is_comment or is_field


def _belongs_to_header(head: list[Row], start: int) -> bool:
    """Whether the row under a header is a rule, or gives the units of columns that hold numbers."""
    header, row, *below = head[start:]
    if all(map(_RULE.fullmatch, filter(None, row))) and any(len(cell) > 2 for cell in row):
        return True
    units = {
        index: cell
        for index, cell in enumerate(row)
        if cell and kind_of(cell) != "missing" and cell not in header  # a name may be merged over both rows
    }
    return any(map(_UNIT.fullmatch, units.values())) and all(
        not kind_of(cell) and kind_of_column(below, index) for index, cell in units.items()
    )


def _outranks(head: list[Row], index: int, start: int) -> bool:
    """Whether the row at `index` is the header, and those from `start` are details or group names."""
    row = head[index]
    if count_filled(row) <= max(map(count_filled, head[start:index])) or any(
        kind_of(cell) for cell in row if cell
    ):
        return False
    below = head[index + 1 :]
    stands_apart = not any(head[index - 1]) and count_filled(head[start]) <= 2
    return stands_apart or any(cell and kind_of_column(below, at) for at, cell in enumerate(row))


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether `row` has numbers and dates just where the rows below do. Years can head columns."""
    verdicts = []
    for index, cell in enumerate(row):
        if cell and (kind := kind_of_column(below, index)):
            if kind_of(cell) not in (kind, "missing"):
                return False
            verdicts.append(not _YEAR.fullmatch(cell) or all(map(_YEAR.fullmatch, column(below, index))))
    return any(verdicts)


def kind_of_column(rows: list[Row], index: int) -> str | None:
    kinds = Counter(map(kind_of, column(rows, index)[:_ROWS_TO_COMPARE]))
    del kinds["missing"]
    return kinds.most_common(1)[0][0] if kinds else None
