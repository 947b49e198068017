"""Opening locations without following a link."""

from __future__ import annotations

import errno
import io
import os
import stat
from collections import deque
from typing import Literal, Self

from filesystem_mcp.errors import Code, Failure, os_error
from filesystem_mcp.sandbox.handles import Folder
from filesystem_mcp.sandbox.location import Location

Kind = Literal["file", "directory", "symlink", "other"]
Stamp = tuple[int, int, int, int, int]

_MAX_OPEN_FOLDERS = 12
_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}


def kind_of(status: os.stat_result) -> Kind:
    return _KINDS.get(stat.S_IFMT(status.st_mode), "other")


def stamp_of(status: os.stat_result) -> Stamp:
    """Return what changes when a file does. A program can put mtime back, but not ctime."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def require_file(kind: Kind) -> None:
    if kind == "directory":
        raise os_error(errno.EISDIR)
    if kind == "symlink":
        raise os_error(errno.ELOOP)
    if kind == "other":
        raise Failure(Code.NOT_FILE, "This is a pipe, socket or device, which is never opened or replaced.")


class File(io.FileIO):
    """A regular file, open for reading."""

    def __init__(self, fd: int, status: os.stat_result) -> None:
        super().__init__(fd)
        self.status = status

    def whole(self, limit: int) -> bytes:
        """Return all of the file, which must have at most `limit` bytes."""
        if self.status.st_size > limit:
            raise Failure(
                Code.TOO_LARGE,
                f"The file has {self.status.st_size:,} bytes, and at most {limit:,} are loaded whole.",
                "search_text, and read with a line range, work on text files of any size.",
            )
        self.seek(0)
        data = self.readall()
        if len(data) > limit:
            raise Failure(Code.TOO_LARGE, f"The file grew past {limit:,} bytes while it was read.")
        return data


class Trail:
    """The handles on the way to the folder opened last, so that its neighbours cost one step.

    For one thread. A handle follows its folder through a rename: `close` the trail after making one.
    """

    def __init__(self) -> None:
        self._end: tuple[str, ...] = ()
        self._folders: deque[Folder] = deque()  # for the last names of `_end`
        self.resolved_folder: Location | None = None
        """The last folder that was found to be spelt as it is stored, with no link on the way."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._end, self.resolved_folder = (), None
        while self._folders:
            self._folders.pop().close()

    def folder(self, location: Location) -> Folder:
        """Return a handle that is good until this trail's next use."""
        folders = self._folders
        if location == self._end:
            return folders[-1]
        while folders and location[: len(self._end)] != self._end:
            folders.pop().close()
            self._end = self._end[:-1]
        if not folders:
            folders.append(Folder.open_anchor(location[0]))
            self._end = location[:1]
        depth = len(self._end)
        try:
            for name in location[depth:]:
                folders.append(folders[-1].open_folder(name))
                depth += 1
                if len(folders) > _MAX_OPEN_FOLDERS:
                    folders.popleft().close()
        finally:
            self._end = location[:depth]
        return folders[-1]

    def stat(self, location: Location) -> os.stat_result:
        if len(location) == 1:
            return self.folder(location).stat()
        return self.folder(location.parent).stat(location[-1])

    def find(self, location: Location) -> os.stat_result | None:
        """Like `stat`, but None if nothing is there."""
        try:
            return self.stat(location)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def birth_time(self, location: Location) -> float | None:
        """Return when an entry was made, if its volume records that."""
        return self.folder(location.parent).birth_time(location.name if len(location) > 1 else ".")

    def open(self, location: Location) -> File:
        require_file(kind_of(self.stat(location)))
        return File(*self.folder(location.parent).open_file(location.name))

    def read_link(self, location: Location) -> str:
        return self.folder(location.parent).read_link(location.name)
