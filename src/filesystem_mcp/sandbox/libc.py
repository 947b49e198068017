"""The calls of Linux and macOS that `os` lacks."""

from __future__ import annotations

import errno
import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from filesystem_mcp.errors import os_error


def rename_exclusively(old_folder: int, old: str, new_folder: int, new: str) -> None:
    function, no_replace = ("renameatx_np", 4) if sys.platform == "darwin" else ("renameat2", 1)
    _function(function)(old_folder, os.fsencode(old), new_folder, os.fsencode(new), no_replace)


def sync_volume(fd: int) -> None:
    if sys.platform == "darwin":
        full_sync_and_wait = 0b11
        _function("fsync_volume_np")(fd, full_sync_and_wait)
    else:
        _function("syncfs")(fd)


def copy_mac_attributes(source: int, target: int) -> None:
    acl_and_attributes = 0b101
    _function("fcopyfile")(source, target, None, acl_and_attributes)


def linux_birth_time(folder: int, name: str) -> float | None:
    import ctypes

    no_follow, birth, birth_offset = 0x100, 0x800, 80
    answer = ctypes.create_string_buffer(256)
    with suppress(OSError):
        _function("statx")(folder, os.fsencode(name), no_follow, birth, answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, birth_offset)
    return seconds + nanoseconds / 1e9 if struct.unpack_from("I", answer)[0] & birth else None


@cache
def _function(name: str) -> Callable[..., None]:
    """Return a C function that raises `OSError`, as those of `os` do."""
    import ctypes

    function = getattr(ctypes.CDLL(None, use_errno=True), name, None)

    def call(*arguments: object) -> None:
        # Most return -1 and set errno. A few return the code itself.
        if result := function(*arguments) if function else errno.ENOSYS:
            code = result if result > 0 else ctypes.get_errno()
            raise os_error(code)

    return call
