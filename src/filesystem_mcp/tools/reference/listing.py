"""Listing one folder, with or without sizes."""

from __future__ import annotations

import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from filesystem_mcp.sandbox.handles import Listing
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.trail import Kind, kind_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, check_size, locate, text_reply
from filesystem_mcp.tools.reference.failures import operation

_MARKERS: dict[Kind, str] = {"directory": "[DIR]", "file": "[FILE]", "symlink": "[LINK]", "other": "[FILE]"}
_UNITS = ("KB", "MB", "GB", "TB")
# The order of the Unicode collation's default table, in which all of these precede digits and letters.
_PUNCTUATION = " _-–—,;:!?.'‘’\"“”()[]{}@*/\\&#%`^+<=>|~$"
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_AS_BASE_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0338"})


class SizesArguments(OnePath):
    sort_by: Literal["name", "size"] = "name"


def kinds_in(call: Call, folder: Location, listing: Listing) -> dict[str, Kind]:
    kinds: dict[str, Kind] = dict.fromkeys(listing.folders, "directory")
    kinds.update(dict.fromkeys(listing.files, "file"))
    for name in listing.others:
        kinds[name] = "other"
        with suppress(OSError):  # even if it is a folder by now, it wasn't listed as one
            if kind_of(call.trail.stat(folder.join(name))) == "symlink":
                kinds[name] = "symlink"
    return kinds


def list_directory(call: Call, arguments: OnePath) -> Reply:
    entries = _entries(call, locate(call, arguments.path))
    return _reply(call, [f"{_MARKERS[kind]} {escape(name)}" for name, kind in entries.items()])


def list_directory_with_sizes(call: Call, arguments: SizesArguments) -> Reply:
    location = locate(call, arguments.path)
    entries, sizes = _entries(call, location), dict[str, int]()
    folder = call.trail.folder(location)
    with operation("scandir", location):
        for name in entries:
            call.job.check()
            with suppress(FileNotFoundError):  # it has gone meanwhile
                sizes[name] = folder.stat(name).st_size
    by_size = arguments.sort_by == "size"
    names = sorted(sizes, key=sizes.__getitem__, reverse=True) if by_size else sorted(sizes, key=_collated)
    files = [sizes[name] for name in names if entries[name] == "file"]
    folders = sum(entries[name] == "directory" for name in names)
    rows = [_row(name, entries[name], sizes[name]) for name in names]
    totals = f"Total: {len(names) - folders} files, {folders} directories"
    return _reply(call, [*rows, "", totals, f"Combined size: {_size_text(sum(files))}"])


def _entries(call: Call, location: Location) -> dict[str, Kind]:
    with operation("scandir", location):
        kinds = kinds_in(call, location, call.trail.folder(location).listing())
    denied = call.sandbox.denied_in(location, list(kinds))
    return {name: kinds[name] for name in sorted(kinds) if name not in denied}


def _reply(call: Call, rows: list[str]) -> Reply:
    text = "\n".join(rows)
    check_size(call, len(text), "Use search_files with a pattern.")
    return text_reply(text)


def _row(name: str, kind: Kind, size: int) -> str:
    name = escape(name)
    width = len(name.encode("utf-16-le")) // 2  # as JavaScript counts
    amount = "" if kind in ("directory", "symlink") else _size_text(size).rjust(10)
    return f"{_MARKERS[kind]} {name}{' ' * (30 - width)} {amount}"


def _size_text(size: int) -> str:
    if size < 1024:
        return f"{size} B"
    power = min((size.bit_length() - 1) // 10, len(_UNITS))
    hundredths = (size * 200 // 1024**power + 1) // 2  # halves go up, where `format` would make them even
    return f"{hundredths // 100}.{hundredths % 100:02} {_UNITS[power - 1]}"


def _collated(name: str) -> tuple[str, ...]:
    """Return a key that compares letters first, then accents, then case, as JavaScript's default does."""
    weights = map(_weights, unicodedata.normalize("NFD", name))
    return tuple(map("".join, zip(*weights, strict=True)))


@lru_cache(maxsize=4096)
def _weights(character: str) -> tuple[str, str, str]:
    letters = accents = ""
    for part in unicodedata.normalize("NFKD", character.casefold()).translate(_AS_BASE_LETTERS):
        if unicodedata.combining(part):
            accents += chr(2 + _ACCENTS.index(part)) if part in _ACCENTS else part
            continue
        accents += "\1"
        if part in _PUNCTUATION:
            letters += "0" + chr(_PUNCTUATION.index(part))
        else:
            letters += ("2" if part.isalnum() else "1") + part
    return letters, accents, "1" if character.isupper() else "0"


LIST_DIRECTORY = adapter(
    "list_directory",
    "List Directory",
    "List a folder's entries, one a line, each marked [DIR], [FILE] or [LINK].",
    OnePath,
    list_directory,
)
LIST_DIRECTORY_WITH_SIZES = adapter(
    "list_directory_with_sizes",
    "List Directory with Sizes",
    "List a folder's entries with each file's size and the totals, by name or largest first.",
    SizesArguments,
    list_directory_with_sizes,
)
