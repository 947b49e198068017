"""Numbers that change whenever an entry does, for many entries at once. They hold on one machine only."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat

from filesystem_mcp.sandbox.handles import Folder
from filesystem_mcp.sandbox.trail import stamp_of

ABSENT = -1
"""For an entry that can't be looked at. No hash has this value."""

_STATX = struct.Struct("32x QQ 48x qI4x qI4x 8x Q 112x")
"""Of a `struct statx`: the inode, the size, ctime, mtime and the device."""
_NO_FOLLOW_OR_MOUNT, _BASIC_FIELDS = 0x900, 0x7FF


def fingerprints(folder: Folder, names: Sequence[bytes]) -> Iterable[int]:
    if sys.platform == "linux" and (statx := _statx()):
        import ctypes

        answers = ctypes.create_string_buffer(_STATX.size * len(names))
        places = map(ctypes.byref, repeat(answers), range(0, len(answers), _STATX.size))
        flags, fields = repeat(_NO_FOLLOW_OR_MOUNT), repeat(_BASIC_FIELDS)
        if not any(map(statx, repeat(folder.fileno()), names, flags, fields, places)):
            return map(hash, _STATX.iter_unpack(answers))
        if len(names) == 1:
            return [ABSENT]
        return [found for name in names for found in fingerprints(folder, [name])]
    return [_by_stat(folder, name) for name in names]


@cache
def _statx() -> Callable[..., int] | None:
    """A third quicker than `os.stat`, which builds twenty objects for each answer."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)


def _by_stat(folder: Folder, name: bytes) -> int:
    try:
        return hash(stamp_of(folder.stat(os.fsdecode(name))))
    except OSError:
        return ABSENT
