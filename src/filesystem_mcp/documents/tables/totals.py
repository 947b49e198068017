"""Rows that add up the others. Counted as data, they would double every sum."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from filesystem_mcp.documents.tables.column_types import Typed, Typist, tidy_cell
from filesystem_mcp.documents.tables.database import Database, literal
from filesystem_mcp.documents.tables.grid import Grid, tidy
from filesystem_mcp.documents.tables.layout import Row, show_rows
from filesystem_mcp.documents.tables.spellings import COMMA_NUMBER, POINT_NUMBER, kind_of

_WORD = "(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|zwischensumme)"
_LABEL = re.compile(f"(?i:{_WORD}(?:[ :(].*)?|.* {_WORD}:?)")
_PLAIN_LABEL = re.compile(f"(?i:{_WORD} ?:?)")
_MIN_EVIDENCE = 6


def may_have_totals(grid: Grid) -> bool:
    return grid.layout.is_printed and bool(_label_columns(grid) or _ends_unlabelled(grid))


def names_a_total(row: Row) -> bool:
    return _label_column(row) is not None


def set_totals_aside(db: Database, table: str, grid: Grid) -> tuple[Grid, list[str]]:
    """A name proves nothing, so rows go only if the last or first one is the sum of what remains."""
    labels = [tidy_cell(grid, f"c{index}") for index in _label_columns(grid)]
    is_labelled = " OR ".join(f"regexp_full_match({it}, {literal(_LABEL.pattern)})" for it in labels)
    for end in ("max", "min"):
        at_end = f"rowid = (SELECT {end}(rowid) FROM {table})"
        row = _first_row(db, table, grid, at_end)
        if not names_a_total(row) and not (end == "max" and _ends_unlabelled(grid)):
            continue
        attempts: list[tuple[str, Callable[[Row], bool]]] = [(at_end, lambda _: False)]
        if is_labelled:
            attempts.append((f"{at_end} OR {is_labelled}", names_a_total))
        for condition, is_subtotal in attempts:
            sample = [it for it in grid.sample if not (is_subtotal(it) or _is_same(it, row))]
            rest = replace(grid, sample=sample)
            if count := _delete_if_summed(db, table, rest, condition, row):
                return rest, [f"Left out {count:,} row(s) that total the others: {show_rows(row)}."]
    if is_labelled and (count := db.value(f"SELECT count(*) FROM {table} WHERE {is_labelled}")):
        example = show_rows(_first_row(db, table, grid, is_labelled))
        return grid, [f"{count:,} row(s) named like totals count as data, such as {example}."]
    return grid, []


def _label_column(row: Row) -> int | None:
    """Return where a row's first words are, if they name a total."""
    if not any(map(_LABEL.fullmatch, row)):
        return None
    first = next(index for index, cell in enumerate(row) if cell and not kind_of(cell))
    return first if _LABEL.fullmatch(row[first]) else None


def _label_columns(grid: Grid) -> list[int]:
    rows = (row for row in (*grid.sample, *grid.tail) if row != grid.layout.header)
    return sorted({at for row in rows if (at := _label_column(row)) is not None and at < grid.width})


def _ends_unlabelled(grid: Grid) -> bool:
    """Whether the last row holds only numbers, and is the only one with nothing in the first column."""
    last = next(filter(any, reversed(grid.tail)), None)
    others = [row for row in grid.sample if any(row) and row != last]
    if not last or last[0] or len(others) < 2:
        return False
    return all(row[0] for row in others) and all(kind_of(cell) for cell in last if cell)


def _is_same(one: Row, other: Row) -> bool:
    return list(filter(None, one)) == list(filter(None, other))


def _first_row(db: Database, table: str, grid: Grid, condition: str) -> Row:
    cells = ", ".join(f"coalesce(c{index}, '')" for index in range(grid.width))
    return tidy(db.row(f"SELECT {cells} FROM {table} WHERE {condition} ORDER BY rowid LIMIT 1"))


def _delete_if_summed(db: Database, table: str, rest: Grid, condition: str, total: Row) -> int:
    db.execute("BEGIN")
    count: int = db.value(f"DELETE FROM {table} WHERE {condition}")
    evidence = [
        _evidence_of_sum(db, table, Typist(db, table, rest, index).decide(), cell)
        for index, cell in enumerate(total)
        if kind_of(cell) == "number" and cell.strip("0.,")  # any column of zeros sums to zero
    ]
    # Small numbers add up by chance, as the ids 1, 2 and 3 do, so those need the rest of the row to agree.
    is_summed = any(evidence) and (max(evidence) >= _MIN_EVIDENCE or (all(evidence) and _is_plain(total)))
    db.execute("COMMIT" if is_summed else "ROLLBACK")
    return count if is_summed else 0


def _is_plain(row: Row) -> bool:
    """Whether the row is the word for a total, and then only numbers."""
    label, *others = filter(None, row)
    return bool(_PLAIN_LABEL.fullmatch(label)) and all(kind_of(it) in ("number", "missing") for it in others)


def _evidence_of_sum(db: Database, table: str, column: Typed, cell: str) -> int:
    """Return 0 unless `cell` is the column's sum, and then its significant digits times its terms."""
    if not column.type.startswith(("BIGINT", "DECIMAL", "DOUBLE")):
        return 0
    total, terms = db.row(
        f"SELECT sum({column.expression}), count(nullif({column.expression}, 0)) FROM {table}"
    )
    readings = [
        db.value(f"SELECT CAST({spelling.convert(literal(cell))} AS DOUBLE)")
        for spelling in (POINT_NUMBER, COMMA_NUMBER)
        if spelling.fits(cell)
    ]
    # Rounded amounts can miss their total by a cent.
    if terms and any(abs(float(total) - it) < min(0.011, abs(it) / 1000) for it in readings):
        return int(terms) * len(re.sub(r"\D", "", cell).strip("0"))
    return 0
