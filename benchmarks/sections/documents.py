"""Spreadsheets and drafts."""

from collections.abc import Iterator
from dataclasses import replace

import duckdb

from benchmarks import samples
from benchmarks.bench import Bench
from benchmarks.client import text_of
from benchmarks.table import Row
from benchmarks.timing import Contender, race

_SQL = "SELECT region, count(*), sum(units) FROM {} WHERE price > 10 GROUP BY region ORDER BY region"


def documents(bench: Bench) -> Iterator[Row]:
    """a query over a 100 MB CSV file, and a search of 200 documents"""
    table, folder = samples.sales(bench.cache), samples.documents(bench.cache)
    server = bench.ours(table.parent, str(folder))

    def read_directly() -> list[tuple[object, ...]]:
        with duckdb.connect() as database:
            return database.execute(_SQL.format("read_csv(?)"), [str(table)]).fetchall()

    def first_and_later(contender: Contender) -> list[Contender]:
        return [replace(contender, prepare=server.start), contender]

    direct = Contender("DuckDB", read_directly, lambda rows: [" | ".join(map(str, row)) for row in rows])
    query = Contender(
        "ours",
        lambda: server.call("query", path=str(table), sql=_SQL.format("data")),
        lambda reply: [line for line in text_of(reply).splitlines()[1:] if not line.startswith("//")],
    )
    theirs, first, second = race([direct, *first_and_later(query)], bench.rounds)
    yield Row("a fresh server's first query", first, theirs)
    yield Row("a later query", second, theirs)

    search = Contender(
        "ours",
        lambda: server.pages("search_text", path=str(folder), searchPattern=samples.DOCUMENT_WORD),
        lambda pages: sorted(match["file"] for page in pages for match in page["matches"]),
    )
    names = sorted(file.name for file in folder.iterdir())
    first, second = race(first_and_later(search), bench.rounds, expected=names)
    yield Row("a fresh server's first search", first)
    yield Row("a later search", second)
