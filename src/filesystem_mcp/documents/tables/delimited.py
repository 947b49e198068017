"""CSV, TSV and other text with a separator."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from filesystem_mcp.documents.tables.grid import PADDING, TAIL_ROWS, Grid, from_rows, take_head, tidy
from filesystem_mcp.documents.tables.layout import Row, find_layout
from filesystem_mcp.documents.tables.spellings import kind_of
from filesystem_mcp.text.decoding import BOM, UTF8, WIDE_BOMS, Decoder

HEAD_SIZE = 2**18
_SEPARATORS = "\t;,|"  # a tie goes to the first: commas also turn up in text and in numbers
_HINT = re.compile(r'"?sep=([\t -~])"?[,;\t]*', re.IGNORECASE)
_CODE_FENCE = re.compile(r"\s*+```\w*\r?\n(.*\n)```\s*", re.DOTALL)  # as saved from a chat

csv.field_size_limit(2**31 - 1)


def read(data: bytearray, decoder: Decoder) -> Grid:
    head = _head(data)
    is_big = len(data) > HEAD_SIZE
    is_narrow = not (head.startswith(WIDE_BOMS) or decoder.is_binary(head))
    # DuckDB checks that the rest is UTF-8 too, so the usual big file is never decoded here.
    if is_big and is_narrow and decoder.encoding_of(head) == UTF8 and (grid := _read_as_is(data)):
        grid.reread = lambda: _read_decoded(data, decoder, may_be_regular=False)
        return grid
    return _read_decoded(data, decoder, may_be_regular=is_big)


def decode(data: bytearray, decoder: Decoder) -> tuple[str, list[str]]:
    """Return a file's text, and notes on its encoding."""
    text = decoder.decode(bytes(data))
    notes = [] if text.encoding == UTF8 else [f"Read as {text.encoding}."]
    content = fenced[1] if (fenced := _CODE_FENCE.fullmatch(text.content)) else text.content
    try:
        content.encode()
    except UnicodeEncodeError:
        notes.append(f"Bytes that are not {text.encoding} show as ?. If you know the encoding, name it.")
        return content.encode(errors="replace").decode(), notes
    return content, notes


def _read_decoded(data: bytearray, decoder: Decoder, *, may_be_regular: bool) -> Grid:
    text, notes = decode(data, decoder)
    if may_be_regular and (grid := _read_as_is(text.encode())):
        grid.reread = lambda: _read_decoded(data, decoder, may_be_regular=False)
    else:
        records = _Records(text)
        grid = from_rows(records, find_layout)
        grid.favours_point = records.separator == ","
        if records.stray_quotes:
            notes.append(
                f"{len(records.stray_quotes):,} line(s), first line {records.stray_quotes[0]:,}, have a "
                "quotation mark that doesn't enclose a cell. It was kept as text."
            )
    grid.notes += notes
    return grid


def _read_as_is(data: bytes | bytearray) -> Grid | None:
    """Leave all but the head of a big UTF-8 file to DuckDB, unless the head shows that it would misread."""
    text = _head(data).decode(errors="surrogateescape")
    records = _Records(text)
    head = take_head(records)
    separator = records.separator
    if records.stray_quotes or f'{separator} "' in text or len(head) < 2:
        return None
    layout = find_layout(head)
    above = _Records(text, separator)
    list(islice(above, layout.first_row))
    skipped = BOM * text.startswith(BOM) + "".join(above.lines[: above.position])
    start = len(skipped.removesuffix("\n").removesuffix("\r").encode(errors="surrogateescape"))
    sample = head[layout.first_row :]
    widths = {len(row) for row in (layout.header, *sample) if row}
    end = data[-HEAD_SIZE:].decode(errors="replace").rstrip(PADDING + separator)
    tail = list(_Records("\n".join(end.rsplit("\n", TAIL_ROWS)[1:]), separator))
    if not widths or (len(widths) > 1 and len(layout.header) < max(widths)):
        return None
    if above.position:
        body = memoryview(data)[start:]
    else:
        body = memoryview((b"\r\n" if "\r\n" in text else b"\n") + data[start:])
    grid = Grid(layout, body, max(widths), sample, tail, separator, is_ragged=len(widths) > 1)
    grid.favours_point = separator == ","
    return grid


def _head(data: bytes | bytearray) -> bytes:
    return bytes(data[: data.rfind(b"\n", 0, HEAD_SIZE) + 1])


class _Records:
    """The rows of a text. A stray quotation mark costs nothing: its line is read by itself."""

    def __init__(self, text: str, separator: str | None = None) -> None:
        self.lines = io.StringIO(text.removeprefix(BOM).removesuffix("\x1a"), newline="").readlines()
        hint = _HINT.fullmatch(self.lines[0].rstrip("\r\n")) if self.lines else None
        self.position = 1 if hint else 0
        self.separator = separator or (hint[1] if hint else _find_separator(text[: HEAD_SIZE // 4]))
        self.stray_quotes: list[int] = []

    def __iter__(self) -> Iterator[Row]:
        while self.position < len(self.lines):
            start = self.position
            rest = map(self.lines.__getitem__, range(start, len(self.lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for row in reader:
                    self.position = start + reader.line_num
                    yield tidy(row)
            except csv.Error:
                self.position += 1
                yield self._split(self.lines[self.position - 1])

    def _split(self, line: str) -> Row:
        mark = re.escape(self.separator)
        cell = rf'{mark}(?: *"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))'
        cells = re.findall(cell, self.separator + line.rstrip("\r\n"))
        if any('"' in bare for _, bare in cells):
            self.stray_quotes.append(self.position)
        return tidy(bare or quoted.replace('""', '"') for quoted, bare in cells)


def _find_separator(text: str) -> str:
    """Choose the mark that splits the most rows into the same number of cells."""

    def score(separator: str) -> tuple[int, int, int]:
        records = _Records(text, separator)
        rows = [row for row in take_head(records) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, 0, 0
        width, agreeing = widths.most_common(1)[0]
        first = next(row for row in rows if len(row) > 1)
        # One column of "12,5" or of prose has commas too, but none in its header.
        splits_header = first is rows[0] or (agreeing > 1 and not any(kind_of(cell) for cell in first))
        splits_values = all(kind_of(separator.join(row)) for row in rows[1:]) and first is not rows[0]
        is_prose = first is not rows[0] and len(rows[1]) <= 2 and text.count(", ") == text.count(separator)
        is_prose = is_prose and not any(kind_of(cell) for cell in rows[-1])
        if splits_values or is_prose or not (splits_header or 2 * agreeing >= len(rows) > 2):
            return 0, 0, 0
        return agreeing + widths.total() - len(records.stray_quotes), splits_header, width > 2

    scores = {separator: score(separator) for separator in _SEPARATORS if separator in text}
    best = max(scores, key=scores.__getitem__, default=",")
    if best not in scores or any(scores[best]):
        return best
    return next((separator for separator in _SEPARATORS if separator not in text), "\x1f")
