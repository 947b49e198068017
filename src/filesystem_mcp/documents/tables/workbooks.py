"""Excel and OpenDocument workbooks: a grid for each sheet that has cells."""

from collections.abc import Iterator
from datetime import timedelta

from filesystem_mcp.documents.formats import XLSX, document_format
from filesystem_mcp.documents.parsers.identity import blaming_damage, workbook_format
from filesystem_mcp.documents.parsers.numbers import is_percentage, number_to_query
from filesystem_mcp.documents.parsers.sheets import Sheet, Workbook, cell_text, is_number
from filesystem_mcp.documents.tables.grid import Grid, float_text, from_rows, tidy
from filesystem_mcp.documents.tables.layout import Row, find_layout
from filesystem_mcp.documents.tables.spellings import COMMA_NUMBER, POINT_NUMBER


def read(name: str, data: bytes) -> dict[str, Grid]:
    with blaming_damage(document_format(name) or XLSX):
        workbook = Workbook(workbook_format(name, data), data, _is_label)
        grids = {sheet.name: _read_sheet(sheet) for sheet in workbook.sheets()}
    for grid in grids.values():
        grid.notes += [f"{note}." for note in workbook.notes]
    return grids


def _is_label(value: object) -> bool:
    """Anything but an amount, which would be summed once for each row that it is merged over."""
    if isinstance(value, str):
        return not any(spelling.fits(value.strip()) for spelling in (POINT_NUMBER, COMMA_NUMBER))
    return not (is_number(value) or isinstance(value, timedelta))


def _read_sheet(sheet: Sheet) -> Grid:
    fraction_columns, percent_columns = set[int](), set[int]()

    def rows() -> Iterator[Row]:
        for _, cells in sheet.rows:
            row = []
            for index, (value, style) in enumerate(cells):
                if not is_number(value):
                    row.append(cell_text(value))
                    continue
                row.append(number_to_query(value, style) or float_text(float(value)))
                if "." in row[-1]:
                    fraction_columns.add(index)
                if style and is_percentage(style):
                    percent_columns.add(index)
            yield tidy(row)

    grid = from_rows(rows(), find_layout)
    grid.fraction_columns, grid.percent_columns = fraction_columns, percent_columns
    if sheet.is_hidden:
        grid.notes.append("This sheet is hidden.")
    return grid
