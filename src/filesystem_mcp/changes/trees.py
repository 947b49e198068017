"""Whole files and folders, on disk or only planned."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.spelling import MAX_DEPTH
from filesystem_mcp.sandbox.trail import File, Kind, Trail, kind_of

CHUNK_SIZE = 1 << 20

Content = Callable[[], Iterable[bytes]]
"""Called when the file is staged, so that a plan needn't hold every file's bytes at once."""


@dataclass(frozen=True, eq=False, slots=True)
class Entry:
    """One file, folder or link."""

    kind: Kind
    origin: Location | None = None
    """The entry on disk that it is, or takes its metadata from."""
    status: os.stat_result | None = None
    """Of the origin."""
    size: int = 0
    content: Content | None = None
    """A file's new bytes, if not the origin's."""
    target: str | None = None
    """A new link's."""
    executable: bool | None = None

    @classmethod
    def on_disk(cls, location: Location, status: os.stat_result) -> Entry:
        kind = kind_of(status)
        return cls(kind, location, status, status.st_size if kind == "file" else 0)

    def is_still(self, location: Location, found: Entry | None) -> bool:
        """Whether `found`, which has been taken from `location`, is this entry unmodified."""
        if not found or found.kind != self.kind or found.size != self.size:
            return False
        if self.kind != "file" or self.content or self.origin != location:  # its time is the change's own
            return True
        return bool(self.status and found.status and self.status.st_mtime_ns == found.status.st_mtime_ns)

    def part(self, trail: Trail, start: int, end: int) -> Entry:
        """Return a file like this one, that holds only a range of its bytes."""

        def content() -> Iterator[bytes]:
            position = 0 if self.content else start
            for chunk in self.chunks(trail, position):
                yield chunk[max(start - position, 0) : end - position]
                if (position := position + len(chunk)) >= end:
                    return

        return replace(self, size=end - start, content=content)

    def chunks(self, trail: Trail, offset: int = 0) -> Iterator[bytes]:
        """Yield a file's bytes, or a link's target. Only a file on disk takes an offset."""
        if self.content:
            yield from self.content()
        elif self.kind == "symlink":
            yield os.fsencode(self.link_target(trail))
        elif self.kind == "file" and self.origin:
            with trail.open(self.origin) as file:
                if offset:
                    file.seek(offset)
                yield from chunks_of(file)

    def link_target(self, trail: Trail) -> str:
        if self.target is not None:
            return self.target
        assert self.origin
        return trail.read_link(self.origin)


Tree = list[tuple[tuple[str, ...], Entry]]
"""An entry and all beneath it, by relative names. Siblings are adjacent, and follow their parent."""


def top_of(tree: Tree) -> Entry:
    return tree[0][1]


def alone(entry: Entry) -> Tree:
    return [((), entry)]


def chunks_of(file: File) -> Iterator[bytes]:
    return iter(partial(file.read, min(max(file.status.st_size, 4096), CHUNK_SIZE)), b"")


def entries_in(trail: Trail, location: Location) -> dict[str, Entry]:
    folder, entries = trail.folder(location), {}
    for name in folder.listing().names:
        with suppress(FileNotFoundError):
            entries[name] = Entry.on_disk(location.join(name), folder.stat(name))
    return entries


def flatten(top: Entry, children: Callable[[tuple[str, ...]], dict[str, Entry]], job: Job) -> Tree:
    tree = alone(top)
    folders: list[tuple[str, ...]] = [()] if top.kind == "directory" else []
    while folders:
        job.check()
        names = folders.pop()
        if len(names) > MAX_DEPTH:
            raise Failure(Code.TOO_LARGE, f"The tree is more than {MAX_DEPTH:,} folders deep.")
        for name, entry in sorted(children(names).items()):
            tree.append(((*names, name), entry))
            if entry.kind == "directory":
                folders.append(tree[-1][0])
    return tree


def tree_at(trail: Trail, location: Location, job: Job) -> Tree:
    top = Entry.on_disk(location, trail.stat(location))
    return flatten(top, lambda names: entries_in(trail, location.join(*names)), job)


def size_of(tree: Tree) -> int:
    return sum(entry.size for _, entry in tree)
