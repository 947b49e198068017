"""Tables as reports, shops and database shells export them."""

import openpyxl
import pytest

from filesystem_mcp.documents.tables.delimited import HEAD_SIZE
from tests.documents.samples import saved
from tests.support.files import make

HEADER, BODY = "item,qty,amount\n", "A,1,10.00\nB,2,20.00\nC,4,5.00\n"
CLEAN = HEADER + BODY
SUMS = "SELECT count(*), sum(qty), sum(amount) FROM data"
REPORTS = {
    "total with details": CLEAN + "Total (3 items),7,35.00\n",
    "two totals": CLEAN + "Total: Campaigns,7,35.00\nTotal: Account,7,35.00\n",
    "bare total": CLEAN + ",7,35.00\n",
    "total on top": HEADER + "Total,7,35.00\n" + BODY,
    "subtotals": CLEAN.replace("C,", "North Total,3,30.00\nC,") + "South Total,4,5.00\nGrand Total,7,35.00\n",
    "total and remark": CLEAN + "TOTAL,7,35.00\n,,\nAccrual basis,,\n",
    "remarks": CLEAN + "\n\nOpen deals\nConfidential\n",
    "units": HEADER + ",pieces,$\n" + BODY,
    "some units": HEADER + ",-,$\n" + BODY,
    "psql": "item | qty | amount\n-----+-----+------\n" + BODY.replace(",", " | ") + "(3 rows)\n",
    "sqlcmd": HEADER + "----,---,------\n" + BODY + "\n(3 rows affected)\n",
    "markdown": "".join(f"|{row}|\n" for row in f"{HEADER}:--,---,--:\n{BODY}".replace(",", "|").split()),
}


@pytest.mark.parametrize("form", REPORTS)
def test_what_surrounds_the_data_is_left_out_and_named(server, root, form):
    make(root, {"a.csv": REPORTS[form]})
    result = server.ok("query", path="a.csv", sql=SUMS)
    assert (result.lines[1], "Left out" in result.text) == ("3 | 7 | 35.00", True)


@pytest.mark.parametrize(
    ("text", "sums"),
    [
        (CLEAN + "Total Wine,1,9.00\n", "4 | 8 | 44.00"),
        (CLEAN + "Total Wine,1,9.00\nTotal,8,44.00\n", "4 | 8 | 44.00"),
        (CLEAN + ",1,9.00\n", "4 | 8 | 44.00"),
        (CLEAN + "D,,\n", "4 | 7 | 35.00"),
        (HEADER + "D,,\n" + BODY + "\nE,,\n", "5 | 7 | 35.00"),
    ],
)
def test_data_that_only_looks_like_a_total_or_remark_stays(server, root, text, sums):
    make(root, {"a.csv": text})
    assert server.ok("query", path="a.csv", sql=SUMS).lines[1] == sums


def test_subtotals_that_no_total_confirms_are_named(server, root):
    make(root, {"a.csv": HEADER + "A,1,1\nNorth Total,1,1\nB,2,2\n"})
    assert "count as data, such as 'North Total" in server.ok("query", path="a.csv", sql=SUMS).text


def test_a_big_report_loses_its_total_and_remarks(server, root):
    times = HEAD_SIZE // 10
    make(root, {"a.csv": f"{HEADER}{BODY * times}Total,{7 * times},\n,,\nBy Jo,,\n"})
    assert server.ok("query", path="a.csv", sql=SUMS).lines[1].startswith(f"{3 * times} | {7 * times} |")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2024-01-31 10:15:00 -0500", "2024-01-31 15:15:00"),
        ("31/Jan/2024 9:15 PM", "2024-01-31 21:15:00"),
        ("Wednesday, January 31, 2024", "2024-01-31"),
        ("$    1,200.00", "1200.00"),
        ('="02134"', "02134"),
        ("'02134", "02134"),
    ],
)
def test_a_cell_has_the_value_that_it_shows(server, root, cell, value):
    make(root, {"a.tsv": f"k\tv\na\t{cell}\n"})
    assert server.ok("query", path="a.tsv", sql="SELECT v FROM data").lines[1] == value


@pytest.mark.parametrize(
    "cell",
    [
        "31/Jan/24 10:15 AM",
        "2024/01/31 10:15:00 AM GMT+1",
        "Wed, 31 Jan 2024 10:15:00 +0000",
        "3. März 2024",
        "Jan 2024",
        "1:30:00",
        "100.00 CR",
    ],
)
def test_text_that_would_sort_wrongly_is_pointed_out(server, root, cell):
    make(root, {"a.tsv": f"k\tv\na\t{cell}\n"})
    assert f"sorts as text: '{cell}'" in server.ok("query", path="a.tsv", sql="SELECT max(v) FROM data").text


def test_a_merged_label_holds_for_its_rows_and_a_merged_amount_counts_once(server, root):
    book = openpyxl.Workbook()
    for row in (["region", "qty", "fee"], ["North", 1, 5], [None, 2, None], ["South", 4, 7]):
        book.active.append(row)
    for cells in ("A2:A3", "C2:C3", "H20:H30"):
        book.active.merge_cells(cells)
    make(root, {"a.xlsx": saved(book)})
    sql = "SELECT sum(qty), sum(fee) FROM data WHERE region = 'North'"
    assert server.ok("query", path="a.xlsx", sql=sql).lines[1] == "3 | 5"
