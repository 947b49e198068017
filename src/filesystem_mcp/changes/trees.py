"""Whole files and folders, on disk or only planned: listing, fingerprinting, creating and removing them."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.handles import Folder, copy_metadata, set_mode, sync_file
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
                yield from _chunks_of(file)

    def link_target(self, trail: Trail) -> str:
        if self.target is not None:
            return self.target
        assert self.origin
        return trail.read_link(self.origin)


Tree = list[tuple[tuple[str, ...], Entry]]
"""An entry and all beneath it, by relative names. Siblings are adjacent, and follow their parent."""


def _chunks_of(file: File) -> Iterator[bytes]:
    return iter(partial(file.read, min(max(file.status.st_size, 4096), CHUNK_SIZE)), b"")


def _has_holes(status: os.stat_result) -> bool:
    return getattr(status, "st_blocks", status.st_size) * 512 < status.st_size


def entries_in(trail: Trail, location: Location) -> dict[str, Entry]:
    folder, entries = trail.folder(location), {}
    for names in folder.listing():
        for name in names:
            with suppress(FileNotFoundError):
                entries[name] = Entry.on_disk(location.join(name), folder.stat(name))
    return entries


def flatten(top: Entry, children: Callable[[tuple[str, ...]], dict[str, Entry]], job: Job) -> Tree:
    tree: Tree = [((), top)]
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


def digest(trail: Trail, tree: Tree, job: Job) -> str:
    """Fingerprint names, kinds, file permissions and contents. Stored in history: don't change it."""
    marks = {}
    for names, entry in tree:
        content = hashlib.sha256()
        for chunk in entry.chunks(trail):
            job.check()
            content.update(chunk)
        marks[names] = _mark(entry.kind, entry.status, content.hexdigest())
    return _digest_of(marks)


def _mark(kind: Kind, status: os.stat_result | None, content_hash: str) -> str:
    mode = status.st_mode & 0o777 if status and kind == "file" else 0
    return f"{kind}\0{mode:o}\0{content_hash}"


def _digest_of(marks: dict[tuple[str, ...], str]) -> str:
    whole = hashlib.sha256()
    for names in sorted(marks):
        whole.update(os.fsencode(f"{'/'.join(names)}\0{marks[names]}\0"))
    return whole.hexdigest()


@dataclass(frozen=True, slots=True)
class Writer:
    """Creates trees where nothing is yet. What it makes is private until it is complete."""

    source: Trail
    target: Trail
    job: Job
    keep_owner: bool
    sync: bool
    keep_times: bool = True
    share: bool = False
    """Link to files instead of copying them, where no other name could change them later."""

    def create(self, tree: Tree, location: Location) -> str:
        """Return the `digest` of what was made, which means nothing if it is shared."""
        marks = {}
        for names, entry in tree:
            self.job.advance()
            place = location.join(*names)
            folder = self.target.folder(place.parent)
            if not (self.share and self._link(entry, folder, place.name)):
                marks[names] = self._create(entry, folder, place.name)
        for names, entry in reversed(tree):  # a folder's time and mode are set once it is filled
            if entry.kind == "directory":
                folder = self.target.folder(location.join(*names))
                if entry.origin:
                    folder.adopt_metadata(self.source.folder(entry.origin), owner=self.keep_owner)
                if self.sync:
                    folder.sync()
        return _digest_of(marks)

    def _create(self, entry: Entry, folder: Folder, name: str) -> str:
        content, status = hashlib.sha256(), None
        if entry.kind == "directory":
            folder.make_folder(name, 0o700 if entry.origin else 0o777)
        elif entry.kind == "symlink":
            target = entry.link_target(self.source)
            folder.make_link(name, target, entry.status)
            content.update(os.fsencode(target))
        elif entry.kind == "file":
            with open(folder.create_file(name, 0o600 if entry.origin else 0o666), "wb") as file:
                self._fill(entry, file, content.update)
            status = folder.stat(name)
        elif entry.status:
            folder.make_special(name, entry.status)
        return _mark(entry.kind, status, content.hexdigest())

    def _link(self, entry: Entry, folder: Folder, name: str) -> bool:
        if entry.kind != "directory" and entry.origin and entry.status and entry.status.st_nlink == 1:
            with suppress(OSError):  # on another volume, say: then it is copied
                if entry.kind == "file":
                    self.source.open(entry.origin).close()  # what can't be read can't be restored
                self.source.folder(entry.origin.parent).hard_link(entry.origin.name, folder, name)
                return True
        return False

    def _fill(self, entry: Entry, file: BinaryIO, observe: Callable[[bytes], None]) -> None:
        fd, is_new = file.fileno(), entry.content is not None
        with self.source.open(entry.origin) if entry.origin else nullcontext() as origin:
            is_sparse = origin and _has_holes(origin.status)
            for chunk in _chunks_of(origin) if origin and not is_new else entry.chunks(self.source):
                self.job.check()
                observe(chunk)
                if is_sparse and chunk.count(0) == len(chunk):
                    file.seek(len(chunk), os.SEEK_CUR)
                else:
                    file.write(chunk)
            if is_sparse:
                file.truncate()
            file.flush()
            times = self.keep_times and not is_new
            owner_kept = not origin or copy_metadata(origin.fileno(), fd, owner=self.keep_owner, times=times)
        if is_new and self.keep_owner and not owner_kept:
            raise Failure(
                Code.PERMISSION_DENIED,
                "The file belongs to another user or group, and the server may not keep it so.",
                "Copy the file, and change the copy.",
            )
        if entry.executable is not None:
            mode = stat.S_IMODE(os.fstat(fd).st_mode)
            set_mode(fd, mode | (mode & 0o444) >> 2 if entry.executable else mode & ~0o111)
        if self.sync:
            sync_file(fd)


def remove(trail: Trail, location: Location) -> None:
    """Remove whatever is at `location`, read-only folders included. Only for the server's own leftovers."""
    status = trail.find(location)
    if status is None:
        return
    if kind_of(status) != "directory":
        trail.folder(location.parent).remove_file(location.name)
        return
    folders, unvisited = [], [location]
    while unvisited:
        folders.append(place := unvisited.pop())
        folder = trail.folder(place)
        if not folder.may_write():
            folder.make_writable()
        listing = folder.listing()
        for name in listing.files + listing.others:
            folder.remove_file(name)
        unvisited += map(place.join, listing.folders)
    for place in reversed(folders):
        trail.folder(place.parent).remove_folder(place.name)
