"""One open file, folder or link: its status, its contents, its name and its removal."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.windows import native
from filesystem_mcp.sandbox.windows.native import Handle, Info
from filesystem_mcp.sandbox.windows.reparse import encode, file_type

if sys.platform != "win32":  # a type checker for another system stops here
    raise ImportError(__name__)

_BASIC = struct.Struct("<4qI4x")
_BY_HANDLE = struct.Struct("<28x6I")  # the volume, the size's halves, the links, the file id's halves
_UNIX_EPOCH = 116_444_736_000_000_000  # in Windows' ticks of 100 ns
# Each with POSIX semantics, and even if the file is read-only.
_REPLACE_AT_ONCE, _DELETE_AT_ONCE = 0x1 | 0x2 | 0x40, 0x1 | 0x2 | 0x10
_NAPS = (0.002, 0.01, 0.05, 0.1, 0.2, 0.4, 0.8)


class Basics(NamedTuple):
    """FILE_BASIC_INFORMATION. When it is written, a zero leaves its field as it is."""

    created: int = 0
    accessed: int = 0
    written: int = 0
    changed: int = 0
    attributes: int = 0

    @classmethod
    def of(cls, handle: Handle) -> Basics:
        return cls(*_BASIC.unpack(native.query(handle, Info.BASIC, _BASIC.size)))

    def write_to(self, handle: Handle) -> None:
        native.update(handle, Info.BASIC, _BASIC.pack(*self))


def nanoseconds(ticks: int) -> int:
    return (ticks - _UNIX_EPOCH) * 100 if ticks else 0


def status_of(handle: Handle) -> os.stat_result:
    """Unlike `os.fstat`, call a junction a link, and give the time of the last change as ctime."""
    basics, identity = Basics.of(handle), ctypes.create_string_buffer(_BY_HANDLE.size)
    native.win32(native.kernel32.GetFileInformationByHandle, handle, identity)
    volume, size_high, size_low, links, id_high, id_low = _BY_HANDLE.unpack(identity.raw)
    tag = 0
    if basics.attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT:
        tag = int.from_bytes(native.query(handle, Info.ATTRIBUTE_TAG, 8)[4:], "little")
    kind = file_type(basics.attributes, tag)
    # On a folder the read-only attribute only tells Explorer to look for a custom icon.
    is_read_only = basics.attributes & stat.FILE_ATTRIBUTE_READONLY
    mode = kind | (0o777 if kind != stat.S_IFREG else 0o444 if is_read_only else 0o666)
    times = [nanoseconds(ticks) for ticks in (basics.accessed, basics.written, basics.changed)]
    named: dict[str, float] = {"st_file_attributes": basics.attributes, "st_reparse_tag": tag}
    for field, value in zip(("st_atime", "st_mtime", "st_ctime"), times, strict=True):
        named |= {field: value / 1e9, field + "_ns": value}
    if sys.version_info >= (3, 12):
        born = nanoseconds(basics.created)
        named |= {"st_birthtime": born / 1e9, "st_birthtime_ns": born}
    fields = (mode, id_high << 32 | id_low, volume, links, 0, 0, size_high << 32 | size_low)
    return os.stat_result((*fields, *(value // 10**9 for value in times)), named)


def open_contents(entry: Handle, rights: int) -> Handle:
    """Open an entry again, letting the driver behind its tag (OneDrive's, say) supply the contents."""
    wanted = status_of(entry)
    if stat.S_ISLNK(wanted.st_mode):
        raise os_error(errno.ELOOP)
    if not wanted.st_reparse_tag:
        return native.open_handle(entry, "", rights)
    handle = native.open_handle(entry, "", rights, options=0)
    try:
        if not os.path.samestat(status_of(handle), wanted):  # it has been made a link since
            raise os_error(errno.ELOOP)
    except OSError:
        handle.close()
        raise
    return handle


def link(entry: Handle, folder: Handle, name: str) -> None:
    native.update(entry, Info.LINK, _destination(folder, name, 0))


def rename(entry: Handle, folder: Handle, name: str, *, replace: bool) -> None:
    if replace and _try(entry, Info.RENAME_EX, _destination(folder, name, _REPLACE_AT_ONCE)):
        return
    native.update(entry, Info.RENAME, _destination(folder, name, int(replace)))


def delete(entry: Handle) -> None:
    if _try(entry, Info.DISPOSITION_EX, struct.pack("<I", _DELETE_AT_ONCE)):
        return
    attributes = Basics.of(entry).attributes
    if not attributes & stat.FILE_ATTRIBUTE_READONLY:
        native.update(entry, Info.DISPOSITION, b"\1")
        return
    with native.open_handle(entry, "", native.WRITE_ATTRIBUTES) as writable:
        set_attributes(writable, attributes & ~stat.FILE_ATTRIBUTE_READONLY)
        try:
            native.update(entry, Info.DISPOSITION, b"\1")
        finally:
            with suppress(OSError):  # for the sake of its other names, which share the attribute
                set_attributes(writable, attributes)


def set_attributes(handle: Handle, attributes: int) -> None:
    Basics(attributes=attributes or stat.FILE_ATTRIBUTE_NORMAL).write_to(handle)


def patiently(action: Callable[[], None]) -> None:
    """Retry for a moment: a virus scanner or a search that has an entry open blocks its renaming."""
    for seconds in _NAPS:
        try:
            return action()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY):
                raise
        time.sleep(seconds)
    return action()


def _try(entry: Handle, info: Info, data: bytes) -> bool:
    """Return False if the volume lacks this newer call, which works while others have the file open."""
    try:
        native.update(entry, info, data)
    except OSError as error:
        if error.winerror not in native.UNSUPPORTED:
            raise
        return False
    return True


def _destination(folder: Handle, name: str, flags: int) -> bytes:
    """FILE_RENAME_INFORMATION, which is also the layout for a hard link."""
    data = encode(name)
    return struct.pack("IPI", flags, folder.value, len(data)) + data + bytes(4)
