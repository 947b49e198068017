"""Reparse points: which of them are links, and the buffers that hold a link's target."""

import errno
import ntpath
import stat
import struct

from filesystem_mcp.sandbox.windows.paths import native, plain

JUNCTION = 0xA0000003
SYMLINK = 0xA000000C
MAX_BUFFER = 16 << 10

_NAME_SURROGATE = 0x20000000
_SPECIAL = (0x8000001B, *range(0x80000023, 0x80000027))  # an app's alias, a socket, WSL's FIFOs and devices
_RELATIVE = 1
_HEADER = struct.Struct("<IH2xHHHH")


def encode(name: str) -> bytes:
    return name.encode("utf-16-le", "surrogatepass")


def decode(data: bytes) -> str:
    return data.decode("utf-16-le", "surrogatepass")


def file_type(attributes: int, tag: int) -> int:
    """A tag that stands for another name is a link. Others, such as OneDrive's, mark ordinary entries."""
    if attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT:
        if tag & _NAME_SURROGATE:
            return stat.S_IFLNK
        if tag in _SPECIAL:
            return stat.S_IFSOCK
    return stat.S_IFDIR if attributes & stat.FILE_ATTRIBUTE_DIRECTORY else stat.S_IFREG


def target_in(buffer: bytes) -> str:
    """Return the target that the kernel would follow. The buffer's other name is only for display."""
    if int.from_bytes(buffer[:4], "little") not in (JUNCTION, SYMLINK):
        raise OSError(errno.EINVAL, "Windows can't follow this sort of link")
    tag, _, offset, length, *_ = _HEADER.unpack_from(buffer)
    flags_size = 4 * (tag == SYMLINK)
    target = decode(buffer[_HEADER.size + flags_size + offset :][:length])
    is_relative = flags_size and buffer[_HEADER.size] & _RELATIVE
    if is_relative or target.startswith("\\??\\"):
        return plain(target)
    return "\\\\?\\GLOBALROOT" + target  # a kernel path, such as \Device\Mup\host


def buffer_for(target: str, tag: int) -> bytes:
    shown = plain(target.replace("/", "\\"))
    is_absolute = bool(ntpath.splitdrive(shown)[0])
    followed, display = encode(native(shown) if is_absolute else shown), encode(shown)
    flags = struct.pack("<I", 0 if is_absolute else _RELATIVE) if tag == SYMLINK else b""
    body = flags + followed + b"\0\0" + display + b"\0\0"
    return _HEADER.pack(tag, 8 + len(body), 0, len(followed), len(followed) + 2, len(display)) + body
