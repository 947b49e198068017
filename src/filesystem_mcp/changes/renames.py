"""The usual way in which a transaction shows its work, and how that is taken back."""

from __future__ import annotations

import errno
import logging
from dataclasses import dataclass

from filesystem_mcp.changes.digests import digest_at
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)

_NO_HARD_LINKS = (errno.EPERM, errno.EINVAL, errno.EMLINK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


@dataclass(frozen=True, slots=True)
class Rename:
    source: Location
    target: Location
    inode: int
    """Of what is renamed. It tells whether the rename was made, so progress needn't be recorded."""
    digest: str | None = None
    """Set if the source is staged content, which is only taken back while nobody has changed it."""
    backup: Location | None = None
    """Where the file that is at the target goes. Without one, the target must be free."""
    aside: bool = False
    """Whether the target is a temporary name for something of the user's."""

    def apply(self, here: Trail, there: Trail) -> None:
        if self.backup:
            try:
                # Through a second name, so that the file is never missing, even for an instant.
                here.folder(self.target.parent).hard_link(
                    self.target.name, there.folder(self.backup.parent), self.backup.name
                )
            except OSError as error:
                if error.errno not in _NO_HARD_LINKS:
                    raise
                _rename(here, self.target, there, self.backup)
        _rename(here, self.source, there, self.target, replace=bool(self.backup))

    def has_landed(self, trail: Trail) -> bool:
        status = trail.find(self.target)
        return bool(status and status.st_ino == self.inode)

    def revert(self, here: Trail, there: Trail) -> None:
        """Take it back if it was made, unless that overwrites someone's later work. Safe to repeat."""
        backup = self.backup if self.backup and here.find(self.backup) else None
        if not self.has_landed(here):
            if backup and here.find(self.source) and not here.find(self.target):  # between the two renames
                _rename(here, backup, there, self.target)
        elif self.digest and self.digest != digest_at(here, self.target, Job()):
            log.warning("%r has changed since, so it is not rolled back", self.target.path)
        elif backup:
            _rename(here, backup, there, self.target, replace=True)
        elif not self.backup and here.find(self.source.parent) and not here.find(self.source):
            _rename(here, self.target, there, self.source)


def _rename(here: Trail, source: Location, there: Trail, target: Location, *, replace: bool = False) -> None:
    """This leaves both trails above the renamed entry, so neither holds a handle that moved."""
    folder = here.folder(source.parent)
    (folder.replace if replace else folder.rename)(source.name, there.folder(target.parent), target.name)
