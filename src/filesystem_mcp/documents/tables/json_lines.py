"""JSON Lines: an object is a row, and its keys are columns. An array of objects reads the same way."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from filesystem_mcp.documents.tables.grid import PADDING, Grid, float_text, from_rows, is_fraction
from filesystem_mcp.documents.tables.layout import Layout, Row
from filesystem_mcp.errors import Code, Failure

_CONTENT = re.compile(r"[^\s\ufeff\x1a]")


def read(text: str) -> Grid:
    columns: dict[str, int] = {}
    fraction_columns: set[int] = set()

    def as_row(record: object) -> Row:
        fields = record if isinstance(record, dict) else {"value": record}
        cells = {}
        for key, value in fields.items():
            index = columns.setdefault(key, len(columns))
            cells[index] = _text(value)
            if is_fraction(value):
                fraction_columns.add(index)
        return [cells.get(index, "") for index in range(max(cells, default=0) + 1)]

    grid = from_rows(map(as_row, _records(text)), lambda _: Layout([], is_printed=False))
    header = [key.encode(errors="replace").decode() for key in columns]
    return replace(grid, layout=Layout(header, is_printed=False), fraction_columns=fraction_columns)


def _records(text: str) -> Iterator[object]:
    decoder = json.JSONDecoder()
    position = 0
    while content := _CONTENT.search(text, position):
        try:
            value, position = decoder.raw_decode(text, content.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, content.start()) + 1
            raise Failure(
                Code.INVALID_INPUT,
                f"The record that starts on line {line:,} is not valid JSON: {error}.",
                "Mend or remove it.",
            ) from None
        is_whole_file = isinstance(value, list) and not _CONTENT.search(text, position)
        yield from value if is_whole_file and content.start() == len(text) - len(text.lstrip()) else [value]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip(PADDING)
    if isinstance(value, float):
        return float_text(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)
