"""How each numeric cell is formatted, which calamine doesn't tell."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Iterator

from filesystem_mcp.documents import formats
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.numbers import Mask, Pattern, Style, parse_pattern
from filesystem_mcp.documents.parsers.package import Package

_BUILT_IN_CODES = {
    1: "0",
    2: "0.00",
    **dict.fromkeys((3, 5, 6, 37, 38, 41, 42), "#,##0"),
    **dict.fromkeys((4, 7, 8, 39, 40, 43, 44), "#,##0.00"),
    9: "0%",
    10: "0.00%",
}
_ODS_NUMBERS = ("float", "currency", "percentage")

CellStyles = dict[tuple[str, int], dict[int, Style]]
"""By sheet name and row, then by column. Both count from 0."""
_StyledCell = tuple[str, int, int, Style]


def cell_styles(actual: Format, data: bytes) -> CellStyles:
    styles: CellStyles = defaultdict(dict)
    for sheet, row, column, style in {formats.XLS: _xls, formats.ODS: _ods}.get(actual, _xlsx)(data):
        styles[sheet, row][column] = style
    return styles


def _xlsx(data: bytes) -> Iterator[_StyledCell]:
    package = Package(data)
    main = package.main_part or ""
    patterns = _xlsx_patterns(package, main)
    if not patterns:
        return
    relations = package.relations(main)
    for sheet in package.tree(main).iterfind("sheets/sheet"):
        row = -1
        for element in package.elements(relations[sheet.attrib["r:id"]].target):
            if element.tag != "row":
                continue
            row = int(element.get("r", row + 2)) - 1  # a row or cell with no address follows the last
            column = -1
            for cell in element:
                column = _column_index(address) if (address := cell.get("r")) else column + 1
                if len(cell) and (pattern := patterns.get(cell.get("s", "0"))):
                    yield sheet.attrib["name"], row, column, pattern
            element.clear()


def _xlsx_patterns(package: Package, main: str) -> dict[str, Pattern | Mask]:
    patterns = {}
    for styles in map(package.tree, package.related(main, "styles")):
        custom = styles.iterfind("numFmts/numFmt")
        codes = _BUILT_IN_CODES | {
            int(entry.attrib["numFmtId"]): entry.get("formatCode", "") for entry in custom
        }
        for index, style in enumerate(styles.iterfind("cellXfs/xf")):
            if pattern := parse_pattern(codes.get(int(style.get("numFmtId", 0)), "")):
                patterns[str(index)] = pattern
    return patterns


def _column_index(address: str) -> int:
    number = 0
    for letter in address.rstrip("0123456789").upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def _xls(data: bytes) -> Iterator[_StyledCell]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )
    patterns = [parse_pattern(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    for sheet in book.sheets():
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER and (pattern := patterns[cell.xf_index or 0]):
                    yield sheet.name, row, column, pattern


def _ods(data: bytes) -> Iterator[_StyledCell]:
    """OpenDocument stores the text that each cell shows."""
    cells: list[tuple[int, int, str]] = []
    row = 0
    for element in Package(data).elements("content.xml"):
        if element.tag == "table-row":
            rows = range(row, row := row + int(element.get("number-rows-repeated", 1)))
            column = 0
            for cell in element:
                columns = range(column, column := column + int(cell.get("number-columns-repeated", 1)))
                if cell.get("value-type") in _ODS_NUMBERS and (shown := cell.find("p")) is not None:
                    cells += [
                        (down, across, "".join(shown.itertext())) for down in rows for across in columns
                    ]
            element.clear()
        elif element.tag == "table":
            yield from ((element.get("name", ""), *cell) for cell in cells if cell[2])
            cells, row = [], 0
