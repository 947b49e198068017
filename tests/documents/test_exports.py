"""Tables as reports, shops and database shells export them."""

import datetime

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
    "total with an average": CLEAN + "Total,2.33,35.00\n",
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


@pytest.mark.parametrize(
    "text",
    [
        "id,name,revenue;1,Shell,380;2,BP,240;3,Total,260",
        "id,name;1,Shell;2,BP;3,Total",
        "name,country,sites;Shell,UK,1;BP,UK,2;Total,FR,3",
        "name,year,revenue;Shell,2024,380;Total,2024,200",
        "name,qty,price;Sum,3,9;Tea,1,4;Rice,2,3",
        "name,qty;Tea,100;Rice,200;Dim Sum,300",
        "name,qty;Tea,0;Rice,0;Total,0",
        "name,share;a,0.001;b,0.002;c,0.004;Total,0.003",
        "team,members;red,1;blue,2;,3",
        "name,age;Ann,1;Bob,2;,;Mary Jane,",
        "size,qty;XL,;38,2;40,3",
        "room,floor;Lobby,G;101,1;201,2",
        "unit,currency;kg,EUR;g,USD",
        "speed,price;++,--;+,-",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_clean_table_keeps_every_row(server, root, name, text):
    rows, book = text.split(";"), openpyxl.Workbook()
    for row in rows:
        book.active.append(row.split(","))
    make(root, {"a.csv": "\n".join(rows), "a.xlsx": saved(book)})
    lines = server.ok("query", path=name, sql="FROM data").lines
    assert [line.replace(" | ", ",").replace("NULL", "") for line in lines] == [
        it for it in rows if it != ","
    ]


def test_a_small_sum_is_a_total_if_the_row_says_nothing_else(server, root):
    make(root, {"a.csv": "item,qty\nA,1\nB,2\nTotal,3\n"})
    assert server.ok("query", path="a.csv", sql="SELECT sum(qty) FROM data").lines[1] == "3"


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


@pytest.mark.parametrize("fee", [5, "$5.00", datetime.timedelta(hours=5)])
def test_a_merged_label_holds_for_its_rows_and_a_merged_amount_counts_once(server, root, fee):
    book = openpyxl.Workbook()
    for row in (["region", "qty", "fee"], ["North", 1, fee], [None, 2, None], ["South", 4, 7]):
        book.active.append(row)
    for cells in ("A2:A3", "C2:C3", "H20:H30"):
        book.active.merge_cells(cells)
    make(root, {"a.xlsx": saved(book)})
    sql = "SELECT sum(qty), count(fee) FROM data WHERE region = 'North'"
    assert server.ok("query", path="a.xlsx", sql=sql).lines[1] == "3 | 1"


def test_units_are_left_out_beside_a_name_that_is_merged_over_them(server, root):
    book = openpyxl.Workbook()
    for row in (["item", "weight", "price"], [None, "kg", "EUR"], ["A", 1, 5], ["B", 2, 7]):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    make(root, {"a.xlsx": saved(book)})
    assert server.ok("query", path="a.xlsx", sql="SELECT count(*), sum(price) FROM data").lines[1] == "2 | 12"
