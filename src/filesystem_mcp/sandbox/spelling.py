"""The ways in which a caller may write a path."""

import os
import re
from urllib.parse import unquote, urlsplit

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.names import unescape

MAX_DEPTH = 1000
_MAX_LENGTH = MAX_DEPTH * 256

_WINDOWS_FORM = re.compile(r"(?i:[a-z]:|file:/+[a-z](?::|%3a))[\\/]|\\\\")
_SPECIAL_START = re.compile(rf"~(/|$)|{_WINDOWS_FORM.pattern}|(?i:file:/)|\s*$")
_DRIVE_AFTER_SLASH = re.compile(r"^/(?=[A-Za-z]:)")


def parse(text: str) -> str:
    """Return the normalised path, absolute or relative, that `text` stands for. `..` is read lexically."""
    if not text.strip():
        raise Failure(Code.INVALID_INPUT, "The path is blank.")
    if len(text) > _MAX_LENGTH:
        raise Failure(Code.INVALID_INPUT, "The path is too long.", path=text[:80] + "…")
    if text[:6].lower() == "file:/":
        path = path_of_uri(text)
    elif text == "~" or text.startswith(("~/", "~" + os.sep)):
        path = os.path.expanduser("~") + unescape(text[1:])
    else:
        path = unescape(text)
    _check_form(text, path)
    return os.path.normpath(_as_listed(path))


def _as_listed(path: str) -> str:
    r"""Join escaped units that make up one character: the OS takes `\xC3\xA9` for é, so the policy must."""
    try:
        if os.name == "nt":
            return path.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
        return os.fsdecode(os.fsencode(path))
    except UnicodeEncodeError:
        raise Failure(Code.INVALID_INPUT, "The path holds a character that no file name can.") from None


def _check_form(text: str, path: str) -> None:
    if "\0" in path:
        raise Failure(Code.INVALID_INPUT, "A path can't hold a NUL character.")
    if os.name != "nt" and _WINDOWS_FORM.match(text):
        raise Failure(
            Code.INVALID_INPUT,
            "This is a Windows path, and the server isn't running on Windows.",
            "Call list_roots to see the folders under the names they have here.",
        )
    drive, rest = os.path.splitdrive(path)
    if os.name == "nt" and len(drive) <= 2 and bool(drive) != rest.startswith(("/", "\\")):
        raise Failure(Code.INVALID_INPUT, "A full path starts with both a drive and a slash, as C:\\ does.")


def path_of_uri(uri: str) -> str:
    try:
        parts = urlsplit(uri, allow_fragments=False)
    except ValueError:
        raise Failure(Code.INVALID_INPUT, "This is not a valid file URI.") from None
    path = unquote(parts.path + (f"?{parts.query}" if parts.query else ""), errors="surrogateescape")
    is_local = parts.netloc.lower() in ("", "localhost")
    if os.name == "nt":
        return _DRIVE_AFTER_SLASH.sub("", path) if is_local else f"//{parts.netloc}{path}"
    if not is_local:
        raise Failure(
            Code.INVALID_INPUT, "The URI names another machine.", "A local one starts with file:///."
        )
    return path


def unambiguous(relative: str) -> str:
    """Return a relative path in a form that `parse` won't take for a home folder, a drive or a URI."""
    return "./" + relative if _SPECIAL_START.match(relative) else relative


def names_folder(text: str) -> bool:
    """Whether the path is written with a closing slash."""
    return text.endswith(("/", os.sep))
