"""Telling, from metadata alone, that a file or folder is as it was when it was indexed."""

from __future__ import annotations

import os
import pickle
import sys
import time
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from filesystem_mcp.sandbox.fingerprints import ABSENT, fingerprints
from filesystem_mcp.sandbox.handles import CAN_SYNC_VOLUME, Folder
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

SETTLING_SECONDS = 2
"""Two changes within one tick of a volume's clock leave the same times, so newer stamps prove nothing."""
UNTRUSTED = 0

_COARSE_NS = 10_000_000
_CACHING_VOLUMES = ("nfs", "cifs", "smb", "fuse", "9p", "virtiofs", "ceph", "afs", "lustre", "vboxsf")
"""Their metadata may be a stale copy of another machine's."""
_MEMORY_VOLUMES = ("tmpfs", "ramfs")
"""Their pages are never clean, so a write through a memory map leaves no trace."""


class Trust(NamedTuple):
    """Which stamps prove anything."""

    changed_before_ns: int
    distrusted_volumes: frozenset[int]

    def covers(self, status: os.stat_result) -> bool:
        return status.st_ctime_ns < self.changed_before_ns and _has_true_times(
            status, self.distrusted_volumes
        )


def establish_trust(folder: Folder) -> Trust | None:
    """For a tree that is about to be indexed. None if its volume's times can't be relied on."""
    trust = Trust(time.time_ns() - SETTLING_SECONDS * 10**9, _distrusted_volumes())
    if not _has_true_times(folder.stat(), trust.distrusted_volumes):
        return None
    if CAN_SYNC_VOLUME:  # a write through a memory map moves ctime only if its page was clean
        folder.sync_volume()
    return trust


def stamp(trail: Trail, location: Location, name: str, trust: Trust) -> int:
    """Take this before reading the entry. A program can put mtime back, but not ctime."""
    try:
        folder = trail.folder(location)
        (taken,), status = fingerprints(folder, [os.fsencode(name)]), folder.stat(name)
    except OSError:
        return UNTRUSTED
    return taken if taken != ABSENT and trust.covers(status) else UNTRUSTED


def _has_true_times(status: os.stat_result, distrusted: frozenset[int]) -> bool:
    """A volume that keeps no ctime, such as FAT, gives a coarse stand-in."""
    return status.st_ctime_ns % _COARSE_NS != 0 and status.st_dev not in distrusted


def _distrusted_volumes() -> frozenset[int]:
    """Return the devices on which a file can change while its times stay. Only Linux tells."""
    devices: set[int] = set()
    if sys.platform == "linux":
        with suppress(OSError):
            for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
                mount, _, volume = line.partition(" - ")
                if volume.startswith(_CACHING_VOLUMES + _MEMORY_VOLUMES):
                    devices.add(os.makedev(*map(int, mount.split()[2].split(":"))))
    return frozenset(devices)


def pack(entries: Sequence[tuple[Location, str, int]]) -> bytes:
    """Return a shard: entries with their stamps, in the form that is quickest to check."""
    by_folder = [
        (location, [os.fsencode(name) for _, name, _ in group])
        for location, group in groupby(entries, itemgetter(0))
    ]
    return pickle.dumps((by_folder, array("q", map(itemgetter(2), entries))))


def changes_in(shard: bytes) -> list[int]:
    """Return the places in the shard of the entries that aren't as they were."""
    by_folder, then = pickle.loads(shard)
    now = array("q")
    with Trail() as trail:
        for location, names in by_folder:
            try:
                now.extend(fingerprints(trail.folder(location), names))
            except OSError:
                now.extend([ABSENT] * len(names))
    return [] if now == then else [offset for offset, taken in enumerate(then) if taken != now[offset]]
