"""The index of one tree, and how it is built."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.ignore import MARKERS, IgnoreRules
from filesystem_mcp.search.index import stamps
from filesystem_mcp.search.index.signatures import Signatures, signature_of
from filesystem_mcp.search.index.stamps import UNTRUSTED, Trust
from filesystem_mcp.search.scan import read_plain
from filesystem_mcp.search.skipped import Reason, Skipped
from filesystem_mcp.search.walk import Visit, Walker
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.workers import Pool

ENTRIES_PER_SHARD = 1500
_BYTES_PER_ENTRY = 120
_MAX_DEPTH = 100
_LOW_PRIORITY = 10
_BINARY = b""

_Entry = tuple[Location, str, int | None]
"""A folder and a name in it, with its stamp unless it is a file, which is stamped as it is read."""


@dataclass(slots=True)
class IndexedFolder:
    location: Location
    parent_rules: IgnoreRules
    rules: IgnoreRules
    subfolders: list[str]
    files: list[str]
    skipped: Counter[Reason]
    own_entries: range
    """Those that its listing depends on: itself and its ignore files."""
    file_entries: range
    end: int = 0
    """The number of the first folder after those beneath it."""


class TreeIndex:
    """Folders and entries are numbered in walking order, so those beneath any one folder are a range."""

    def __init__(self) -> None:
        self.folders: list[IndexedFolder] = []
        self.numbers: dict[Location, int] = {}
        self.entry_count = 0
        self.shards: list[bytes] = []
        """The entries' stamps, packed for workers to check."""
        self.signatures = Signatures()
        self.binaries: set[int] = set()
        self.unknown: list[int] = []
        """Files with no signature, and folders whose listing depends on something that has no stamp."""

    @property
    def size(self) -> int:
        return self.signatures.size + _BYTES_PER_ENTRY * (self.entry_count + 4 * len(self.folders))

    def entries_beneath(self, folder: IndexedFolder) -> range:
        return range(folder.own_entries.start, self.folders[folder.end - 1].file_entries.stop)


def build(walker: Walker, start: Location, pool: Pool, max_size: int) -> TreeIndex | None:
    """Index as much as fits; the rest is searched in the ordinary way. None on an unsuitable volume."""
    index, trust = TreeIndex(), stamps.establish_trust(walker.trail.folder(start))
    if trust is None:
        return None
    entries = _survey(index, walker, start, trust, max_size)
    while batch := list(islice(entries, ENTRIES_PER_SHARD)):
        shard, signatures = pool.submit(_sign, batch, trust, max_size - index.size).result(walker.job)
        for offset, signature in signatures.items():
            number = len(index.shards) * ENTRIES_PER_SHARD + offset
            if signature is None:
                index.unknown.append(number)
            elif signature == _BINARY:
                index.binaries.add(number)
            else:
                index.signatures.add(number, signature)
        index.shards.append(shard)
    return index


def _survey(
    index: TreeIndex, walker: Walker, start: Location, trust: Trust, max_size: int
) -> Iterator[_Entry]:
    """Add each folder to the index, and yield its entries."""
    pending: list[Visit | IndexedFolder] = [walker.begin(start)]
    while pending:
        visit = pending.pop()
        if isinstance(visit, IndexedFolder):
            visit.end = len(index.folders)
            continue
        location, own = visit.location, _own_stamps(walker.trail, visit.location, trust)
        walker.skipped = Skipped()
        listing, rules = walker.list(visit)
        walker.skipped.add(Reason.NOT_REGULAR, len(listing.others))
        fits = index.size + _BYTES_PER_ENTRY * len(listing.files) < max_size
        files = sorted(listing.files) if fits else []
        subfolders = listing.folders if fits and visit.prefix.count("/") < _MAX_DEPTH else []
        is_whole = fits and subfolders == listing.folders and not walker.skipped.examples
        if own.pop(".git", None) is not None or not is_whole:  # a repository has rules inside .git
            index.unknown.append(index.entry_count)
        numbers = range(index.entry_count, index.entry_count + len(own) + len(files))
        skipped, ranges = walker.skipped.counts, (numbers[: len(own)], numbers[len(own) :])
        folder = IndexedFolder(location, visit.rules, rules, subfolders, files, skipped, *ranges)
        index.numbers[location], index.entry_count = len(index.folders), numbers.stop
        index.folders.append(folder)
        last_first = sorted(subfolders, key=lambda name: name + "/", reverse=True)
        pending += [folder, *(visit.child(name, rules) for name in last_first)]
        yield from ((location, name, stamp) for name, stamp in own.items())
        yield from ((location, name, None) for name in files)


def _own_stamps(trail: Trail, location: Location, trust: Trust) -> dict[str, int]:
    own = {".": stamps.stamp(trail, location, ".", trust)}  # first, or a new ignore file could be missed
    try:
        present = [name for name in MARKERS if trail.find(location.join(name))]
    except OSError:
        return {".": UNTRUSTED}
    return own | {name: stamps.stamp(trail, location, name, trust) for name in present}


def _sign(batch: Sequence[_Entry], trust: Trust, room: int) -> tuple[bytes, dict[int, bytes | None]]:
    """In a worker: return the batch as a shard and, by their place in it, the signatures that have room."""
    if sys.platform != "win32" and os.nice(0) < _LOW_PRIORITY:
        os.nice(_LOW_PRIORITY - os.nice(0))
    stamped, signatures = [], {}
    with Trail() as trail:
        for offset, (location, name, stamp) in enumerate(batch):
            if stamp is None:
                stamp = stamps.stamp(trail, location, name, trust)
                signature = _signature(trail, location, name) if stamp != UNTRUSTED and room > 0 else None
                signatures[offset] = signature
                room -= len(signature or b"")
            stamped.append((location, name, stamp))
    return stamps.pack(stamped), signatures


def _signature(trail: Trail, location: Location, name: str) -> bytes | None:
    """None for a document, and for a file that is huge, wide or unreadable."""
    data = None if document_format(name) else read_plain(trail.folder(location), name)
    return None if data is None else _BINARY if Decoder().is_binary(data) else signature_of(data)
