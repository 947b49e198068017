"""Locks that other processes see, and that go when their holder dies."""

from __future__ import annotations

import ctypes
import hashlib
import sys
from ctypes import byref, c_void_p, wintypes
from functools import cache

from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.windows import native, paths
from filesystem_mcp.sandbox.windows.native import Handle, kernel32
from filesystem_mcp.sandbox.windows.reparse import encode

if sys.platform != "win32":  # a type checker for another system stops here
    raise ImportError(__name__)

_NOT_FOUND, _LOCK_VIOLATION, _ALREADY_EXISTS = 2, 33, 183
_FAIL_AT_ONCE, _EXCLUSIVE = 0x1, 0x2
_BEYOND_ANY_CONTENT = 1 << 62  # a locked byte can't be read by others
_EVERYONE_MAY_OPEN = "D:(A;;0x100000;;;WD)S:(ML;;NW;;;LW)"

kernel32.CreateEventExW.restype = kernel32.OpenEventW.restype = Handle


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", wintypes.DWORD), ("descriptor", c_void_p), ("is_inherited", wintypes.BOOL))


class _Overlapped(ctypes.Structure):
    _fields_ = (("outcome", ctypes.c_size_t * 2), ("offset", ctypes.c_uint64), ("event", c_void_p))


def try_lock_path(path: str, *, exclusive: bool) -> Handle | None:
    """Return the handle that holds the lock, or None if another is in the way.

    A folder can't be locked, but a named event exists for exactly as long as someone has it open. Each
    side makes its own event first and then looks for the other's, so they never both go ahead.
    """
    stem = "Global\\filesystem-mcp-" + hashlib.sha256(encode(fold(path))).hexdigest()
    own, opposite = ("-exclusive", "-shared") if exclusive else ("-shared", "-exclusive")
    lock: Handle = kernel32.CreateEventExW(byref(_open_to_all()), stem + own, 0, native.SYNCHRONIZE)
    outcome = ctypes.get_last_error()
    if not lock:
        raise native.windows_error(outcome)
    if (exclusive and outcome == _ALREADY_EXISTS) or _exists(stem + opposite):
        lock.close()
        return None
    return lock


def _exists(event: str) -> bool:
    with kernel32.OpenEventW(native.SYNCHRONIZE, False, event) as handle:
        return bool(handle) or ctypes.get_last_error() != _NOT_FOUND


@cache
def _open_to_all() -> _SecurityAttributes:
    """So that servers of other users, and elevated ones, take part."""
    parse = ctypes.WinDLL(
        "advapi32", use_last_error=True
    ).ConvertStringSecurityDescriptorToSecurityDescriptorW
    descriptor = c_void_p()
    native.win32(parse, _EVERYONE_MAY_OPEN, 1, byref(descriptor), None)
    return _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor)


def open_claimable(path: str, *, create: bool) -> int:
    """Open a file of the server's own, such that it can be locked and then removed while open."""
    options = native.OPEN_REPARSE_POINT | native.NOT_FOLDER
    disposition = native.OPEN_OR_CREATE if create else native.OPEN
    file = native.open_handle(None, paths.native(path), native.READ | native.WRITE, options, disposition)
    return file.into_descriptor()


def try_lock_byte(fd: int, offset: int, *, exclusive: bool) -> bool:
    """Lock one byte of a file until `fd` is closed. Unlike a folder's lock, SMB shows this to other hosts."""
    flags, region = _FAIL_AT_ONCE | (_EXCLUSIVE * exclusive), _Overlapped(offset=offset)
    try:
        native.win32(kernel32.LockFileEx, Handle.of(fd), flags, 0, 1, 0, byref(region))
    except OSError as error:
        if error.winerror != _LOCK_VIOLATION:
            raise
        return False
    return True


def try_lock_file(fd: int) -> bool:
    """Lock a file of the server's own until it is closed. False if another holds it."""
    return try_lock_byte(fd, _BEYOND_ANY_CONTENT, exclusive=True)
