"""Scanning a batch of ordinary files. This is what runs in a worker, so it stays short and bounded."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox.handles import Folder
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import File, Trail
from filesystem_mcp.search.hits import Hit, HitFinder, Request
from filesystem_mcp.text.decoding import BINARY_PROBE, WIDE_BOMS

MAX_FILE_SIZE = 32 << 20
_USUAL_SIZE = 120 << 10  # under the size from which malloc maps fresh pages for each buffer
_MAX_HITS = 2000
_MAX_SECONDS = 2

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
    decoder, prefilter = finder.request.decoder, finder.prefilter
    deadline = time.monotonic() + _MAX_SECONDS
    for index, (location, names) in enumerate(batch):
        try:
            folder = None if decoder.forced else trail.folder(location)
        except OSError:
            folder = None
        for name in names:
            may_go_on = room and time.monotonic() < deadline
            data = read_plain(folder, name) if folder and may_go_on and not document_format(name) else None
            if data is None:
                files.append(Finding(index, name, None))
            elif data.find(0, 0, BINARY_PROBE) >= 0:
                binaries += 1
            elif prefilter.may_match(data):
                hits = list(islice(finder.hits_in_whole(data), room))
                room -= len(hits)
                if hits:
                    files.append(Finding(index, name, hits if room else None))
    return Findings(files, binaries)


def read_plain(folder: Folder, name: str) -> bytes | None:
    """Return a file's bytes, unless it needs more care than one read."""
    try:
        data = folder.read_start(name, _USUAL_SIZE)
        if len(data) == _USUAL_SIZE:
            with File(*folder.open_file(name)) as file:
                data = file.whole(MAX_FILE_SIZE)
    except (OSError, Failure):
        return None
    return None if data.startswith(WIDE_BOMS) else data


_finder = lru_cache(maxsize=4)(HitFinder)


def scan_in_worker(request: Request, batch: Batch) -> Findings:
    with Trail() as trail:
        return scan(_finder(request), trail, batch)
