"""Run a query or describe the tables, and put the outcome into words and display text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import duckdb

from filesystem_mcp.documents.tables.catalog import Entry, read_tables
from filesystem_mcp.documents.tables.column_types import TEXT
from filesystem_mcp.documents.tables.database import Database, identifier, literal
from filesystem_mcp.documents.tables.grid import float_text
from filesystem_mcp.documents.tables.layout import column_names
from filesystem_mcp.documents.tables.loading import Loaded, load
from filesystem_mcp.documents.tables.results import Cells, Result, Table
from filesystem_mcp.documents.tables.statement import Refused, Statement
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.slicing import shortened

_SAMPLE_ROWS = 3
_ROWS_TO_COUNT = 20_000  # past this, running the query again to count is quicker
_MAX_CELL_LENGTH = 100_000
_MAX_PAGE_LENGTH = 10_000_000
_MAX_MESSAGE_LENGTH = 4000
# Its suggestions come from the columns that were loaded and from its own catalog, so they mislead.
_SUGGESTIONS = re.compile(
    r"\n\s*(Candidate bindings:|Did you mean \"\w+\.).*|\n\s*Candidate functions:(\n\t.*)*"
)


def describe(db: Database, files: list[tuple[str, bytearray]], decoder: Decoder) -> list[Table]:
    tables = []
    for entry in read_tables(files, decoder):
        loaded = load(db, entry, lambda _: True)
        page = _page(db, f"FROM {identifier(entry.name)}", 0, _SAMPLE_ROWS)
        source = f"{entry.source}, sheet {entry.sheet}" if entry.sheet else entry.source
        columns = list(loaded.columns.items())
        tables.append(Table(entry.name, source, columns, page.total_rows, page.rows, loaded.notes))
    return tables


def run(
    db: Database, files: list[tuple[str, bytearray]], decoder: Decoder, sql: str, skip: int, limit: int
) -> Result:
    entries = read_tables(files, decoder)
    loaded: dict[str, Loaded] = {}
    notes: list[str] = []
    try:
        statement = Statement(db, sql)
        for entry in entries:
            if any(map(statement.uses_table, (entry.name, *entry.aliases))):
                table = loaded[entry.name] = load(db, entry, statement.uses_column)
                prefix = f"{entry.name}: " if len(entries) > 1 else ""
                notes += [prefix + it for it in (*table.notes, *_skipped_cells(db, entry, table, statement))]
        db.seal()
        page = _page(db, statement.sql, skip, limit)
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, Refused, RecursionError) as error:
        message = "The SQL is nested too deeply." if isinstance(error, RecursionError) else str(error)
        listing = [_list_columns(entry, loaded.get(entry.name)) for entry in entries]
        raise Failure(
            Code.INVALID_INPUT,
            shortened(_SUGGESTIONS.sub("", message).strip(), _MAX_MESSAGE_LENGTH // 4),
            shortened("\n".join(["The SQL is DuckDB's. Tables:", *listing, *notes]), _MAX_MESSAGE_LENGTH),
        ) from None
    return Result(page.columns, page.rows, page.total_rows, notes + page.notes)


def _page(db: Database, sql: str, skip: int, limit: int) -> Result:
    """Stream past `skip` rows. With OFFSET, each page would have its own plan, and ties their own order."""
    relation = db.connection.sql(sql)
    names = relation.columns
    is_float = [str(sql_type) in ("DOUBLE", "FLOAT") for sql_type in relation.types]
    texts = (f"left(CAST(#{n} AS VARCHAR), {_MAX_CELL_LENGTH + 1})" for n in range(1, len(is_float) + 1))
    source = f"query({literal(sql)})"
    stream = iter(db.connection.execute(f"SELECT {', '.join(texts)} FROM {source}").fetchone, None)
    skipped = sum(1 for _ in islice(stream, skip))
    rows: list[Cells] = []
    notes: set[str] = set()
    length = 0
    for cells in islice(stream, limit):
        rows.append([_display(cell, floats) for cell, floats in zip(cells, is_float, strict=True)])
        lengths = [len(cell or "") for cell in cells]
        if max(lengths) > _MAX_CELL_LENGTH:
            notes.add(f"Cells are cut at {_MAX_CELL_LENGTH:,} characters; substr gives the rest.")
        if (length := length + sum(lengths) + len(lengths)) > _MAX_PAGE_LENGTH:
            break
    rest = sum(1 for _ in islice(stream, _ROWS_TO_COUNT))
    total = (
        skipped + len(rows) + rest if rest < _ROWS_TO_COUNT else db.value(f"SELECT count(*) FROM {source}")
    )
    return Result(names, rows, total, list(notes))


def _display(cell: str | None, is_float: bool) -> str | None:
    if cell is None:
        return None
    return float_text(float(cell)) if is_float else shortened(cell, _MAX_CELL_LENGTH)


def _skipped_cells(db: Database, entry: Entry, table: Loaded, statement: Statement) -> Iterator[str]:
    for name, sql_type in table.columns.items():
        if statement.negates and sql_type == TEXT and statement.names(name):
            column = identifier(name)
            if count := db.value(f"SELECT count(*) - count({column}) FROM {identifier(entry.name)}"):
                yield f"{column} is NULL in {count:,} row(s), which <> and NOT skip unless you add IS NULL."


def _list_columns(entry: Entry, table: Loaded | None) -> str:
    types = table.columns if table else {}
    header = entry.grid.layout.header
    columns = [
        f"{name if name.isidentifier() else identifier(name)} {types.get(name, '')}".rstrip()
        for index, name in enumerate(column_names(header, entry.grid.width))
        if name in types or not header or any(header[index : index + 1])
    ]
    return f"{entry.name}({', '.join(columns)})"
