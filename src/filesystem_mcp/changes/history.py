"""One folder of past changes and open journals, kept within a size. Several servers may share it."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filesystem_mcp.changes import trees
from filesystem_mcp.changes.journal import Journal
from filesystem_mcp.changes.records import ID, Change
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)

MAX_CHANGES = 10_000
_RECORD = "change.json"
_SECONDS_BETWEEN_RECOUNTS = 1


class History:
    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self._changes, self._pending = folder / "changes", folder / "pending"
        self._lock = threading.Lock()
        self._sizes: dict[str, int] = {}  # oldest first
        self._total = 0
        self._next_recount = 0.0

    def place_of(self, change_id: str) -> Location:
        return Location.of(os.path.join(self._changes, change_id))

    def begin(self, change_id: str) -> Journal:
        try:
            return Journal.create(self._pending / change_id, self.place_of(change_id))
        except FileNotFoundError:
            for folder in (self.folder, self._changes, self._pending):
                folder.mkdir(0o700, exist_ok=True)
            return Journal.create(self._pending / change_id, self.place_of(change_id))

    def write(self, change: Change) -> None:
        (self._changes / change.id / _RECORD).write_bytes(change.to_json())

    def get(self, change_id: str) -> Change | None:
        if ID.fullmatch(change_id):
            with suppress(OSError, ValueError):  # dropped meanwhile, still being written, or damaged
                return Change.from_json((self._changes / change_id / _RECORD).read_bytes())
        return None

    def newest_first(self) -> Iterator[Change]:
        return filter(None, map(self.get, reversed(_ids_in(self._changes))))

    def make_room_after(self, change: Change) -> None:
        """Count a committed change, and drop the oldest ones until all fit."""
        with self._lock, Trail() as trail:
            if time.monotonic() >= self._next_recount:  # to learn of other servers' changes
                names, pending = _ids_in(self._changes), set(_ids_in(self._pending))
                self._sizes = {name: self._size_of(name) for name in names if name not in pending}
                self._total = sum(self._sizes.values())
                self._next_recount = time.monotonic() + _SECONDS_BETWEEN_RECOUNTS
            self._total += change.size - self._sizes.pop(change.id, 0)
            self._sizes[change.id] = change.size
            while len(self._sizes) > 1 and (self._total > self.limit or len(self._sizes) > MAX_CHANGES):
                oldest = next(iter(self._sizes))
                self._total -= self._sizes.pop(oldest)
                with suppress(FileNotFoundError):  # another server is dropping it too
                    (self._changes / oldest / _RECORD).unlink(missing_ok=True)
                    trees.remove(trail, self.place_of(oldest))

    def recover(self) -> bool:
        """Settle what dead servers left half done. Return whether no journal is left."""
        for change_id in reversed(_ids_in(self._pending)):
            if journal := Journal.abandoned(self._pending / change_id, self.place_of(change_id)):
                _recover(journal, change_id)
        return not _ids_in(self._pending)

    def _size_of(self, change_id: str) -> int:
        if change_id in self._sizes:
            return self._sizes[change_id]
        change = self.get(change_id)
        return change.size if change else 0


def _recover(journal: Journal, change_id: str) -> None:
    try:
        journal.settle()
        journal.remove()
        log.info(
            "%s the interrupted change %s", "Finished" if journal.is_committed else "Rolled back", change_id
        )
    except OSError as error:
        log.warning("The interrupted change %s can't be settled yet: %s", change_id, error)
        journal.release()


def _ids_in(folder: Path) -> list[str]:
    try:
        return sorted(filter(ID.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        return []
