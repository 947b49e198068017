"""The query engine as the tool uses it: real files, a real worker."""

import io
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from filesystem_mcp.documents.tables.delimited import HEAD_SIZE
from filesystem_mcp.documents.tables.engine import MAX_INPUT_SIZE, QueryEngine, Source
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Cancelled, Job
from filesystem_mcp.text.decoding import Decoder
from tests.documents.samples import workbook

ENGINE = QueryEngine()
HEADER = "sku,name,price,sold\n"
BODY = '007,Café,1234.50,2024-01-31\n010,"Lamp, red",-0.10,2024-02-01\n123,,0.20,2024-11-15\n'
CLEAN = HEADER + BODY
ROWS = [
    ["007", "Café", "1234.50", "2024-01-31"],
    ["010", "Lamp, red", "-0.10", "2024-02-01"],
    ["123", None, "0.20", "2024-11-15"],
]
GERMAN = (
    "sku;name;price;sold\n007;Café;1.234,50 €;31.01.2024\n"
    "010;Lamp, red;-0,10 €;01.02.2024\n123;;0,20 €;15.11.2024\n"
)
ENDLESS = "SELECT sum(hash(a.range + b.range)) FROM range(1000000) a, range(1000000) b"


def sources(files):
    files = files if isinstance(files, dict) else {"items.CSV": files}
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return [Source(name, io.BytesIO(data), len(data)) for name, data in contents.items()]


def query(files, sql="SELECT * FROM data", *, job=None, engine=ENGINE, skip=0, limit=100):
    return engine.run(sources(files), sql, Decoder(), job or Job(60), skip=skip, limit=limit)


def failure(*args, **kwargs):
    with pytest.raises(Failure) as caught:
        query(*args, **kwargs)
    return caught.value


SAVED_AS = {
    "code fence": f"```csv\n{CLEAN}```\n",
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "german": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Stock, by item\n\nExported:,2024-12-01\n" + CLEAN,
    "group names": "Item,,Sale,\n" + CLEAN,
    "empty rows": HEADER + "\n,,,\n" + BODY + " , ,,\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("123,,", HEADER + "123,,"),
    "spaces": CLEAN.replace(",", ", ").replace(",  red", ", red"),
    "total": CLEAN + "Total,,1234.60,\n",
    "accounting": CLEAN.replace("1234.50", '"$1,234.50"').replace("-0.10", "($0.10)"),
    "month names": CLEAN.replace("2024-01-31", "31st January 2024").replace("2024-02-01", '"Feb 1, 2024"'),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_answer(form):
    result = query(SAVED_AS[form])
    assert (result.columns, result.rows) == (["sku", "name", "price", "sold"], ROWS)


@pytest.mark.parametrize(
    ("cells", "sql_type", "shown", "note"),
    [
        (["1", "007"], "VARCHAR", "007", None),
        (["1", "12345678901234567890"], "VARCHAR", "12345678901234567890", None),
        (["1", "+4930123456"], "VARCHAR", "+4930123456", None),
        (["1", "n/a", "3"], "BIGINT", "3", "'n/a'"),
        (["1", "2", "about 3"], "VARCHAR", "about 3", "'about 3'"),
        (["1.234", "5"], "VARCHAR", "5", "decimals or for thousands"),
        (["1,234", "1,234,567"], "BIGINT", "1234567", None),
        (["$1", "€2"], "VARCHAR", "€2", "mixes"),
        (["1", "2.5e-3"], "DOUBLE", "0.0025", None),
        (["01/02/2024", "03/04/2024"], "VARCHAR", "03/04/2024", "day first or month first"),
        (["01/13/2024", "03/04/2024"], "DATE", "2024-03-04", None),
        (["13/01/2024", "3/4/2024 1:05 pm"], "TIMESTAMP", "2024-04-03 13:05:00", None),
        (["13/01/24", "14/01/24"], "VARCHAR", "14/01/24", "year in full"),
        (["2024-01-31", "2024-02-30"], "VARCHAR", "2024-02-30", "'2024-02-30'"),
        (["2024-01-31T10:00Z", "2024-01-31T10:00:00+05:30"], "TIMESTAMP", "2024-01-31 04:30:00", "UTC"),
    ],
)
def test_a_column_is_typed_only_if_it_has_one_meaning(cells, sql_type, shown, note):
    (table,) = ENGINE.describe(sources("k;v\n" + "".join(f"a;{cell}\n" for cell in cells)), Decoder(), Job())
    assert (table.columns[1], table.sample[-1][1], table.row_count) == (("v", sql_type), shown, len(cells))
    assert [note in text for text in table.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("a,A,\n1,2,3\n", ["a", "A_2", "column_3"], [["1", "2", "3"]]),
        ("a,b\n1\n2,3,4\n", ["a", "b", "column_3"], [["1", None, None], ["2", "3", "4"]]),
        ('a,b\n1,"x\ny"\n', ["a", "b"], [["1", "x\ny"]]),
        ('a,b\n1,"x\n2,y\n', ["a", "b"], [["1", '"x'], ["2", "y"]]),
        ("x,1\ny,2\n", ["column_1", "column_2"], [["x", "1"], ["y", "2"]]),
        ("shop,2023\nx,5\n", ["shop", "2023"], [["x", "5"]]),
        ("price\n1,5\n2,5\n", ["price"], [["1.5"], ["2.5"]]),
        ("a,b\nShell,2\nTotal,7\n", ["a", "b"], [["Shell", "2"], ["Total", "7"]]),
        ("name\nLee, Al\nDoe, Jo\nCher\n", ["name"], [["Lee, Al"], ["Doe, Jo"], ["Cher"]]),
        ("007,a\n010,b\n", ["column_1", "column_2"], [["007", "a"], ["010", "b"]]),
        ("a,b\n", ["a", "b"], []),
    ],
)
def test_no_row_or_cell_is_lost(text, columns, rows):
    result = query(text)
    assert (result.columns, result.rows) == (columns, rows)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
@pytest.mark.parametrize(
    "tail", ["", HEADER + " ,,,\n9, é\t, 2.5 ,n/a\n", "9,é\n", "9,x,1,,more\n", '9,"x,1,\n9,y,1,\r\n']
)
def test_a_big_file_reads_like_a_small_one(encoding, tail):
    plain = BODY.replace("é", "e")
    sql = "SELECT DISTINCT * FROM data ORDER BY ALL"
    big = query(f"Stock\n{HEADER}{plain * (HEAD_SIZE // 50)}{tail}".encode(encoding), sql)
    assert big.rows == query(f"Stock\n{HEADER}{plain}{tail}".encode(encoding), sql).rows


@pytest.mark.parametrize("top", ["", "k,n\n", "k,n\r\n"])
@pytest.mark.parametrize(("first", "then"), [("\n", "\r\n"), ("\r\n", "\n"), ("\r\n", "\r\n"), ("\n", "\r")])
def test_line_endings_cost_a_big_file_no_row(top, first, then):
    text = top + f'"a\nb",1{first}' + f"x,1{first}" * HEAD_SIZE + f"y,1{then}" * 9
    assert query(text, "SELECT count(*), sum(#2) FROM data").rows == [[str(HEAD_SIZE + 10)] * 2]


def test_other_encodings_are_named():
    assert query(CLEAN.encode("cp1252")).notes == ["Read as cp1252."]


@pytest.mark.parametrize(
    "test", ["name IS NULL", "name = ''", "trim(name) = ''", "name IN ('', 'x')", "length(name) = 0"]
)
def test_empty_cells_are_found_however_they_are_asked_for(test):
    assert query(CLEAN, f"SELECT sku FROM data WHERE {test}; -- done").rows == [["123"]]


def test_money_is_exact():
    sql = "SELECT sum(price), avg(price) * 3 FROM data WHERE price < 1"
    assert query(CLEAN, sql).rows == [["0.10", "0.15"]]


def test_sheets_and_files_join():
    stock = [["Stock"], [], ["sku", "weight", "due"], ["007", 1.234, date(2024, 1, 2)], ["010", 2, None]]
    files = {
        "shop/Items 2024.csv": CLEAN,
        "book.XLSX": workbook(Stock=stock, Notes=[["note"], ["x"]]),
        "tags.jsonl": '{"sku": "010"}\n\n{"sku": "007", "tag": {"colour": "red"}}\n',
    }
    sql = """SELECT name, weight, due, tag ->> 'colour' FROM items_2024 JOIN stock USING (sku)
             NATURAL JOIN tags ORDER BY 1"""
    assert query(files, sql).rows == [
        ["Café", "1.234", "2024-01-02", "red"],
        ["Lamp, red", "2.000", None, None],
    ]


def test_a_sheet_of_notes_and_numbers_typed_as_text_change_nothing():
    book = workbook(About=[["Read me"]], Stock=[["price", "qty"], ["12,5", 3], ["1,25", "1.200"]])
    assert query({"a.xlsx": book}, "SELECT sum(price), sum(qty) FROM data").rows == [["13.75", "1203"]]


def test_pages_fit_together_despite_ties():
    text = "n\n" + "".join(f"{n}\n" for n in range(250))
    pages = [query(text, "SELECT n FROM data GROUP BY n ORDER BY n % 2", skip=skip) for skip in (0, 100, 200)]
    assert sorted(int(n) for page in pages for (n,) in page.rows) == list(range(250))
    assert {page.total_rows for page in pages} == {250}


@pytest.mark.parametrize(
    ("sql", "cause"), [("SELECT cost FROM data", "cost"), ("FROM stock", "stock"), ("SELEC 1 2", "syntax")]
)
def test_an_error_names_its_cause_and_the_columns(sql, cause):
    error = failure(CLEAN, sql)
    assert cause in error.message
    assert "data(sku, name, price, sold)" in error.suggestion.replace(" VARCHAR", "")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [("a.csv", "\n", "empty"), ("a.xlsx", b"PK\x03\x04x", "damaged"), ("a.jsonl", "{}\n{x\n", "line 2")],
)
def test_an_unreadable_file_is_named(name, data, cause):
    error = failure({name: data})
    assert (error.code, error.path, cause in error.message) == (Code.INVALID_INPUT, name, True)


@pytest.mark.parametrize(
    "sql",
    [
        "FROM '{folder}/private.csv'",
        "FROM read_text('{folder}/private.csv')",
        "FROM query('FROM ''{folder}/private.csv''')",
        "FROM 'http://127.0.0.1:{port}/a.csv'",
        "COPY data TO '{folder}/copy.csv'",
        "ATTACH '{folder}/new.db'",
        "LOAD '{folder}/private.csv'",
        "SELECT 1; SELECT 2",
        "WITH gone AS (DELETE FROM cells.data RETURNING 1) FROM data, gone",
        "SET threads = 2",
        "SELECT getenv('PATH')",
    ],
)
def test_sql_reaches_nothing_but_its_tables(sql, tmp_path):
    (tmp_path / "private.csv").write_text("word\nhidden\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        error = failure(CLEAN, sql.format(folder=tmp_path.as_posix(), port=listener.getsockname()[1]))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert error.code == Code.INVALID_INPUT
    assert [path.name for path in tmp_path.iterdir()] == ["private.csv"]


def test_queries_do_not_see_each_other():
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda n: query(f"n\n{n}\n").rows, range(8)))
    assert results == [[[str(n)]] for n in range(8)]
    query({"first.csv": CLEAN}, "FROM first")
    assert "first" in failure(CLEAN, "FROM first").message


def test_the_engine_carries_on_after_a_timeout_and_a_cancellation():
    assert failure(CLEAN, ENDLESS, job=Job(0.5)).code == Code.TIMEOUT
    job = Job()
    threading.Timer(0.5, job.cancel).start()
    with pytest.raises(Cancelled):
        query(CLEAN, ENDLESS, job=job)
    assert query(CLEAN).rows == ROWS


def test_memory_is_bounded_and_nothing_spills(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sql = "SELECT md5(range::VARCHAR) FROM range(50000000) ORDER BY 1"
    assert failure(CLEAN, sql, engine=QueryEngine(memory=2**26)).code == Code.TOO_LARGE
    assert not list(tmp_path.iterdir())


def test_too_much_input_is_refused_unread():
    with pytest.raises(Failure, match="TOO_LARGE"):
        ENGINE.describe([Source("a.csv", io.BytesIO(), MAX_INPUT_SIZE + 1)], Decoder(), Job())
