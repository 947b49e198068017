"""Documents and tables through the tools. The parsers' own details are in tests/documents."""

import json
import struct

import openpyxl
import pptx
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from tests.documents.samples import pdf, rezipped, saved, word, workbook
from tests.support.files import make

TYPESET = "o\ufb03ce lun\xadch 1\u202f004,50\u2060\xa0€"


def reply_size(*results):
    return sum(len(json.dumps(it.raw, ensure_ascii=False, separators=(",", ":")).encode()) for it in results)


def typeset_pdf(text):
    def draw(canvas):
        pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
        canvas.setFont("Vera", 12)
        canvas.drawString(72, 700, text)

    return pdf(draw)


def slides(title):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    return saved(deck)


def xlsx(*rows):
    """Each cell is a value, or a value and its format."""
    book = openpyxl.Workbook()
    for down, row in enumerate(rows, 1):
        for across, cell in enumerate(row, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(down, across, value).number_format = code
    return saved(book)


def xls(*rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            sheet.write(down, across, value, xlwt.easyxf(num_format_str=code))
    return saved(book)


def ods(value, shown):
    book, table, row = OpenDocumentSpreadsheet(), Table(name="Sheet"), TableRow()
    cell = TableCell(valuetype="float", value=value)
    for parent, child in [(cell, P(text=shown)), (row, cell), (table, row), (book.spreadsheet, table)]:
        parent.addElement(child)
    return saved(book)


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "cp1252", "utf-16", "xlsx"])
def test_the_items_with_no_description_take_two_small_calls(server, root, saved_as):
    bare = range(7, 5000, 167)
    rows = [["sku", "name", "price", "description"]]
    rows += [[f"{n:05}", f"Café mug {n}", n / 4, "" if n in bare else "Glazed by hand"] for n in range(5000)]
    name = "items.xlsx" if saved_as == "xlsx" else "items.csv"
    text = "\r\n".join(",".join(map(str, row)) for row in rows)
    make(root, {name: workbook(Items=rows) if saved_as == "xlsx" else text.encode(saved_as)})
    overview = server.ok("query", path=name)
    answer = server.ok("query", path=name, sql="SELECT sku, name FROM data WHERE description IS NULL")
    assert "description (VARCHAR)" in overview.text
    assert answer.lines[1:] == [f"{n:05} | Café mug {n}" for n in bare]
    assert len(bare) == 30
    assert reply_size(overview, answer) <= 5000


def test_every_file_that_quotes_a_price_takes_one_small_call(server, root):
    line, cell = "Sofa: €1,299.50", (1299.5, "#,##0.00")
    files = {
        "a.md": line,
        "b.txt": line.encode("cp1252"),
        "c.csv": line.encode("utf-16"),
        "d.docx": word("Offer", line),
        "e.pdf": pdf("Cover", line),
        "f.pptx": slides(line),
        "g.xlsx": xlsx(["price"], [cell]),
        "h.xls": xls(["price"], [cell]),
        "i.ods": ods(1299.5, "1,299.50"),
        "out/j.html": line,
    }
    make(root, files | {"other.docx": word("€1,299.00"), "broken.pdf": "%PDF-1.4"})
    result = server.ok("search_text", searchPattern="1,299.50")
    assert [line.partition(":")[0] for line in result.lines] == list(files)
    for phrase in ("[page 2]", "[slide 1]", "[sheet Sheet, row 2]", "1 unreadable", "damaged"):
        assert phrase in result.text
    assert reply_size(result) <= 5000
    assert server.ok("search_text", searchPattern="1299.50", output="files").lines == ["g.xlsx", "h.xls"]


def test_one_function_of_a_big_file_takes_one_small_call(server, root):
    functions = [
        f"def step_{n}(value):\n" + "    value = value * 31 + 7\n" * 10 + "    return value"
        for n in range(1000)
    ]
    make(root, {"big.py": "\n\n\n".join(functions)})
    assert (root / "big.py").stat().st_size > 300_000
    result = server.ok("read", path="big.py", symbol="step_700")
    assert result.text == functions[700] + "\n// lines 9801-9812"
    assert reply_size(result) <= 5000
    server.fails("'step_700'", "read", path="big.py", symbol="stp_700")


@pytest.mark.parametrize("write", [xlsx, xls])
def test_cells_are_queried_as_they_are_seen(server, root, write):
    rows = [
        ["code", "price", "tax"],
        [(7, "000"), (1299.5, "#,##0.00"), (0.15, "0%")],
        [(123, "000"), (1.25, "#,##0.00"), (0.2, "0%")],
    ]
    make(root, {"a.xls": write(*rows)})
    result = server.ok("query", path="a.xls", sql="FROM data WHERE code = '007' AND price = 1299.50")
    assert result.lines[1:] == ["007 | 1299.50 | 0.15"]
    assert "15% is 0.15" in result.text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_exported_as_xls_is_read_searched_and_queried(server, root, encoding):
    make(root, {"a.xls": "name\tqty\r\nCafé\t2\r\n".encode(encoding)})
    assert "Café\t2" in server.ok("read", path="a.xls").text
    assert server.ok("search_text", searchPattern="café").data["totalMatches"] == 1
    assert server.ok("query", path="a.xls", sql="FROM data").lines == ["name | qty", "Café | 2"]


def with_password_record(data):
    """Turn the record after the workbook's opening one into the one that says it is encrypted."""
    at = data.index(struct.pack("<HH", 0x0809, 16)) + 20
    return data[:at] + struct.pack("<H", 0x002F) + data[at + 2 :]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.xls", lambda: with_password_record(xls(["a"])), "is encrypted"),
        (
            "a.ods",
            lambda: rezipped(ods(1, "1"), {"META-INF/manifest.xml": "<encryption-data/>"}),
            "is encrypted",
        ),
        ("a.xlsx", lambda: word("text"), "content is docx"),
        ("a.xlsx", lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(20), "PNG image"),
        ("a.xlsx", lambda: xlsx(["a"])[:900], "damaged"),
        ("a.xlsx", lambda: b"<html><table></table></html>", "HTML"),
    ],
)
def test_read_and_query_give_the_true_reason(server, root, name, content, reason):
    make(root, {name: content()})
    for tool in ("read", "query"):
        assert name in server.fails(reason, tool, path=name).text
    assert reason in server.ok("stat", path=name).value["note"]


def test_stat_counts_pages_slides_and_sheets(server, root):
    make(root, {"a.pdf": pdf("1", "2"), "b.pptx": slides("x"), "c.xlsx": workbook(A=[], B=[])})
    a, b, c = (
        item["value"] for item in server.ok("stat", paths=["a.pdf", "b.pptx", "c.xlsx"]).data["results"]
    )
    assert (a["pages"], b["slides"], c["sheets"]) == (2, 1, ["A", "B"])


def test_parts_of_documents(server, root):
    make(root, {"a.pdf": pdf("one", "two"), "b.xlsx": workbook(A=[["x"]], B=[["y"]]), "c.docx": word()})
    assert server.ok("read", path="a.pdf", pages=2).lines == ["--- page 2 ---", "two"]
    server.fails("It has 2 pages", "read", path="a.pdf", pages="3")
    assert server.ok("read", path="b.xlsx", sheet="b").lines == ["--- sheet B ---", "| y |"]
    assert server.ok("read", path="b.xlsx", outline=True).lines == ["sheet A 1-2", "sheet B 3-4"]
    for arguments in ({}, {"tail": 1}, {"head": 1}):
        assert "no text" in server.ok("read", path="c.docx", **arguments).text


def test_documents_are_compared_by_their_text_as_it_is_now(server, root):
    make(root, {"a.docx": word("same", "old"), "b.docx": word("same", "new")})
    assert server.ok("diff", a="a.docx", b="b.docx").text.endswith(" same\n-old\n+new\n")
    make(root, {"b.docx": word("same", "newer")})
    assert server.ok("diff", a="a.docx", b="b.docx").text.endswith("+newer\n")


def test_a_query_joins_files_and_sees_nothing_else(server, root):
    make(root, {"items.csv": "sku;name\n007;Mug\n", "sales.jsonl": '{"sku":"007","qty":3}\n', ".env": "a,b"})
    sql = "SELECT name, qty FROM items JOIN sales USING (sku)"
    assert server.ok("query", paths=["items.csv", "sales.jsonl"], sql=sql).lines == ["name | qty", "Mug | 3"]
    server.fails("ACCESS_DENIED", "query", paths=["items.csv", ".env"])
    server.fails("not available", "query", path="items.csv", sql=f"FROM read_csv('{root / '.env'}')")
    server.fails("SELECT", "query", path="items.csv", sql="DELETE FROM data")


def test_a_query_obeys_the_time_limit(hasty, root):
    make(root, {"a.csv": "a\n1\n"})
    assert "--timeout" in hasty.fails("TIMEOUT", "query", path="a.csv", sql="FROM data").text


def test_an_oversized_document_is_refused(server, root):
    with open(root / "a.pdf", "wb") as file:
        file.truncate(101 * 2**20)
    server.fails("TOO_LARGE", "read", path="a.pdf")


@pytest.mark.parametrize(
    ("name", "build", "text"),
    [
        ("a.docx", word, TYPESET),
        ("a.pptx", slides, TYPESET),
        ("a.xlsx", lambda text: xlsx([text]), TYPESET),
        ("a.pdf", typeset_pdf, "of\ufb01ce lun\xadch 1\xa0004,50\xa0€"),  # what its font can show
    ],
)
def test_typeset_text_is_found_as_it_is_typed(server, root, name, build, text):
    make(root, {name: build(text)})
    assert (
        "office lunch 1 004,50 €"
        in server.ok("search_text", searchPattern="office lunch 1 004,50 €").lines[-1]
    )
