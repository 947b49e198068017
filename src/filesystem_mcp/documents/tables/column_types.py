"""Give a column a type only if every cell in it has one meaning as that type."""

from __future__ import annotations

from dataclasses import dataclass, field

from filesystem_mcp.documents.tables import spellings
from filesystem_mcp.documents.tables.database import Database, literal
from filesystem_mcp.documents.tables.grid import PADDING, Grid
from filesystem_mcp.documents.tables.layout import column
from filesystem_mcp.documents.tables.spellings import COMMA_NUMBER, MISSING, POINT_NUMBER, Spelling

TEXT = "VARCHAR"
_MAX_SCALE = 12  # DECIMAL has 38 digits, and a product needs the decimals of both factors
_QUICK_DIGITS = 18  # so many fit 64 bits, which DuckDB parses much faster than 128
_OTHER_READING = {
    spellings.PLAIN_NUMBER: COMMA_NUMBER,
    spellings.PLAIN_COMMA_NUMBER: POINT_NUMBER,
    POINT_NUMBER: COMMA_NUMBER,
    spellings.DAY_FIRST: spellings.MONTH_FIRST,
}


@dataclass(frozen=True)
class Typed:
    type: str
    expression: str
    notes: list[str] = field(default_factory=list)
    """Each continues a sentence that starts with the column's name."""


class Typist:
    """Types one column of the text table `table`. The sample rules spellings out; all rows confirm one."""

    def __init__(self, db: Database, table: str, grid: Grid, index: int) -> None:
        self._db, self._table, self._grid, self._index = db, table, grid, index
        self._raw = self._cell = f"c{index}"  # trimmed and cleared of "n/a" only once that proves necessary
        self._sample = _values(grid, index)
        self._notes: list[str] = []

    def decide(self) -> Typed:
        candidates = [it for it in spellings.SPELLINGS if all(map(it.fits, self._sample))]
        misfit = None
        for spelling in candidates:
            if misfit is not None and not spelling.fits(misfit):
                continue
            misfit = self._misfit(spelling)
            while misfit is not None and self._make_allowance(misfit):
                misfit = self._misfit(spelling)
            if misfit is None:
                return self._settle(spelling)
        return self._as_text(self._why_text(misfit))

    def _first(self, condition: str) -> str | None:
        found: str | None = self._db.value(
            f"SELECT {self._raw} FROM {self._table} WHERE {self._cell} IS NOT NULL AND ({condition}) LIMIT 1"
        )
        return found

    def _misfit(self, spelling: Spelling) -> str | None:
        condition = f"NOT regexp_full_match({self._cell}, {literal(spelling.pattern)})"
        if spelling.kind == "date":  # no pattern knows about 30 February
            condition += f" OR {spelling.convert(self._cell)} IS NULL"
        return self._first(condition)

    def _make_allowance(self, misfit: str) -> bool:
        """Clean the column of padding or placeholders, if that is all that is wrong with `misfit`."""
        before = self._cell
        if misfit.strip(PADDING) != misfit or MISSING.fits(misfit):
            self._raw = self._cell = tidy_cell(self._grid, f"c{self._index}")
        if self._notes or MISSING.fits(misfit):
            self._blank_out_missing()
        return self._cell != before

    def _blank_out_missing(self) -> None:
        is_missing = f"regexp_full_match({self._raw}, {literal(MISSING.pattern)})"
        self._cell = f"CASE WHEN NOT {is_missing} THEN {self._raw} END"
        count, example = self._db.row(
            f"SELECT count(*), min({self._raw}) FROM {self._table} WHERE {is_missing}"
        )
        self._notes = [f"has {count:,} cell(s) such as {example!r}, which count as empty."]

    def _settle(self, spelling: Spelling) -> Typed:
        if not self._sample and self._first("true") is None:
            return self._as_text(None)
        other = _OTHER_READING.get(spelling)
        if other and all(map(other.fits, self._sample)) and (example := self._doubt(spelling, other)):
            if spelling.kind == "date":
                return self._as_text(
                    f"{example!r} could be day first or month first. Say which with strptime, "
                    "such as strptime(x, '%d/%m/%Y')"
                )
            if not (chosen := self._decimal_mark(example)):
                return self._as_text(f"the mark in {example!r} could be for decimals or for thousands")
            spelling = chosen
        if spelling is spellings.INTEGER:
            return Typed("BIGINT", f"CAST({self._cell} AS BIGINT)", self._notes)
        if spelling.kind == "number":
            return self._as_number(spelling)
        if spelling.kind == "boolean":
            return Typed("BOOLEAN", spelling.convert(self._cell), self._notes)
        if spelling is spellings.INSTANT:
            self._notes.append("is in UTC.")
        has_time = spelling is not spellings.PLAIN_DATE and self._first(f"contains({self._cell}, ':')")
        sql_type = "TIMESTAMP" if has_time else "DATE"
        return Typed(sql_type, f"CAST({spelling.convert(self._cell)} AS {sql_type})", self._notes)

    def _doubt(self, spelling: Spelling, other: Spelling) -> str | None:
        """Return a cell that means something else in `other`, if the whole column can be read that way."""
        if spelling.kind == "number":
            differs = f"contains({self._cell}, '.') OR contains({self._cell}, ',')"
        else:
            differs = f"{spelling.convert(self._cell)} <> {other.convert(self._cell)}"
        example = self._first(differs)
        return example if example and self._misfit(other) is None else None

    def _decimal_mark(self, example: str) -> Spelling | None:
        """Tell how to read 1.234 or 1,234 from the way the table writes its other numbers."""
        if self._index in self._grid.fraction_columns and "." in example:
            return POINT_NUMBER
        used = set()
        for index in set(range(self._grid.width)) - self._grid.fraction_columns:
            values = _values(self._grid, index)
            fitting = [it for it in (POINT_NUMBER, COMMA_NUMBER) if all(map(it.fits, values))]
            if len(fitting) == 1:
                used.update(fitting)
        if not used and self._grid.favours_point and "." in example:
            used.add(POINT_NUMBER)
        if len(used) != 1:
            return None
        spelling = used.pop()
        role = "decimals" if ("." in example) == (spelling is POINT_NUMBER) else "thousands"
        self._notes.append(
            f"was read with the mark in {example!r} as the one for {role}, as suits this file."
        )
        return spelling

    def _as_number(self, spelling: Spelling) -> Typed:
        digits = spelling.convert(self._cell)
        is_float = False
        if spelling in (POINT_NUMBER, COMMA_NUMBER):
            unit = f"nullif(regexp_extract({self._cell}, {literal(spellings.UNIT)}), '')"
            least, most = self._db.row(f"SELECT min({unit}), max({unit}) FROM {self._table}")
            if least != most:
                return self._as_text(f"it mixes {least} and {most}")
            if least:
                self._notes.append(f"is in {least}; the numbers are as written, without the sign.")
            is_float = self._first(rf"regexp_matches({self._cell}, '\d[eE][-+\d]|[iI]nf')") is not None
        scale, length = self._db.row(
            "SELECT max(strlen(n) - nullif(instr(n, '.'), 0)), max(strlen(n)) "
            f"FROM (SELECT {digits} AS n FROM {self._table})"
        )
        if is_float or (scale or 0) > _MAX_SCALE:
            sql_type = "DOUBLE"
        elif scale:
            sql_type = f"DECIMAL(38,{scale})"
            if length + scale <= _QUICK_DIGITS:
                digits = f"CAST({digits} AS DECIMAL({_QUICK_DIGITS},{scale}))"
        else:
            sql_type = "BIGINT"
        return Typed(sql_type, f"CAST({digits} AS {sql_type})", self._notes)

    def _why_text(self, misfit: str | None) -> str | None:
        """Explain a column that is mostly numbers or dates. Plain text and identifiers need no excuse."""
        best = max(spellings.SPELLINGS, key=lambda it: sum(map(it.fits, self._sample)))
        misfits = [cell for cell in self._sample if not best.fits(cell)]
        misfit = misfits[0] if misfits else misfit
        if not self._sample:
            return None
        if misfit is None or 2 * len(misfits) > len(self._sample):
            reasons = (why for it, why in spellings.LOOKALIKES.items() if all(map(it.fits, self._sample)))
            return next((f"{self._sample[0]!r} {why}" for why in reasons), None)
        if misfit.lstrip("+").isdigit():
            return None
        return f"{misfit[:60]!r} is not a {best.kind} like the others"

    def _as_text(self, reason: str | None) -> Typed:
        notes = [f"stays text, and sorts as text: {reason}."] if reason else []
        cell = tidy_cell(self._grid, f"c{self._index}")
        is_guarded = any(map(spellings.GUARDED_TEXT.fits, self._sample))
        return Typed(TEXT, spellings.GUARDED_TEXT.convert(cell) if is_guarded else cell, notes)


def tidy_cell(grid: Grid, cell: str) -> str:
    """`grid.tidy` in SQL, for a body that is as it came. `trim` is slow, so most cells are spared it."""
    if not grid.reread:
        return cell
    is_tidy = f"{cell} BETWEEN '!' AND '~' AND {cell}[-1] BETWEEN '!' AND '~'"
    return f"CASE WHEN {is_tidy} THEN {cell} ELSE nullif(trim({cell}, {literal(PADDING)}), '') END"


def _values(grid: Grid, index: int) -> list[str]:
    furniture = [grid.layout.header, *grid.layout.titles]
    rows = (row for row in grid.sample if row not in furniture)
    return [cell for cell in column(rows, index) if not MISSING.fits(cell)]
