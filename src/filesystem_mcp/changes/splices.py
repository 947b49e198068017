"""Rewriting a file's end in place, where replacing the file would cost too much or lose its owner."""

from __future__ import annotations

import errno
import logging
import os
from dataclasses import dataclass
from itertools import zip_longest
from typing import BinaryIO, Literal

from filesystem_mcp.changes.trees import CHUNK_SIZE
from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.handles import sync_file
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Splice:
    """From `start` on, the bytes of `source` take the place of the target's, which `backup` has a copy of."""

    source: Location
    target: Location
    inode: int
    """Of the target."""
    backup: Location
    start: int

    def apply(self, here: Trail, there: Trail) -> None:
        size = self.start + there.stat(self.backup).st_size
        with self._open_target(here) as target:
            if os.fstat(target.fileno()).st_size != size:
                raise os_error(errno.EEXIST)
            self._write(target, there, self.source)

    def revert(self, here: Trail, there: Trail) -> None:
        """Put the old bytes back, unless someone has written others since. Safe to repeat."""
        status = here.find(self.target)
        if not (status and there.find(self.source) and there.find(self.backup)):
            return
        is_same_file = status.st_ino == self.inode and status.st_nlink == 1
        state = self._state(here, there) if is_same_file else "foreign"
        if state == "foreign":
            log.warning("%r has changed since, so it is not rolled back", self.target.path)
        elif state == "written":
            with self._open_target(here) as target:
                self._write(target, there, self.backup)

    def _open_target(self, trail: Trail) -> BinaryIO:
        fd, status = trail.folder(self.target.parent).open_file(self.target.name, write=True)
        if status.st_ino != self.inode or status.st_nlink > 1:  # its other name may be outside the roots
            os.close(fd)
            raise os_error(errno.EEXIST)
        return open(fd, "r+b")

    def _write(self, target: BinaryIO, trail: Trail, content: Location) -> None:
        """The file is cut last, so that taking back a write that failed needs no new space."""
        old_size = target.seek(0, os.SEEK_END)
        target.seek(self.start)
        with trail.open(content) as source:
            while chunk := source.read(CHUNK_SIZE):
                target.write(chunk)
        target.flush()
        if target.tell() < old_size:
            target.truncate()
        sync_file(target.fileno())

    def _state(self, here: Trail, there: Trail) -> Literal["untouched", "written", "foreign"]:
        """After a write that stopped anywhere, each byte is the old or the new one."""
        with here.open(self.target) as file, there.open(self.backup) as old, there.open(self.source) as new:
            size = file.status.st_size - self.start
            if size < min(old.status.st_size, new.status.st_size):
                return "foreign"
            is_untouched = size == old.status.st_size
            file.seek(self.start)
            while found := file.read(CHUNK_SIZE):
                versions = old.read(len(found)), new.read(len(found))
                is_untouched &= found == versions[0]
                by_byte = zip_longest(found, *versions)
                if found not in versions and any(byte not in either for byte, *either in by_byte):
                    return "foreign"
        return "untouched" if is_untouched else "written"
