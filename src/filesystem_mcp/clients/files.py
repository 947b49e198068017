"""Finds a client's configuration file, and replaces it without risk to what it held."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from filesystem_mcp.clients.table import Client

SYSTEM = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, "Linux")

# How a path in the table may begin: the variable that names that folder, and its default in the home folder.
_FOLDERS = {
    "%APPDATA%/": ("APPDATA", "AppData/Roaming"),
    "%LOCALAPPDATA%/": ("LOCALAPPDATA", "AppData/Local"),
    "%USERPROFILE%/": ("USERPROFILE", ""),
    "~/.config/": ("XDG_CONFIG_HOME", ".config"),
    "~/": ("HOME", ""),
}


def locate(client: Client) -> Path | None:
    """The client's user-wide file, or None if the client isn't made for this system."""
    if client.moved_by and (folder := os.environ.get(client.moved_by[0])):
        return Path(folder, client.moved_by[1]).absolute()
    paths = [_expand(path) for path in client.files.get(SYSTEM, ())]
    existing = [path for path in paths if os.path.exists(path)]
    in_existing_folder = [path for path in paths if os.path.isdir(path.parent)]
    return next(iter(existing or in_existing_folder or paths[-1:]), None)


def _expand(path: str) -> Path:
    prefix = next(prefix for prefix in _FOLDERS if path.startswith(prefix))
    variable, default = _FOLDERS[prefix]
    return Path(os.environ.get(variable) or Path.home() / default, path.removeprefix(prefix))


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def replace(path: Path, old: bytes | None, new: bytes) -> Path | None:
    """Swap `old` for `new` in one step, and return the backup's path. A new file is private to the user."""
    target = Path(os.path.realpath(path))  # a link into a dotfiles repository stays a link
    if old is not None and not target.stat().st_mode & 0o200:
        raise ValueError("it is read-only")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".filesystem-mcp-") as staging:
        like = None if old is None else target
        staged = _stage(Path(staging, "new"), new, like)
        copy = None if old is None else _stage(Path(staging, "old"), old, like)
        if read(target) != old:
            raise ValueError("another program changed it meanwhile")
        backup = None if copy is None else Path(shutil.move(copy, _unused_backup_name(path)))
        staged.replace(target)
    return backup


def _stage(path: Path, content: bytes, like: Path | None) -> Path:
    # These files often hold tokens.
    path.touch(mode=0o600)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if like:
        if sys.platform != "win32":
            status = like.stat()
            os.chown(path, status.st_uid, status.st_gid)
        shutil.copymode(like, path)
    return path


def _unused_backup_name(path: Path) -> Path:
    suffixes = itertools.chain([".bak"], (f".{number}.bak" for number in itertools.count(2)))
    names = (path.with_name(path.name + suffix) for suffix in suffixes)
    return next(name for name in names if not os.path.lexists(name))
