"""How Windows spells paths, and which names it takes for something other than a file."""

import errno
import re

from filesystem_mcp.errors import Code, Failure

_PREFIX = re.compile(r"\\[\\?]\?\\(?:(?P<share>UNC\\)|(?P<drive>(?=[A-Z]:))|)", re.IGNORECASE)
_LOCAL_ANCHOR = re.compile(r"(?:[A-Z]:|\\\\\?\\Volume\{[0-9A-F-]{36}\})\\", re.IGNORECASE)
_PROBLEMS = (
    (re.compile(":"), "A colon in a name means an alternate data stream, and those are never opened."),
    (re.compile(r'[<>"|?*\0-\x1f]'), "On Windows a name can't hold < > \" | ? * or a control character."),
    (re.compile(r"[. ]\Z"), "On Windows a name can't end in a dot or a space."),
    (
        re.compile(r"\A(?:CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(?:COM|LPT)[1-9¹²³]) *(?:\.|\Z)", re.IGNORECASE),
        "On Windows this name means a device, not a file.",
    ),
)


def plain(path: str) -> str:
    r"""Return a path as people write it: without `\\?\` or `\??\`, and with its drive in capitals."""
    if prefix := _PREFIX.match(path):
        lead = "\\\\" if prefix["share"] else "\\\\?\\" if prefix["drive"] is None else ""
        path = lead + path[prefix.end() :]
    return path[0].upper() + path[1:] if path[1:2] == ":" and path[0].isascii() else path


def native(absolute: str) -> str:
    """Return the kernel's name for a plain path."""
    if absolute.startswith("\\\\?\\"):
        return "\\??\\" + absolute[4:]
    return "\\??\\UNC" + absolute[1:] if absolute.startswith("\\\\") else "\\??\\" + absolute


def is_local_anchor(anchor: str) -> bool:
    """Whether this is a drive or a volume, rather than a share or a device."""
    return bool(_LOCAL_ANCHOR.fullmatch(anchor))


def check_name(name: str) -> None:
    for pattern, message in _PROBLEMS:
        if pattern.search(name):
            raise Failure(Code.INVALID_INPUT, message, errno=errno.ENOENT)  # no entry can have this name
