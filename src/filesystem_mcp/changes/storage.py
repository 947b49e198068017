"""Where history lives: in `--history-dir`, or in a private folder that goes when the server does."""

from __future__ import annotations

import json
import logging
import os
import stat
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from filesystem_mcp.changes.claims import Claim
from filesystem_mcp.changes.history import History
from filesystem_mcp.changes.records import FORMAT_VERSION, new_id
from filesystem_mcp.changes.writing import remove_tree
from filesystem_mcp.errors import Code, Failure, StartupError
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.roots import real_location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)

_APPLICATION = "filesystem-mcp"
_MARKER = "format.json"
_OWN_NAMES = {_MARKER, "changes", "pending", "locks", "lost+found"}
_CLAIM_SUFFIX = f".v{FORMAT_VERSION}"


class Storage:
    def __init__(self, kept_in: str | None, limit: int, roots: Sequence[Location]) -> None:
        self.limit = limit
        self._kept_in = Path(real_location(kept_in).path) if kept_in else None
        self._roots = roots
        self._lock = threading.Lock()
        self._history = History(self._kept_in, limit, self.shared_lock_file) if self._kept_in else None
        self._claim: Claim | None = None
        user = f"-{os.getuid()}" if hasattr(os, "getuid") else ""
        self._homes = [
            real_location(platformdirs.user_state_dir(_APPLICATION, appauthor=False)),
            real_location(_temporary_folder()).join(_APPLICATION + user),
        ]

    @property
    def private_places(self) -> list[Location]:
        """What no tool may reach: this server's history, and that of others."""
        return self._homes + ([Location.of(str(self._kept_in))] if self._kept_in else [])

    @property
    def shared_lock_file(self) -> str | None:
        return str(self._kept_in / "locks") if self._kept_in else None

    @property
    def history(self) -> History:
        with self._lock:
            if self._history is None:
                folder = self._writable_home() / new_id()
                self._claim = Claim.create(folder.with_suffix(_CLAIM_SUFFIX))
                self._history = History(folder, self.limit)
            return self._history

    def open(self) -> None:
        """Check `--history-dir`, and settle whatever servers that died left half done."""
        if self._kept_in:
            self._prepare(self._kept_in)
            self.history.recover()
        for home in filter(_is_private, (Path(place.path) for place in self._homes)):
            for path in sorted(home.glob("*" + _CLAIM_SUFFIX), reverse=True):
                if claim := Claim.abandoned(path):
                    _dissolve(claim)

    def close(self) -> None:
        if self._claim:
            _dissolve(self._claim)

    def _writable_home(self) -> Path:
        outside_first = sorted(self._homes, key=lambda home: any(map(home.is_within, self._roots)))
        for home in (Path(place.path) for place in outside_first):
            with suppress(OSError):
                home.mkdir(0o700, parents=True, exist_ok=True)
            if _is_private(home) and os.access(home, os.W_OK):
                return home
        raise Failure(
            Code.PERMISSION_DENIED,
            "The server has nowhere to keep its journal, so it can't change files safely.",
            "The user can name a writable folder with --history-dir.",
        )

    def _prepare(self, folder: Path) -> None:
        if any(root.is_within(Location.of(str(folder))) for root in self._roots):
            raise StartupError(f"--history-dir {str(folder)!r} can't be an allowed folder, or hold one")
        marker = folder / _MARKER
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if not marker.exists() and any(n not in _OWN_NAMES and n[0] != "." for n in os.listdir(folder)):
                raise StartupError(f"--history-dir {str(folder)!r} holds other files; name an empty folder")
            with suppress(PermissionError):  # a volume that belongs to someone else: subfolders are private
                folder.chmod(0o700)
            with suppress(FileExistsError), marker.open("x") as file:
                json.dump({"version": FORMAT_VERSION}, file)
            stated = marker.read_text()  # empty while a replica that started just now is writing it
            if stated and json.loads(stated)["version"] != FORMAT_VERSION:
                raise StartupError(f"--history-dir {str(folder)!r} was written by a newer release")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise StartupError(f"--history-dir {str(folder)!r} can't be used: {error}") from None


def _temporary_folder() -> str:
    # Not `tempfile.gettempdir`, which writes a probe and falls back to the working folder.
    named = (os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP"))
    return next(filter(None, named), "/tmp")


def _is_private(folder: Path) -> bool:
    """Journals are obeyed, so they are only read from a folder in which nobody else can write."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    is_own = not hasattr(os, "getuid") or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
    return stat.S_ISDIR(status.st_mode) and is_own


def _dissolve(claim: Claim) -> None:
    """Remove one server's private history, once its journals are settled."""
    folder = claim.path.with_suffix("")
    try:
        history = History(folder, 0)
        history.forget_all()  # rolling back needs none of it, and may have to wait for a drive
        if history.recover():
            with Trail() as trail:
                remove_tree(trail, Location.of(str(folder)))
            claim.remove()
    except OSError as error:
        log.warning("The history in %r can't be removed yet: %s", str(folder), error)
    finally:
        claim.release()
