"""The one kind of visible step that a transaction takes, and how each is taken back."""

from __future__ import annotations

import errno
import logging
from dataclasses import dataclass

from filesystem_mcp.changes.trees import digest, tree_at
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
    sets_aside: bool = False
    """Whether the target is a temporary name for something of the user's."""


class Renamer:
    """Each rename leaves both trails above the renamed entry, so neither holds a handle that moved."""

    def __init__(self, here: Trail, there: Trail) -> None:
        self._here, self._there = here, there

    def apply(self, step: Rename) -> None:
        if step.backup is None:
            self._rename(step.source, step.target)
            return
        try:
            # Through a second name, so that the file is never missing, even for an instant.
            self._here.folder(step.target.parent).hard_link(
                step.target.name, self._there.folder(step.backup.parent), step.backup.name
            )
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            self._rename(step.target, step.backup)
        self._rename(step.source, step.target, replace=True)

    def revert(self, step: Rename) -> None:
        """Take a step back if it was made and overwrites nobody's later work. Safe to repeat."""
        find = self._here.find
        landed = find(step.target)
        if landed is None:
            if step.backup and find(step.backup) and find(step.source):  # stopped between the two renames
                self._rename(step.backup, step.target)
        elif landed.st_ino != step.inode:
            return
        elif step.digest and step.digest != digest(
            self._here, tree_at(self._here, step.target, Job()), Job()
        ):
            log.warning("%r has changed since, so it is not rolled back", step.target.path)
        elif step.backup:
            if find(step.backup):
                self._rename(step.backup, step.target, replace=True)
        elif find(step.source.parent) and not find(step.source):
            self._rename(step.target, step.source)

    def _rename(self, source: Location, target: Location, *, replace: bool = False) -> None:
        folder = self._here.folder(source.parent)
        (folder.replace if replace else folder.rename)(
            source.name, self._there.folder(target.parent), target.name
        )
