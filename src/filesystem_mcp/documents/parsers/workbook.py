"""Workbooks: a line for each row that holds something."""

from __future__ import annotations

import datetime
import io

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.builder import Builder
from filesystem_mcp.documents.parsers.cell_styles import cell_styles
from filesystem_mcp.documents.parsers.identity import encrypted
from filesystem_mcp.documents.parsers.numbers import Style, show_number


def read_workbook(actual: Format, data: bytes) -> Document:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise encrypted() from None
    out = Builder("sheet")
    try:
        styles = cell_styles(actual, data)
    except Exception:  # the values are still worth having
        styles = {}
        out.notes.append("Number formats could not be read, so numbers are shown as stored")
    for index, about in enumerate(workbook.sheets_metadata):
        out.begin_part(about.name, "" if about.visible == SheetVisibleEnum.Visible else "hidden")
        out.mark(about.name, kind="sheet")
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        if sheet.start is None:
            continue
        top, left = sheet.start
        for row, values in enumerate(sheet.to_python(preserve_errors=True), top):
            row_styles = styles.get((about.name, row), {})
            out.row(
                (_show(value, row_styles.get(column)) for column, value in enumerate(values, left)), row + 1
            )
    return out.finish()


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
