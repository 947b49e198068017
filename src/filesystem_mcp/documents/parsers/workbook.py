"""Workbooks: a line for each row that holds something."""

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.builder import Builder
from filesystem_mcp.documents.parsers.numbers import show_number
from filesystem_mcp.documents.parsers.sheets import Workbook, cell_text, is_number


def read_workbook(actual: Format, data: bytes) -> Document:
    workbook, out = Workbook(actual, data), Builder("sheet")
    out.notes += workbook.notes
    for sheet in workbook.sheets():
        out.begin_part(sheet.name, "hidden" * sheet.is_hidden)
        out.mark(sheet.name, kind="sheet")
        for number, cells in sheet.rows:
            out.row(
                (show_number(it, style) if is_number(it) else cell_text(it) for it, style in cells), number
            )
    return out.finish()
