"""Creating and removing whole trees, under temporary names and in history."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import BinaryIO

from filesystem_mcp.changes.digests import digest_of_marks, mark_of
from filesystem_mcp.changes.trees import Entry, Tree, chunks_of
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.handles import Folder, copy_metadata, set_mode, sync_file
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail, kind_of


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
        return digest_of_marks(marks)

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
        return mark_of(entry.kind, status, content.hexdigest())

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
            for chunk in chunks_of(origin) if origin and not is_new else entry.chunks(self.source):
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


def _has_holes(status: os.stat_result) -> bool:
    return getattr(status, "st_blocks", status.st_size) * 512 < status.st_size


def remove_tree(trail: Trail, location: Location) -> None:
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
