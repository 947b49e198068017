"""Excel and OpenDocument workbooks: a grid for each sheet that has cells."""

import io
from collections.abc import Iterator
from datetime import timedelta

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from filesystem_mcp.documents.archives import check_unpacked_size
from filesystem_mcp.documents.tables.grid import Grid, float_text, from_rows, is_fraction, tidy
from filesystem_mcp.documents.tables.layout import Row, find_layout
from filesystem_mcp.errors import Code, Failure

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(data: bytes) -> dict[str, Grid]:
    check_unpacked_size(data)
    grids = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for entry in workbook.sheets_metadata:
                if entry.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
                if sheet.height:
                    grids[entry.name] = grid = _read_sheet(sheet)
                    if entry.visible != SheetVisibleEnum.Visible:
                        grid.notes.append("This sheet is hidden.")
    except PasswordError:
        raise Failure(
            Code.INVALID_INPUT, "This workbook is encrypted.", "Save a copy without the password."
        ) from None
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):
            hint = "Look for a stray cell far from the data: Ctrl+End goes to it."
            raise Failure(Code.TOO_LARGE, "A sheet spans more cells than can be held.", hint) from None
        raise Failure(Code.INVALID_INPUT, f"This is damaged, encrypted or not a workbook: {error}.") from None
    return grids


def _read_sheet(sheet: CalamineSheet) -> Grid:
    fraction_columns: set[int] = set()

    def rows() -> Iterator[Row]:
        for cells in sheet.iter_rows(preserve_errors=True):
            fraction_columns.update(index for index, cell in enumerate(cells) if is_fraction(cell))
            yield tidy(map(_text, cells))

    grid = from_rows(rows(), find_layout)
    grid.fraction_columns = fraction_columns
    return grid


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).lower()
        case float():
            return float_text(cell)
        case CellError():
            return cell.value
        case timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' if cell.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        case _:
            return str(cell)
