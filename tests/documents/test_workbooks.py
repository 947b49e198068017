import datetime

import openpyxl
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from tests.documents.samples import place_of, read, refusal, saved, selected, workbook

CELLS = [
    (19.9, "General", "19.9"),
    (19.9, "0.00", "19.90"),
    (20.0, "General", "20"),
    (0.1 + 0.2, "General", "0.3"),
    (4006381333931, "General", "4006381333931"),
    (7, "000", "007"),
    ("007", "General", "007"),
    (0.15, "0%", "15%"),
    (1299.5, '"$"#,##0.00', "$1,299.50 (1299.50)"),
    (1299.5, "#,##0.00", "1,299.50 (1299.50)"),
    (21340001, "00000-0000", "02134-0001"),
    (7, '"SKU-"000', "SKU-007"),
    (-5, "#,##0.00\\ [$€-407];[Red]-#,##0.00", "-5.00 €"),
    (3, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$3.00"),
    (2.5, "[$-409]0.0#", "2.5"),
    (2.675, "0.00", "2.68 (2.675)"),
    (1500, "#,##0,", "1500"),
    (1500, "0.00E+00", "1500"),
    (True, "General", "TRUE"),
    (datetime.datetime(2024, 3, 1), "dd/mm/yyyy", "2024-03-01"),
    (datetime.datetime(2024, 3, 1, 9, 30), "dd/mm/yyyy hh:mm", "2024-03-01 09:30:00"),
]


def formatted_xlsx():
    book = openpyxl.Workbook()
    for row, (value, code, _) in enumerate(CELLS, 3):
        book.active.cell(row, 28, value).number_format = code
    return saved(book)


def formatted_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for row, (value, code, _) in enumerate(CELLS, 2):
        sheet.write(row, 27, value, xlwt.easyxf(num_format_str=code))
    return saved(book)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls"])
@pytest.mark.parametrize("make", [formatted_xlsx, formatted_xls])
def test_cells_read_as_they_are_shown_under_either_name(name, make):
    document = read(name, make())
    assert selected(document)[1:] == [f"| {shown} |" for _, _, shown in CELLS]
    assert place_of(document, "19.90") == "sheet Sheet, row 4"


def test_open_document_cells_keep_their_spelling():
    table = Table(name="Preise")
    table.addElement(TableRow(numberrowsrepeated=4))
    row = TableRow()
    for value, shown, repeats in [(7, "007", 2), (19.9, "19,90 €", 1)]:
        cell = TableCell(valuetype="float", value=value, numbercolumnsrepeated=repeats)
        cell.addElement(P(text=shown))
        row.addElement(cell)
    table.addElement(row)
    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(table)
    assert place_of(read("a.ods", saved(book)), "| 007 | 007 | 19,90 € (19.9) |") == "sheet Preise, row 5"


def test_rows_keep_their_numbers_past_empty_ones():
    document = read("a.xlsx", workbook(Empty=[], Prices=[["Title"], [], [" "], ["two\nlines", None, 5]]))
    assert place_of(document, "| two lines |  | 5 |") == "sheet Prices, row 4"
    assert place_of(document, "--- sheet Prices") == "sheet Prices"
    assert document.facts == {"sheets": ["Empty", "Prices"]}


@pytest.mark.parametrize(("sheet", "cell"), [("prices", "a"), ("1", "b"), ("3", "c")])
def test_a_sheet_is_chosen_by_name_before_position(sheet, cell):
    document = read("a.xlsx", workbook(**{"Prices": [["a"]], "1": [["b"]], "Stock": [["c"]]}))
    assert selected(document, sheet=sheet)[1:] == [f"| {cell} |"]


@pytest.mark.parametrize(("pages", "sheet"), [(None, "Costs"), (None, "3"), ("1", None)])
def test_a_bad_selection_lists_the_sheets(pages, sheet):
    document = read("a.xlsx", workbook(Prices=[], Stock=[]))
    assert "'Prices', 'Stock'" in refusal(document.select, pages, sheet)


def test_a_stray_cell_in_the_far_corner_is_not_called_damage():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "first", "last"
    assert refusal(read, "a.xlsx", saved(book)).startswith("TOO_LARGE")
