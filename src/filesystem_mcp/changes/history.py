"""One folder of past changes and open journals, kept within a size. Several servers may share it."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filesystem_mcp.changes.claims import Claim
from filesystem_mcp.changes.journal import Journal
from filesystem_mcp.changes.locks import locked
from filesystem_mcp.changes.records import DRAFT, ID, RECORD, Change
from filesystem_mcp.changes.writing import remove_tree
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)

MAX_CHANGES = 10_000
_SECONDS_BETWEEN_RECOUNTS = 1


class _Summary(NamedTuple):
    size: int = 0
    undoes: str | None = None


class History:
    def __init__(self, folder: Path, limit: int, shared_lock_file: str | None = None) -> None:
        """Only a history that outlives the server, and may have other writers, has a `shared_lock_file`."""
        self.folder, self.limit, self._shared_lock_file = folder, limit, shared_lock_file
        self.is_kept = shared_lock_file is not None
        self._changes, self._pending = folder / "changes", folder / "pending"
        self._lock = threading.Lock()
        self._known: dict[str, _Summary] = {}  # records never change, so each is summed up once
        self._total = 0
        self._next_recount = 0.0

    def place_of(self, change_id: str) -> Location:
        return Location.of(os.path.join(self._changes, change_id))

    def begin(self, change_id: str) -> Journal:
        try:
            claim = Claim.create(self._pending / change_id)
        except FileNotFoundError:
            for folder in (self.folder, self._changes, self._pending):
                folder.mkdir(0o700, exist_ok=True)
            claim = Claim.create(self._pending / change_id)
        return Journal(claim, self.place_of(change_id))

    def draft(self, change: Change) -> None:
        """Write the record, which the journal publishes once the change is committed."""
        (self._changes / change.id / DRAFT).write_bytes(change.to_json())

    def get(self, change_id: str) -> Change | None:
        with suppress(OSError, ValueError):  # dropped meanwhile, not committed yet, or damaged
            return Change.from_json((self._changes / change_id / RECORD).read_bytes())
        return None

    def newest_first(self) -> Iterator[tuple[str, bool, bool]]:
        """Yield each id, whether it is an undo, and whether it stands undone.

        Undoing an undo puts its change back in force.
        """
        with self._lock:
            self._recount()
            known = self._known.copy()
        undone: set[str] = set()
        for change_id in sorted(known, reverse=True):
            undoes = known[change_id].undoes
            if undoes and change_id not in undone:
                undone.add(undoes)
            yield change_id, bool(undoes), change_id in undone

    def make_room_after(self, change: Change) -> None:
        """Count a committed change, and drop the oldest ones until all fit."""
        with self._lock, Trail() as trail:
            self._total += change.size - self._known.pop(change.id, _Summary()).size
            self._known[change.id] = _Summary(change.size, change.undoes)
            if time.monotonic() >= self._next_recount:
                self._recount()
            while len(self._known) > 1 and (self._total > self.limit or len(self._known) > MAX_CHANGES):
                oldest = next(iter(self._known))
                self._total -= self._known.pop(oldest).size
                with suppress(FileNotFoundError):  # another server is dropping it too
                    (self._changes / oldest / RECORD).unlink(missing_ok=True)
                    remove_tree(trail, self.place_of(oldest))

    def recover(self) -> bool:
        """Settle what dead servers left half done. Return whether no journal is left."""
        for change_id in sorted(_ids_in(self._pending), reverse=True):
            if claim := Claim.abandoned(self._pending / change_id):
                journal = Journal(claim, self.place_of(change_id))
                try:
                    self._settle(journal)
                    outcome = "Finished" if journal.is_committed else "Rolled back"
                    log.info("%s the interrupted change %s", outcome, change_id)
                except (OSError, Failure, ValueError) as error:
                    log.warning(
                        "The interrupted change in %r can't be settled yet: %s", str(claim.path), error
                    )
                    journal.release()
        return not _ids_in(self._pending)

    def forget_all(self) -> None:
        with Trail() as trail:
            remove_tree(trail, Location.of(str(self._changes)))

    def _settle(self, journal: Journal) -> None:
        journal.load()
        with Trail() as trail:
            if absent := journal.site.absent(trail):
                raise Failure(Code.NOT_FOUND, f"{absent[0].path!r} is missing, or isn't mounted.")
        with locked(journal.site.locks, Job(0), self._shared_lock_file):
            journal.settle()
        journal.remove()

    def _recount(self) -> None:
        """Learn of the changes that other servers have made and dropped."""
        if not self.is_kept:
            return
        names, pending, known = _ids_in(self._changes), _ids_in(self._pending), {}
        for name in sorted(names):
            if name in self._known:
                known[name] = self._known[name]
            elif change := self.get(name):
                known[name] = _Summary(change.size, change.undoes)
            elif name not in pending:  # a remnant, which goes in its turn
                known[name] = _Summary()
        self._known, self._total = known, sum(summary.size for summary in known.values())
        self._next_recount = time.monotonic() + _SECONDS_BETWEEN_RECOUNTS


def _ids_in(folder: Path) -> set[str]:
    try:
        return set(filter(ID.fullmatch, os.listdir(folder)))
    except FileNotFoundError:
        return set()
