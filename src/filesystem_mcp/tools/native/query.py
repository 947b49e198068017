from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.text.slicing import shortened
from filesystem_mcp.tools.kit.batches import OneOrMorePaths
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import Cursor, Pager
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped, counted

if TYPE_CHECKING:
    from filesystem_mcp.documents.tables.results import Result, Table

_EXAMPLE = "e.g. SELECT sku FROM data WHERE price > 5"
_MAX_FILES = 100
_MAX_SAMPLE_CELL = 80
_ON_ONE_LINE = str.maketrans({"\n": "\\n", "\r": "\\r", "|": "\\|"})


class QueryArguments(OneOrMorePaths):
    sql: Annotated[str | None, Field(max_length=100_000, description=_EXAMPLE)] = None
    encoding: str | None = None
    max_results: Annotated[int, Field(ge=1, le=10_000, description="Rows a page")] = 100
    cursor: str | None = None


def run(call: Call, arguments: QueryArguments) -> Reply:
    from filesystem_mcp.documents.tables.engine import Source

    if len(arguments.all_paths) > _MAX_FILES:
        raise Failure(Code.TOO_LARGE, f"A query reads at most {_MAX_FILES} files.")
    pager, engine = Pager(call, arguments), call.services.queries
    decoder = call.services.decoder.forcing(arguments.encoding)
    with ExitStack() as files:
        sources = []
        for location in dict.fromkeys(map(call.resolve, arguments.all_paths)):
            with call.about(call.show(location)):
                file = files.enter_context(call.trail.open(location))
            sources.append(Source(call.show(location), file, file.status.st_size))
        if arguments.sql is None:
            return _overview(pager, engine.describe(sources, decoder, call.job), call.max_output)
        limit = arguments.max_results
        result = engine.run(sources, arguments.sql, decoder, call.job, skip=pager.cursor.shown, limit=limit)
    return _rows(pager, result, call.max_output)


def _rows(pager: Pager, result: Result, max_output: int) -> Reply:
    whole = [_row(cells) for cells in result.rows]
    rows = [clipped(row, max_output // 2) for row in whole]
    notes = [counted(result.total_rows, "row"), *result.notes]
    if rows != whole:
        notes.append("Long rows are cut: select fewer columns, or use substr.")
    has_more = pager.cursor.shown + len(rows) < result.total_rows
    page = pager.page(
        rows + [""] * has_more,
        lambda _: Cursor(),
        size=len(rows),
        totals=(result.total_rows,),
        notes=[f"// {note}" for note in notes],
        heading=clipped(_row(result.columns), max_output // 4),
        empty="",
        linkable=False,
    )
    return page.reply({"columns": result.columns, "rowCount": page.count, "totalRows": result.total_rows})


def _overview(pager: Pager, tables: Sequence[Table], max_output: int) -> Reply:
    tables = tables[pager.cursor.shown :]
    rows = [clipped(_describe(table), max_output * 3 // 4) for table in tables]
    totals = (pager.cursor.shown + len(rows),)
    page = pager.page(
        rows, lambda _: Cursor(), size=len(rows), totals=totals, empty="No tables.", linkable=False
    )
    facts = [
        {
            "name": table.name,
            "source": table.source,
            "rowCount": table.row_count,
            "columns": [{"name": name, "type": kind} for name, kind in table.columns],
        }
        for table in tables[: page.count]
    ]
    return page.reply({"tables": facts})


def _describe(table: Table) -> str:
    columns = _row([f"{name} ({kind})" for name, kind in table.columns])
    sample = [_row([cell and shortened(cell, _MAX_SAMPLE_CELL) for cell in cells]) for cells in table.sample]
    heading = f"table {table.name} ({table.source}): {counted(table.row_count, 'row')}"
    return "\n".join([heading, columns, *sample, *(f"// {note}" for note in table.notes)])


def _row(cells: Sequence[str | None]) -> str:
    return " | ".join("NULL" if cell is None else cell.translate(_ON_ONE_LINE) or '""' for cell in cells)


TOOL = Tool(
    "query",
    "Query",
    "Filter, count, sum or join CSV, TSV, JSON Lines or workbooks with one SQL SELECT (DuckDB), instead of "
    "reading them. A single table is called data; several take their file or sheet names. Empty cells are "
    "NULL. Without sql: tables, columns and a sample.",
    QueryArguments,
    run,
)
