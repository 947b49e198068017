"""What a client could see of one path, when it was last looked at."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from filesystem_mcp.errors import Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.resolution import resolve
from filesystem_mcp.sandbox.spelling import MAX_DEPTH
from filesystem_mcp.sandbox.trail import Trail, kind_of, stamp_of
from filesystem_mcp.search.ignore import ALWAYS_IGNORED


class _Contents(NamedTuple):
    """A folder's own times are left out: a denied entry would move them."""

    inode: int = 0
    files: int = 0
    """A hash of their names and stamps, so that a large tree takes little memory."""
    subfolders: frozenset[tuple[str, int]] = frozenset()
    """Names and inodes."""


class Snapshot:
    def __init__(self, path: str) -> None:
        self.path = path
        self._location: Location | None = None
        self._version: object = None
        self._tree: dict[Location, _Contents] = {}
        self._holder: dict[Location, int] = {}

    @property
    def folders(self) -> dict[Location, int]:
        """Those to watch, with their inodes. A file is watched by its folder, to outlast a save by rename."""
        return {folder: contents.inode for folder, contents in self._tree.items()} or self._holder

    def update(self, sandbox: Sandbox, trail: Trail, job: Job, touched: Iterable[Location]) -> bool:
        """Look again at the path itself and at the `touched` folders, and return whether anything differs."""
        location, version, is_folder = self._look(sandbox, trail)
        if (location, version) != (self._location, self._version):
            self._location, self._version, self._tree = location, version, {}
            if location and is_folder:
                self._tree[location] = _Contents()
                self._update_folders(sandbox, trail, job, [location])
            return True
        return self._update_folders(sandbox, trail, job, [place for place in touched if place in self._tree])

    def _look(self, sandbox: Sandbox, trail: Trail) -> tuple[Location | None, object, bool]:
        self._holder = {}
        try:
            location = resolve(sandbox, trail, self.path)
            status = trail.find(location)
            if sandbox.root_of(location.parent) and (holder := trail.find(location.parent)):
                self._holder = {location.parent: holder.st_ino}
        except (OSError, Failure):  # such as a link that now leads outside
            return None, None, False
        if status and kind_of(status) == "directory":
            return location, status.st_ino, True
        return location, status and stamp_of(status), False

    def _update_folders(self, sandbox: Sandbox, trail: Trail, job: Job, pending: list[Location]) -> bool:
        differs = False
        while pending:
            job.check()
            folder = pending.pop()
            if (old := self._tree.get(folder)) is None:
                continue
            new = self._tree[folder] = _contents(sandbox, trail, folder)
            differs |= new != old
            for name, _ in old.subfolders - new.subfolders:
                self._forget(folder.join(name))
            for name, _ in new.subfolders - old.subfolders:
                if name not in ALWAYS_IGNORED and len(folder) < MAX_DEPTH:
                    self._tree[folder.join(name)] = _Contents()
                    pending.append(folder.join(name))
        return differs

    def _forget(self, top: Location) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            pending += [folder.join(name) for name, _ in self._tree.pop(folder, _Contents()).subfolders]


def _contents(sandbox: Sandbox, trail: Trail, location: Location) -> _Contents:
    try:
        folder = trail.folder(location)
        inode, names = folder.stat().st_ino, folder.listing().names
    except OSError:
        return _Contents()
    files, subfolders = 0, set()
    for name in set(names) - sandbox.denied_in(location, names):
        try:
            status = folder.stat(name)
        except OSError:
            continue
        if kind_of(status) == "directory":
            subfolders.add((name, status.st_ino))
        else:
            files += hash((name, stamp_of(status)))
    return _Contents(inode, files, frozenset(subfolders))
