"""The index of one tree, and how it is built."""

from __future__ import annotations

import os
import pickle
import sys
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.ignore import MARKERS, IgnoreRules
from filesystem_mcp.search.index import stamps
from filesystem_mcp.search.index.signatures import Signatures, signature_of
from filesystem_mcp.search.index.stamps import UNTRUSTED, Stamped
from filesystem_mcp.search.scan import read_plain
from filesystem_mcp.search.skipped import Reason, Skipped
from filesystem_mcp.search.walk import Visit, Walker
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.workers import Pool

_ENTRIES_PER_SHARD = 1500
_BYTES_PER_ENTRY = 120
_MAX_DEPTH = 100
_LOW_PRIORITY = 10
_BINARY = b""


@dataclass(slots=True)
class IndexedFolder:
    location: Location
    rules: IgnoreRules
    """Its parent's, under which it was listed."""
    files: list[str]
    first_file: int
    """Files are numbered through the whole tree."""
    watched: int
    """How many of its stamps are for itself and its ignore files."""
    skipped: Counter[Reason]
    end: int = 0
    """The number of the first folder after those beneath it."""


@dataclass(frozen=True, slots=True)
class Shard:
    """Neighbouring folders, packed for a worker to check."""

    first_folder: int
    payload: bytes


class TreeIndex:
    """Folders are numbered in walking order, so those beneath any one are a range. Fixed once built."""

    def __init__(self) -> None:
        self.folders: list[IndexedFolder] = []
        self.numbers: dict[Location, int] = {}
        self.shards: list[Shard] = []
        self.signatures = Signatures()
        self.file_count = 0
        self.binaries: set[int] = set()
        self.unknown_files: list[int] = []
        """Those with no signature: documents, and files that are huge, wide or unreadable."""
        self.unknown_folders: list[int] = []
        """Those whose listing depends on something that has no stamp."""

    @property
    def size(self) -> int:
        return self.signatures.size + _BYTES_PER_ENTRY * (self.file_count + 4 * len(self.folders))


def build(walker: Walker, start: Location, pool: Pool, max_size: int) -> TreeIndex | None:
    """Index as much as fits; the rest is searched in the ordinary way. None on an unsuitable volume."""
    index, distrusted = TreeIndex(), stamps.distrusted_volumes()
    if not stamps.has_true_times(walker.trail.stat(start), distrusted):
        return None
    batch: list[Stamped] = []
    for stamped in _survey(index, walker, start, distrusted, max_size):
        batch.append(stamped)
        if sum(len(item.names) for item in batch) >= _ENTRIES_PER_SHARD:
            _add_shard(index, batch, pool.submit(_sign, batch, distrusted).result(walker.job))
            batch = []
    if batch:
        _add_shard(index, batch, pool.submit(_sign, batch, distrusted).result(walker.job))
    return index


def _survey(
    index: TreeIndex, walker: Walker, start: Location, distrusted: frozenset[int], max_size: int
) -> Iterator[Stamped]:
    """Add each folder to the index, and yield it with stamps for all but its files."""
    pending: list[Visit | IndexedFolder] = [walker.begin(start)]
    while pending:
        visit = pending.pop()
        if isinstance(visit, IndexedFolder):
            visit.end = len(index.folders)
            continue
        watched = _watch(walker.trail, visit.location, distrusted)
        walker.skipped = Skipped()
        listing, rules = walker.list(visit)
        walker.skipped.add(Reason.NOT_REGULAR, len(listing.others))
        fits = index.size + _BYTES_PER_ENTRY * len(listing.files) < max_size
        files = listing.files if fits else []
        subfolders = listing.folders if fits and visit.prefix.count("/") < _MAX_DEPTH else []
        is_whole = (files, subfolders) == (listing.files, listing.folders) and not walker.skipped.examples
        if not is_whole or watched.pop(".git", None) is not None:  # a repository has rules inside .git
            index.unknown_folders.append(len(index.folders))
        folder = IndexedFolder(
            visit.location, visit.rules, files, index.file_count, len(watched), walker.skipped.counts
        )
        index.numbers[visit.location] = len(index.folders)
        index.folders.append(folder)
        index.file_count += len(files)
        pending += [
            folder,
            *(visit.child(name[:-1], rules) for name in sorted((n + "/" for n in subfolders), reverse=True)),
        ]
        yield Stamped(visit.location, [*watched, *files], array("q", watched.values()))


def _watch(trail: Trail, location: Location, distrusted: frozenset[int]) -> dict[str, int]:
    try:
        watched = {".": stamps.stamp(trail.folder(location), ".", distrusted)}
        for name in MARKERS:
            if trail.find(location.join(name)):
                watched[name] = stamps.stamp(trail.folder(location), name, distrusted)
    except OSError:
        return {".": UNTRUSTED}
    return watched


def _sign(batch: Sequence[Stamped], distrusted: frozenset[int]) -> list[tuple[int, bytes | None]]:
    """In a worker: return each file's stamp and signature."""
    if sys.platform != "win32" and os.nice(0) < _LOW_PRIORITY:
        os.nice(_LOW_PRIORITY - os.nice(0))
    signed: list[tuple[int, bytes | None]] = []
    with Trail() as trail:
        for location, names, watched in batch:
            for name in names[len(watched) :]:
                try:
                    folder = trail.folder(location)
                except OSError:
                    signed.append((UNTRUSTED, None))
                    continue
                stamp = stamps.stamp(folder, name, distrusted)
                data = None if stamp == UNTRUSTED or document_format(name) else read_plain(folder, name)
                signature = (
                    None if data is None else _BINARY if Decoder().is_binary(data) else signature_of(data)
                )
                signed.append((stamp, signature))
    return signed


def _add_shard(
    index: TreeIndex, batch: Sequence[Stamped], signed: Sequence[tuple[int, bytes | None]]
) -> None:
    first_folder, results = len(index.folders) - len(batch), iter(signed)
    for stamped, folder in zip(batch, index.folders[first_folder:], strict=True):
        for number in range(folder.first_file, folder.first_file + len(folder.files)):
            stamp, signature = next(results)
            stamped.stamps.append(stamp)
            if signature is None:
                index.unknown_files.append(number)
            elif signature == _BINARY:
                index.binaries.add(number)
                folder.skipped[Reason.BINARY] += 1
            else:
                index.signatures.add(number, signature)
    index.shards.append(Shard(first_folder, pickle.dumps([tuple(item) for item in batch])))
