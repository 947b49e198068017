"""Where a change takes place, so that recovery can lock it, and can tell an absent drive from a tidy one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail


class Site(NamedTuple):
    locks: Sequence[Location] = ()
    roots: Sequence[Location] = ()
    mounts: Sequence[Location] = ()

    @classmethod
    def of(
        cls, folders: Iterable[Location], locks: Sequence[Location], sandbox: Sandbox, trail: Trail
    ) -> Site:
        roots, mounts = set(), dict[int, Location]()
        for folder in sorted(set(folders)):
            if root := sandbox.root_of(folder):
                roots.add(root.location)
            if (device := trail.stat(folder).st_dev) not in mounts:
                while len(folder) > 1 and trail.stat(folder.parent).st_dev == device:
                    folder = folder.parent
                mounts[device] = folder
        return cls(locks, sorted(roots), sorted(mounts.values()))

    def absent(self, trail: Trail) -> list[Location]:
        """Return the folders that must be back before the change can be settled."""
        return [root for root in self.roots if not trail.find(root)] + [
            mount for mount in self.mounts if not _is_mounted(trail, mount)
        ]


def _is_mounted(trail: Trail, folder: Location) -> bool:
    status = trail.find(folder)
    return bool(status and (len(folder) == 1 or status.st_dev != trail.stat(folder.parent).st_dev))
