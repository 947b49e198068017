"""Workbooks: a line for each row that holds something."""

from __future__ import annotations

import datetime
import io
from collections.abc import Sequence

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.builder import Builder
from filesystem_mcp.documents.parsers.cell_styles import CellStyles, cell_styles
from filesystem_mcp.documents.parsers.numbers import Style, show_number
from filesystem_mcp.errors import Code, Failure


def read_workbook(actual: Format, data: bytes) -> Document:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:  # given bytes, it reports every cause as "Cannot detect file format"
        raise Failure(
            Code.INVALID_INPUT,
            f"This {actual.name} file is damaged, or claims more cells than can be held.",
            "Open it in a spreadsheet program and save it again.",
        ) from None
    out = Builder("sheet")
    try:
        styles = cell_styles(actual, data)
    except Exception:  # the values are still worth having
        styles = {}
        out.notes.append("Number formats could not be read, so numbers are shown as stored")
    for index, about in enumerate(workbook.sheets_metadata):
        out.begin_part(about.name, "" if about.visible == SheetVisibleEnum.Visible else "hidden")
        out.mark(about.name, kind="sheet")
        if about.typ == SheetTypeEnum.WorkSheet:
            _write_rows(out, _load_sheet(workbook, index), styles)
    return out.finish()


def _load_sheet(workbook: CalamineWorkbook, index: int) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_index(index, load_merged_cells=False)
    except CalamineError as error:
        if "Cell limit exceeded" not in str(error):
            raise
        raise Failure(
            Code.TOO_LARGE,
            f"Sheet {workbook.sheet_names[index]!r} spans more cells than can be held.",
            "Look for a stray cell far from the data: Ctrl+End goes to it.",
        ) from None


def _write_rows(out: Builder, sheet: CalamineSheet, styles: CellStyles) -> None:
    top, left = sheet.start or (0, 0)
    rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    for row, values in enumerate(rows, top):
        if values.count("") < len(values):  # one stray cell can make a million empty rows
            row_styles = styles.get((sheet.name, row), {})
            cells = (_show(value, row_styles.get(column)) for column, value in enumerate(values, left))
            out.row(cells, row + 1)


def _show(value: object, style: Style | None) -> str:
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return show_number(value, style)
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case CellError():
            return value.value
    return str(value)
