"""Scanning a batch of ordinary files. This is what runs in a worker, so it stays short and bounded."""

from __future__ import annotations

import codecs
import os
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.sandbox.handles import Folder
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.hits import Hit, HitFinder, Request
from filesystem_mcp.text.decoding import WIDE_BOMS
from filesystem_mcp.text.lines import Block

MAX_FILE_SIZE = 32 << 20
_MAX_HITS = 2000
_MAX_SECONDS = 1

Batch = Sequence[tuple[Location, Sequence[str]]]


class Finding(NamedTuple):
    folder: int
    """Its position in the batch."""
    name: str
    hits: list[Hit] | None
    """None if the file is left to the caller: it is a document, huge, wide, unreadable or one too many."""


class Findings(NamedTuple):
    files: list[Finding]
    binaries: int


def scan(finder: HitFinder, trail: Trail, batch: Batch) -> Findings:
    files: list[Finding] = []
    binaries, room = 0, _MAX_HITS
    decoder, may_match = finder.request.decoder, finder.prefilter.may_match
    deadline = time.monotonic() + _MAX_SECONDS
    for index, (location, names) in enumerate(batch):
        try:
            folder = trail.folder(location)
        except OSError:
            files += [Finding(index, name, None) for name in names]
            continue
        for name in names:
            is_left = decoder.forced or document_format(name) or time.monotonic() > deadline
            data = None if is_left else read_plain(folder, name)
            if data is None:
                files.append(Finding(index, name, None))
            elif decoder.is_binary(data):
                binaries += 1
            elif may_match(data):
                hits = _hits(finder, data, room)
                room -= len(hits) if hits is not None else room
                if hits is None or hits:
                    files.append(Finding(index, name, hits))
    return Findings(files, binaries)


def read_plain(folder: Folder, name: str) -> bytes | None:
    """Return a file's bytes, unless it needs more care than one read."""
    try:
        fd, status = folder.open_file(name)
        try:
            if status.st_size > MAX_FILE_SIZE:
                return None
            data = os.read(fd, status.st_size + 1)
        finally:
            os.close(fd)
    except OSError:
        return None
    return data if len(data) == status.st_size and not data.startswith(WIDE_BOMS) else None


def _hits(finder: HitFinder, data: bytes, room: int) -> list[Hit] | None:
    hits: list[Hit] = []
    for hit in finder.hits([Block(data.removeprefix(codecs.BOM_UTF8), finder.request.decoder)]):
        if len(hits) == room:
            return None
        if isinstance(hit, Hit):
            hits.append(hit)
    return hits


_finder = lru_cache(maxsize=4)(HitFinder)


def scan_in_worker(request: Request, batch: Batch) -> Findings:
    with Trail() as trail:
        return scan(_finder(request), trail, batch)
