"""Telling, from metadata alone, that a file or folder is as it was when it was indexed."""

from __future__ import annotations

import os
import pickle
import sys
import time
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from filesystem_mcp.sandbox.handles import Folder
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

SETTLING_SECONDS = 2
"""Two changes within one tick of a volume's clock leave the same times, so newer stamps prove nothing."""
UNTRUSTED = 0

_FIELDS = attrgetter("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
_COARSE_NS = 10_000_000
_CACHING_VOLUMES = ("nfs", "cifs", "smb", "fuse", "9p", "virtiofs", "ceph", "afs", "lustre", "vboxsf")


class Stamped(NamedTuple):
    """One folder. Its first names are itself and its ignore files; its files follow."""

    location: Location
    names: Sequence[str]
    stamps: array[int]


def stamp(folder: Folder, name: str, distrusted: frozenset[int]) -> int:
    """Take this before reading the entry. A program can put mtime back, but not ctime."""
    try:
        status = folder.stat(name)
    except OSError:
        return UNTRUSTED
    is_settled = status.st_ctime_ns < time.time_ns() - SETTLING_SECONDS * 10**9
    return hash(_FIELDS(status)) if is_settled and has_true_times(status, distrusted) else UNTRUSTED


def has_true_times(status: os.stat_result, distrusted: frozenset[int]) -> bool:
    """A volume that keeps no ctime, such as FAT, gives a coarse stand-in."""
    return status.st_ctime_ns % _COARSE_NS != 0 and status.st_dev not in distrusted


def distrusted_volumes() -> frozenset[int]:
    """Return the devices whose metadata may be a stale copy of another machine's. Only Linux tells."""
    devices: set[int] = set()
    if sys.platform == "linux":
        with suppress(OSError):
            for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
                mount, _, volume = line.partition(" - ")
                if volume.startswith(_CACHING_VOLUMES):
                    devices.add(os.makedev(*map(int, mount.split()[2].split(":"))))
    return frozenset(devices)


def changes_in(shard: bytes) -> list[tuple[int, list[int]]]:
    """Check pickled folders. Return the position of each that differs, with those of its changed names."""
    changes = []
    with Trail() as trail:
        for index, (location, names, stamps) in enumerate(pickle.loads(shard)):
            try:
                folder = trail.folder(location)
            except OSError:
                changes.append((index, list(range(len(names)))))
                continue
            if (found := _stamps_now(folder, names)) != stamps:
                changes.append((index, [i for i, then in enumerate(stamps) if then != found[i]]))
    return changes


def _stamps_now(folder: Folder, names: Sequence[str]) -> array[int]:
    try:
        return array("q", map(hash, map(_FIELDS, map(folder.stat, names))))
    except OSError:
        return array("q", _one_by_one(folder, names))


def _one_by_one(folder: Folder, names: Sequence[str]) -> Iterator[int]:
    for name in names:
        try:
            yield hash(_FIELDS(folder.stat(name)))
        except OSError:
            yield -1  # which no hash is
