"""Which tables a set of files holds, and what they are called."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from filesystem_mcp.documents.formats import COMPOUND_FILE_SIGNATURE, ZIP_SIGNATURE, document_format, is_pdf
from filesystem_mcp.documents.tables import delimited, json_lines, workbooks
from filesystem_mcp.documents.tables.grid import Grid
from filesystem_mcp.documents.tables.layout import unique
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.text.decoding import BINARY_PROBE, Decoder

_WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, COMPOUND_FILE_SIGNATURE)
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*(<(\?xml|!doctype|html|table)|%PDF-)", re.IGNORECASE)


@dataclass(eq=False)
class Entry:
    source: str
    sheet: str | None
    grid: Grid
    name: str = "data"
    aliases: list[str] = field(default_factory=list)
    """Other names that a caller may reasonably try."""

    @property
    def stem(self) -> str:
        return PureWindowsPath(self.source).stem  # which splits at either slash


def read_tables(files: list[tuple[str, bytearray]], decoder: Decoder) -> list[Entry]:
    entries = []
    for source, data in files:
        try:
            entries += _read_file(source, data, decoder)
        except Failure as failure:
            raise explain(failure, source) from None
    if len(entries) > 1:
        _name(entries)
    taken = {entry.name.lower() for entry in entries}
    for entry in entries:
        written = [entry.sheet] if entry.sheet else []
        if sum(other.source == entry.source for other in entries) == 1:
            written.append(entry.stem)
        if len(files) == 1 and [other for other in entries if other.grid.width > 1] == [entry]:
            written.append("data")  # the other sheets are notes
        for alias in (*written, *map(_plain, written)):
            if alias and alias.lower() not in taken and _is_only(entry, alias, entries):
                taken.add(alias.lower())
                entry.aliases.append(alias)
    return entries


def _read_file(source: str, data: bytearray, decoder: Decoder) -> list[Entry]:
    """Go by content where it tells: many an export named .xls is text."""
    head = bytes(data[:BINARY_PROBE])
    if head.startswith(_WORKBOOK_SIGNATURES) or (document_format(source) and decoder.is_binary(head)):
        entries = [Entry(source, sheet, grid) for sheet, grid in workbooks.read(source, bytes(data)).items()]
    elif _MARKUP.match(data):
        kind = "a PDF" if is_pdf(head) else "HTML or XML"
        raise Failure(Code.INVALID_INPUT, f"This is {kind}, not a table.", "Use read, or save it as CSV.")
    elif source.lower().endswith(_JSON_SUFFIXES) or data.startswith(b'{"'):
        text, notes = delimited.decode(data, decoder)
        entries = [Entry(source, None, json_lines.read(text))]
        entries[0].grid.notes += notes
    else:
        entries = [Entry(source, None, delimited.read(data, decoder))]
    if entries := [entry for entry in entries if entry.grid.width]:
        return entries
    raise Failure(Code.INVALID_INPUT, "There is no table here: the file or all its sheets are empty.")


def _name(entries: list[Entry]) -> None:
    """Use the file's name, or the sheet's if it has several; where those clash, add what holds them."""
    sheets = Counter(entry.source for entry in entries)
    names = []
    for entry in entries:
        if entry.sheet and sheets[entry.source] > 1:
            names.append((_plain(entry.sheet), _plain(f"{entry.stem}_{entry.sheet}")))
        else:
            folder = PureWindowsPath(entry.source).parent.name
            names.append((_plain(entry.stem), _plain(f"{folder}_{entry.stem}")))
    uses = Counter(short.lower() for short, _ in names)
    chosen = unique(short if uses[short.lower()] == 1 else long for short, long in names)
    for entry, name in zip(entries, chosen, strict=True):
        entry.name = name


def _is_only(entry: Entry, alias: str, entries: list[Entry]) -> bool:
    others = (name for other in entries if other is not entry for name in (other.sheet, other.stem) if name)
    return _plain(alias).lower() not in (_plain(name).lower() for name in others)


def _plain(name: str) -> str:
    """Return a name that needs no quotes in SQL."""
    word = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name)).strip("_") or "data"
    return f"t_{word}" if word[0].isdigit() else word
