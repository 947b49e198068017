"""The NT calls that the back end makes. Each raises `OSError`, as those of `os` do."""

from __future__ import annotations

import ctypes
import errno
import msvcrt
import os
import struct
import sys
from collections.abc import Iterator
from ctypes import byref, c_void_p, sizeof, wintypes
from enum import IntEnum
from typing import Any, Self

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.windows.reparse import MAX_BUFFER, decode, encode

if sys.platform != "win32":  # a type checker for another system stops here
    raise ImportError(__name__)

ntdll = ctypes.WinDLL("ntdll")
kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)

# Rights
READ_DATA, WRITE_DATA, READ_ATTRIBUTES, WRITE_ATTRIBUTES = 0x1, 0x2, 0x80, 0x100
DELETE, READ_CONTROL, WRITE_DAC, WRITE_OWNER, SYNCHRONIZE = 0x10000, 0x20000, 0x40000, 0x80000, 0x100000
READ, WRITE = 0x120089, 0x120116
# Sharing
SHARE_DELETE, SHARE_ALL = 0x4, 0x7
# Dispositions
OPEN, CREATE, OPEN_OR_CREATE = 1, 2, 3
# Options
FOLDER, NOT_FOLDER, OPEN_REPARSE_POINT = 0x1, 0x40, 0x200000

UNSUPPORTED = (1, 50, 87, 120, 124)
"""The `winerror`s with which a volume, or an older Windows, says that it lacks a feature."""

_SYNCHRONOUS = 0x20
_IGNORE_CASE, _DONT_REPARSE = 0x40, 0x1000
_GET_REPARSE_POINT, _SET_REPARSE_POINT = 0x900A8, 0x900A4
_NO_MORE_FILES, _NO_SUCH_FILE = 0x80000006, 0xC000000F
_ERRNO_OF_STATUS = {
    0xC0000033: errno.ENAMETOOLONG,  # OBJECT_NAME_INVALID, for a name whose characters were checked
    0xC0000056: errno.ENOENT,  # DELETE_PENDING
    0xC00000A2: errno.EROFS,  # MEDIA_WRITE_PROTECTED
    0xC0000061: errno.EPERM,  # PRIVILEGE_NOT_HELD
    0xC00000BA: errno.EISDIR,  # FILE_IS_A_DIRECTORY
    0xC0000265: errno.EMLINK,  # TOO_MANY_LINKS
    0xC000050B: errno.ELOOP,  # REPARSE_POINT_ENCOUNTERED
}
_SHARING_VIOLATION = 0xC0000043
_DIRECTORY_ENTRY = struct.Struct("<I52xIII")  # next entry, attributes, name's length, reparse tag


class Info(IntEnum):
    """FILE_INFORMATION_CLASS."""

    FULL_DIRECTORY = 2
    BASIC = 4
    RENAME = 10
    LINK = 11
    DISPOSITION = 13
    STREAMS = 22
    ATTRIBUTE_TAG = 35
    DISPOSITION_EX = 64
    RENAME_EX = 65


class _String(ctypes.Structure):
    _fields_ = (("length", wintypes.USHORT), ("capacity", wintypes.USHORT), ("text", ctypes.c_char_p))

    @classmethod
    def of(cls, text: str) -> _String:
        data = encode(text)
        if len(data) > 0xFFFF:
            raise os_error(errno.ENAMETOOLONG)
        return cls(len(data), len(data), data)


class _ObjectAttributes(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.ULONG),
        ("parent", c_void_p),
        ("name", ctypes.POINTER(_String)),
        ("flags", wintypes.ULONG),
        ("security", c_void_p * 2),
    )


_IoStatus = ctypes.c_size_t * 2
"""The status, and how many bytes were transferred."""


class Handle(c_void_p):
    """An open handle. One that `of` makes still belongs to its descriptor, and mustn't be closed."""

    @classmethod
    def of(cls, fd: int) -> Handle:
        return cls(msvcrt.get_osfhandle(fd))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.value:
            ntdll.NtClose(self)
            self.value = None

    def into_descriptor(self) -> int:
        """Hand the handle over to a file descriptor, which is binary."""
        fd = msvcrt.open_osfhandle(self.value or 0, os.O_NOINHERIT)
        self.value = None
        return fd


def check(status: int) -> None:
    if status >= 0:
        return
    if (unsigned := status & 0xFFFFFFFF) == _SHARING_VIOLATION:
        raise OSError(errno.EBUSY, "Another program has this open. Ask the user to close it, then retry")
    if code := _ERRNO_OF_STATUS.get(unsigned):
        raise os_error(code)
    raise windows_error(ntdll.RtlNtStatusToDosError(status))


def windows_error(code: int) -> OSError:
    return ctypes.WinError(code, ctypes.FormatError(code).rstrip(". \r\n"))


def win32(function: Any, *arguments: object) -> None:
    """Call a Win32 function that returns whether it succeeded."""
    if not function(*arguments):
        raise windows_error(ctypes.get_last_error())


def open_handle(
    parent: Handle | None,
    name: str,
    rights: int,
    options: int = OPEN_REPARSE_POINT,
    disposition: int = OPEN,
    sharing: int = SHARE_ALL,
) -> Handle:
    """Open `name` beneath `parent`, `parent` itself if the name is empty, or with no parent a kernel path."""
    flags = _IGNORE_CASE | (_DONT_REPARSE if parent and options & OPEN_REPARSE_POINT else 0)
    target = _ObjectAttributes(sizeof(_ObjectAttributes), parent, ctypes.pointer(_String.of(name)), flags)
    if rights != READ_ATTRIBUTES:  # that alone is granted wherever the parent can be listed
        rights, options = rights | READ_ATTRIBUTES | SYNCHRONIZE, options | _SYNCHRONOUS
    handle = Handle()
    how = (None, 0, sharing, disposition, options, None, 0)
    check(ntdll.NtCreateFile(byref(handle), rights, byref(target), _IoStatus(), *how))
    return handle


def query(handle: Handle, info: Info, size: int) -> bytes:
    answer, outcome = ctypes.create_string_buffer(size), _IoStatus()
    check(ntdll.NtQueryInformationFile(handle, outcome, answer, size, info))
    return answer.raw[: outcome[1]]


def update(handle: Handle, info: Info, data: bytes) -> None:
    aligned = ctypes.create_string_buffer(data)
    check(ntdll.NtSetInformationFile(handle, _IoStatus(), aligned, len(data), info))


def flush(handle: Handle) -> None:
    check(ntdll.NtFlushBuffersFile(handle, _IoStatus()))


def entries(folder: Handle, only: str | None = None) -> Iterator[tuple[str, int, int]]:
    """Yield each entry's name, attributes and reparse tag. `only` may be in any case, or a short name."""
    buffer, outcome = ctypes.create_string_buffer(1024 if only else 1 << 16), _IoStatus()
    how = (outcome, buffer, len(buffer), Info.FULL_DIRECTORY, bool(only), only and byref(_String.of(only)), 0)
    while True:
        status = ntdll.NtQueryDirectoryFile(folder, None, None, None, *how)
        if status & 0xFFFFFFFF in (_NO_MORE_FILES, _NO_SUCH_FILE):
            return
        check(status)
        data, offset, step = ctypes.string_at(buffer, outcome[1]), 0, 1
        while step:
            step, attributes, length, tag = _DIRECTORY_ENTRY.unpack_from(data, offset)
            start = offset + _DIRECTORY_ENTRY.size
            if (name := decode(data[start : start + length])) not in (".", ".."):
                yield name, attributes, tag
            offset += step


def read_reparse_point(handle: Handle) -> bytes:
    answer = ctypes.create_string_buffer(MAX_BUFFER)
    how = (_GET_REPARSE_POINT, None, 0, answer, MAX_BUFFER)
    check(ntdll.NtFsControlFile(handle, None, None, None, _IoStatus(), *how))
    return answer.raw


def write_reparse_point(handle: Handle, buffer: bytes) -> None:
    how = (_SET_REPARSE_POINT, buffer, len(buffer), None, 0)
    check(ntdll.NtFsControlFile(handle, None, None, None, _IoStatus(), *how))
