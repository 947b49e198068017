"""A workbook's sheets and cells, for both `read` and `query`."""

from __future__ import annotations

import datetime
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeGuard

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.cell_styles import cell_styles
from filesystem_mcp.documents.parsers.numbers import Style
from filesystem_mcp.errors import Code, Failure

Cell = tuple[object, Style | None]


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    is_hidden: bool
    rows: Iterator[tuple[int, list[Cell]]]
    """Each row's number and cells. A run of empty rows is one row with no cells."""


class Workbook:
    def __init__(self, actual: Format, data: bytes, is_label: Callable[[object], bool] | None = None) -> None:
        """A value that is merged over several rows is in each of them if it `is_label`."""
        self._is_label = is_label
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        except CalamineError:  # given bytes, it reports every cause as "Cannot detect file format"
            raise Failure(
                Code.INVALID_INPUT,
                f"This {actual.name} file is damaged, or claims more cells than can be held.",
                "Open it in a spreadsheet program and save it again.",
            ) from None
        self.notes: list[str] = []
        try:
            self._styles = cell_styles(actual, data)
        except Exception:  # the values are still worth having
            self._styles = {}
            self.notes.append("Number formats could not be read, so numbers are shown as stored")

    def sheets(self) -> Iterator[Sheet]:
        for index, about in enumerate(self._book.sheets_metadata):
            rows = self._rows(self._load(index)) if about.typ == SheetTypeEnum.WorkSheet else iter(())
            yield Sheet(about.name, about.visible != SheetVisibleEnum.Visible, rows)

    def _load(self, index: int) -> CalamineSheet:
        try:
            return self._book.get_sheet_by_index(index, load_merged_cells=bool(self._is_label))
        except CalamineError as error:
            if "Cell limit exceeded" not in str(error):
                raise
            raise Failure(
                Code.TOO_LARGE,
                f"Sheet {self._book.sheet_names[index]!r} spans more cells than can be held.",
                "Look for a stray cell far from the data: Ctrl+End goes to it.",
            ) from None

    def _rows(self, sheet: CalamineSheet) -> Iterator[tuple[int, list[Cell]]]:
        top, left = sheet.start or (0, 0)
        rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
        if self._is_label:
            for (first, column), (last, _) in sheet.merged_cell_ranges or ():
                if first >= top and 0 <= column - left < sheet.width:
                    _fill_down(rows[first - top : last - top + 1], column - left, self._is_label)
        was_empty = False
        for row, values in enumerate(rows, top):
            is_empty = values.count("") == len(values)
            if not is_empty:
                styles = self._styles.get((sheet.name, row), {})
                yield row + 1, [(value, styles.get(column)) for column, value in enumerate(values, left)]
            elif not was_empty:  # one stray cell can make a million empty rows
                yield row + 1, []
            was_empty = is_empty


def _fill_down(rows: list[list[Any]], column: int, is_label: Callable[[object], bool]) -> None:
    for row in rows[1:]:
        if is_label(rows[0][column]) and row.count("") < len(row):  # an empty row stays empty
            row[column] = rows[0][column]


def cell_text(value: object) -> str:
    """For any value but a number, whose text depends on its style."""
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return value.value
    return str(value)


def is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)
