"""Load a grid as text, set aside the rows that are not data, and publish it as a typed view."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import duckdb

from filesystem_mcp.documents.tables.catalog import Entry
from filesystem_mcp.documents.tables.column_types import Typist, tidy_cell
from filesystem_mcp.documents.tables.database import Database, identifier, literal
from filesystem_mcp.documents.tables.footers import find_footer
from filesystem_mcp.documents.tables.grid import MAX_ROW_SIZE, ROW_TOO_LONG
from filesystem_mcp.documents.tables.layout import Row, column_names, count_filled, show_rows
from filesystem_mcp.documents.tables.totals import may_have_totals, set_totals_aside
from filesystem_mcp.errors import Code, Failure


@dataclass(frozen=True)
class Loaded:
    columns: dict[str, str]
    """The type of each column that was loaded."""
    notes: list[str]


def load(db: Database, entry: Entry, is_wanted: Callable[[str], bool]) -> Loaded:
    """Create `entry`'s view. Copying cells is the main cost, so only wanted columns are in it."""
    try:
        return _Loader(db, entry, is_wanted).load()
    except _Unreadable as error:
        if not entry.grid.reread:
            raise Failure(
                Code.INVALID_INPUT, f"This table can't be read: {error}", path=entry.source
            ) from None
    entry.grid = entry.grid.reread()
    return load(db, entry, is_wanted)


class _Unreadable(Exception):
    pass


class _Loader:
    def __init__(self, db: Database, entry: Entry, is_wanted: Callable[[str], bool]) -> None:
        self._db, self._entry, grid = db, entry, entry.grid
        self._footer = find_footer(grid.sample, grid.tail) if grid.layout.is_printed else []
        self._grid = replace(
            grid,
            sample=[row for row in grid.sample if row not in self._footer],
            tail=[row for row in grid.tail if row not in self._footer],
        )
        self._table = f"cells.{identifier(entry.name)}"
        self._notes = list(self._grid.notes)
        self._names = column_names(self._grid.layout.header, self._grid.width)
        header = self._grid.layout.header
        self._unnamed = [index for index in range(self._grid.width) if not any(header[index : index + 1])]
        self._may_have_total = may_have_totals(self._grid)
        self._indexes = [
            index
            for index, name in enumerate(self._names)
            if is_wanted(name) or index in self._unnamed or self._may_have_total
        ] or [0]

    def load(self) -> Loaded:
        self._copy_cells()
        self._note_layout()
        self._drop_empty_columns()
        if self._may_have_total:
            self._grid, notes = set_totals_aside(self._db, self._table, self._grid)
            self._notes += notes
        typed = {index: Typist(self._db, self._table, self._grid, index).decide() for index in self._indexes}
        select = ", ".join(f"{it.expression} AS {identifier(self._names[at])}" for at, it in typed.items())
        for name in (self._entry.name, *self._entry.aliases):
            self._db.execute(f"CREATE VIEW {identifier(name)} AS SELECT {select} FROM {self._table}")
        self._notes += [
            f"{identifier(self._names[at])} {note}" for at, it in typed.items() for note in it.notes
        ]
        self._notes += [
            f"{identifier(self._names[at])} holds fractions: what the sheet shows as 15% is 0.15."
            for at in typed
            if at in self._grid.percent_columns
        ]
        return Loaded({self._names[at]: it.type for at, it in typed.items()}, self._notes)

    def _copy_cells(self) -> None:
        grid, layout = self._grid, self._grid.layout
        cells = [tidy_cell(grid, f"file.c{index}") for index in range(grid.width)]
        select = ", ".join(f"c{index}" for index in self._indexes)
        furniture = (
            [layout.header, *layout.titles] if layout.is_printed and count_filled(layout.header) > 1 else []
        )
        repeats = " OR ".join(_equals(cells, row) for row in furniture) or "false"
        footer = " OR ".join(_equals(cells, row) for row in self._footer) or "false"
        has_content = _has_content(cells) if layout.is_printed else "true"
        columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(grid.width))
        with self._db.serving(grid.body) as url:
            # DuckDB can't pad short rows in parallel if a cell holds a line break.
            source = (
                f"read_csv('{url}', auto_detect = false, header = true, columns = {{{columns}}}, "
                f"delim = {literal(grid.separator)}, quote = '\"', escape = '\"', strict_mode = true, "
                f"null_padding = {grid.is_ragged}, parallel = {bool(grid.reread) and not grid.is_ragged}, "
                f"max_line_size = {MAX_ROW_SIZE}, buffer_size = {2 * MAX_ROW_SIZE})"
            )
            try:
                self._db.execute(
                    f"CREATE TABLE {self._table} AS SELECT {select}, {repeats} AS is_repeat, "
                    f"{footer} AS is_footer "
                    f"FROM {source} AS file WHERE {has_content}"
                )
            except (
                duckdb.InvalidInputException,
                duckdb.ConversionException,
                duckdb.NotImplementedException,
            ) as error:
                is_long = "Maximum line size" in str(error)
                raise _Unreadable(ROW_TOO_LONG if is_long else str(error).partition("\n")[0]) from None

    def _note_layout(self) -> None:
        layout = self._grid.layout
        if layout.titles:
            self._notes.append(
                f"Left out {len(layout.titles)} row(s) above the table: {show_rows(*layout.titles)}."
            )
        if not layout.header:
            self._notes.append("There is no header row, so the columns are numbered.")
        if self._footer and (count := self._db.value(f"DELETE FROM {self._table} WHERE is_footer")):
            self._notes.append(f"Left out {count} row(s) below the table: {show_rows(*self._footer)}.")
        if repeats := self._db.value(f"DELETE FROM {self._table} WHERE is_repeat"):
            self._notes.append(f"Left out {repeats:,} row(s) that repeat the header.")

    def _drop_empty_columns(self) -> None:
        for index in self._unnamed:
            count = self._db.value(f"SELECT count({tidy_cell(self._grid, f'c{index}')}) FROM {self._table}")
            if not count and len(self._indexes) > 1:
                self._indexes.remove(index)
            elif count and 0 < len(self._grid.layout.header) <= index:
                self._notes.append(
                    f"{count:,} row(s) have more cells than the header, kept in {self._names[index]}. "
                    "If a cell holds an unquoted separator, those after it are in the wrong columns."
                )


def _has_content(cells: list[str]) -> str:
    return (
        f"CASE WHEN file.c0 BETWEEN '!' AND '~' THEN true ELSE coalesce({', '.join(cells)}) IS NOT NULL END"
    )


def _equals(cells: list[str], row: Row) -> str:
    """SQL for whether a row is `row`. The first test is a cheap one that most rows fail."""
    wanted = (row + [""] * len(cells))[: len(cells)]
    at = next((index for index, text in enumerate(wanted) if text), 0)
    texts = ", ".join(literal(text) if text else "NULL" for text in wanted)
    same = f"[{', '.join(cells)}] IS NOT DISTINCT FROM [{texts}]"
    return f"CASE WHEN contains(file.c{at}, {literal(wanted[at])}) THEN {same} ELSE false END"
