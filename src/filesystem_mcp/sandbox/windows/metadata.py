"""What a file keeps when it is rewritten: its ACL, owner, attributes, creation time and other streams."""

from __future__ import annotations

import ctypes
import errno
import shutil
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress

from filesystem_mcp.sandbox.windows import native
from filesystem_mcp.sandbox.windows.entries import Basics, set_attributes
from filesystem_mcp.sandbox.windows.native import Handle, Info
from filesystem_mcp.sandbox.windows.reparse import decode

if sys.platform != "win32":  # a type checker for another system stops here
    raise ImportError(__name__)

_KEPT = (
    stat.FILE_ATTRIBUTE_READONLY
    | stat.FILE_ATTRIBUTE_HIDDEN
    | stat.FILE_ATTRIBUTE_SYSTEM
    | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
)
_OWNER, _GROUP, _DACL = 0x1, 0x2, 0x4
_ASK_TO_MARK_INHERITED, _INHERITED, _PROTECTED = 0x100, 0x400, 0x1000
_CONTROL = struct.Struct("<H")  # at offset 2 of a security descriptor
_STREAM_ENTRY = struct.Struct("<II16x")  # next entry, name's length
_MAX_ANSWER = 1 << 16


def set_mode(fd: int, mode: int) -> None:
    """Of a mode, Windows has only the write bit."""
    handle = Handle.of(fd)
    others = Basics.of(handle).attributes & ~stat.FILE_ATTRIBUTE_READONLY
    set_attributes(handle, others | (0 if mode & 0o200 else stat.FILE_ATTRIBUTE_READONLY))


def copy_metadata(source: int, target: int, *, owner: bool, times: bool) -> bool:
    """False if the target would be open to other people than the source is."""
    _copy_streams(Handle.of(source), Handle.of(target))
    return copy_between(Handle.of(source), Handle.of(target), owner=owner, times=times)


def copy_between(source: Handle, target: Handle, *, owner: bool, times: bool) -> bool:
    """With `owner` the target is the source's next version. Without, it is a copy with a life of its own."""
    wanted, actual = Basics.of(source), Basics.of(target)
    attributes = (actual.attributes & ~_KEPT | wanted.attributes & _KEPT) or stat.FILE_ATTRIBUTE_NORMAL
    accessed, written = (wanted.accessed, wanted.written) if times else (0, 0)
    is_as_private = _copy_security(source, target, owner=owner)
    Basics(wanted.created * owner, accessed, written, attributes=attributes).write_to(target)
    return is_as_private and not wanted.attributes & ~actual.attributes & stat.FILE_ATTRIBUTE_ENCRYPTED


def _copy_security(source: Handle, target: Handle, *, owner: bool) -> bool:
    try:
        acl = _security(source, _DACL)
        # A copy inherits from its new folder, as in Explorer, unless the original was cut off from its own.
        if (owner or _CONTROL.unpack_from(acl, 2)[0] & _PROTECTED) and acl != _security(target, _DACL):
            _set_security(target, _DACL, acl, native.WRITE_DAC)
    except OSError as error:
        return error.winerror in native.UNSUPPORTED  # FAT has no ACLs
    # Only an administrator can give a file away. It is the ACL that says who has access.
    with suppress(OSError):
        if owner and (owners := _security(source, _OWNER | _GROUP)) != _security(target, _OWNER | _GROUP):
            _set_security(target, _OWNER | _GROUP, owners, native.WRITE_OWNER)
    return True


def _security(handle: Handle, parts: int) -> bytes:
    answer, size = ctypes.create_string_buffer(_MAX_ANSWER), ctypes.c_ulong()
    native.check(native.ntdll.NtQuerySecurityObject(handle, parts, answer, len(answer), ctypes.byref(size)))
    return ctypes.string_at(answer, size.value)


def _set_security(handle: Handle, parts: int, descriptor: bytes, right: int) -> None:
    buffer = ctypes.create_string_buffer(descriptor)
    if (control := _CONTROL.unpack_from(descriptor, 2)[0]) & _INHERITED:  # or the mark is dropped
        _CONTROL.pack_into(buffer, 2, control | _ASK_TO_MARK_INHERITED)
    with native.open_handle(handle, "", right) as entitled:
        native.check(native.ntdll.NtSetSecurityObject(entitled, parts, buffer))


def _copy_streams(source: Handle, target: Handle) -> None:
    """Such as Zone.Identifier, the mark that makes Windows wary of a download."""
    for name in _stream_names(source):
        try:
            stream = native.open_handle(target, name, native.WRITE, disposition=native.OPEN_OR_CREATE)
        except OSError as error:
            if error.errno not in (errno.ENAMETOOLONG, errno.EINVAL, errno.ENOENT):
                raise
            return  # the target's volume has no streams
        with (
            open(stream.into_descriptor(), "wb") as copy,
            open(native.open_handle(source, name, native.READ).into_descriptor(), "rb") as original,
        ):
            shutil.copyfileobj(original, copy)


def _stream_names(handle: Handle) -> Iterator[str]:
    try:
        data = native.query(handle, Info.STREAMS, _MAX_ANSWER)
    except OSError as error:
        if error.winerror not in native.UNSUPPORTED:
            raise
        return
    while data:
        step, length = _STREAM_ENTRY.unpack_from(data)
        if (name := decode(data[_STREAM_ENTRY.size :][:length])) != "::$DATA":
            yield name
        data = data[step:] if step else b""
