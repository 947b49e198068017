"""The stored name of an entry, on a Linux or macOS volume that also answers to other spellings.

APFS, exFAT and SMB ignore case, and some ignore Unicode form. FAT, and Windows drives under WSL, also
take `ENV~1` for `.env`, and may drop a closing dot.
"""

from __future__ import annotations

import errno
import os
import unicodedata
from functools import lru_cache

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.names import fold, may_be_short_name


def stored_name(folder: int, name: str, status: os.stat_result) -> str:
    """`status` is of the entry that `name` was found to open."""
    is_dos_form = may_be_short_name(name) or name.endswith((".", " "))
    if not is_dos_form and not _has_other_spelling(folder, name):
        return name
    known = _names_seen(_version_of(folder))
    if name in known:
        return name
    names = os.listdir(folder)
    known.update(names)
    if name in known:
        return name
    folded = fold(name)
    for other in names:
        if _is_same(folder, other, status) if is_dos_form else fold(other) == folded:
            return other
    if is_dos_form:  # it may stand for a name that the policy denies
        raise os_error(errno.EACCES)
    return name


def _has_other_spelling(folder: int, name: str) -> bool:
    forms = () if name.isascii() else (unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
    return any(_find(folder, other) for other in {name.swapcase(), *forms} if other != name)


def _is_same(folder: int, name: str, status: os.stat_result) -> bool:
    found = _find(folder, name)
    return found is not None and os.path.samestat(found, status)


def _find(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except OSError:
        return None


def _version_of(folder: int) -> tuple[int, ...]:
    status = os.fstat(folder)
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


@lru_cache(maxsize=32)
def _names_seen(folder_version: tuple[int, ...]) -> set[str]:
    """So that a batch of paths in one big folder lists it once."""
    return set()
