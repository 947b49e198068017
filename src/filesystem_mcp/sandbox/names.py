"""File names as text: how they are printed, read back and compared."""

import os
import re
import unicodedata

# On Windows a backslash separates names, and no name can hold a bar.
_LEAD = "|" if os.name == "nt" else "\\"
_CODE = r"x(?:[0189A-Fa-f][0-9A-Fa-f]|7[Ff]|5[Cc])|u(?:00[89][0-9A-F]|202[89]|D[89A-F][0-9A-F]{2})"
_ESCAPE = re.compile(f"{re.escape(_LEAD)}({_CODE})")
_UNPRINTABLE = re.compile(f"[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]|{re.escape(_LEAD)}(?={_CODE})")
_BYTE_BASE = 0xDC00  # Python keeps a byte that isn't UTF-8 as this plus its value
_SPACES = re.compile("[\xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_SHORT_NAME = re.compile(r"[^.]{0,6}~[^.]{1,7}(?:\.[^.]{0,3})?")
_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def escape(name: str) -> str:
    """Return `name` on one line and in valid Unicode, in a form that `unescape` reverses."""
    if name.isprintable() and _LEAD not in name:
        return name
    return _UNPRINTABLE.sub(_escape_character, name)


def _escape_character(match: re.Match[str]) -> str:
    point = ord(match[0])
    if point < 0x80 or 0x80 <= point - _BYTE_BASE <= 0xFF:
        return f"{_LEAD}x{point & 0xFF:02X}"
    return f"{_LEAD}u{point:04X}"


def unescape(text: str) -> str:
    return _ESCAPE.sub(_unescape_character, text) if _LEAD in text else text


def _unescape_character(match: re.Match[str]) -> str:
    point = int(match[1][1:], 16)
    return chr(_BYTE_BASE + point if match[1][0] == "x" and point >= 0x80 else point)


def may_have_look_alike(name: str) -> bool:
    return " " in name or not (name.isascii() and name.isprintable()) or _LEAD in name


def may_be_short_name(name: str) -> bool:
    """Whether `name` has the form of the DOS alias that some volumes keep for a longer name."""
    return "~" in name and bool(_SHORT_NAME.fullmatch(name))


def plain_spaces(name: str) -> str:
    return name if name.isascii() else _SPACES.sub(" ", name)


def plain_form(name: str) -> str:
    return plain_spaces(unicodedata.normalize("NFC", name))


def appearance(name: str) -> str:
    """Return a key that is equal for names that a reader can't tell apart."""
    return plain_form(unescape(name))


def fold(path: str) -> str:
    """Return a key that is equal for all spellings that some volume takes for one name."""
    if path.isascii():
        return path.lower()
    # Through upper case, as NTFS compares: "ı" is then the same letter as "i".
    decomposed = unicodedata.normalize("NFD", _IGNORED_BY_HFS.sub("", path))
    return unicodedata.normalize("NFC", decomposed.upper().casefold())
