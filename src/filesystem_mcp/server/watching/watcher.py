"""The one thread that keeps every snapshot current."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from filesystem_mcp.job import Cancelled, Job
from filesystem_mcp.sandbox.access import Access
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.server.watching.events import Events
from filesystem_mcp.server.watching.snapshot import Snapshot

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_ROUNDS = 1
_REST_PER_SECOND_OF_WORK = 10


class Watcher:
    """Calls `on_change` from its own thread.

    Between events it makes a round now and then, for what they miss: a folder above that was renamed, a link
    that leads elsewhere now, a folder that can't be watched.
    """

    def __init__(self, access: Access, on_change: Callable[[Snapshot], object]) -> None:
        self._access, self._on_change = access, on_change
        self._snapshots: frozenset[Snapshot] = frozenset()
        self._has_work = threading.Event()
        self._job = Job()
        self._events = Events({})
        self._thread = threading.Thread(target=self._run, name="watcher")
        self._thread.start()

    def watch(self, snapshots: Iterable[Snapshot]) -> None:
        """Watch these and no others. From now on only this thread may touch them."""
        self._snapshots = frozenset(snapshots)
        self._has_work.set()

    def close(self) -> None:
        self._job.cancel()
        self._has_work.set()
        self._thread.join()

    def _run(self) -> None:
        with suppress(Cancelled):
            while self._has_work.wait():
                self._has_work.clear()
                self._job.check()
                try:
                    self._watch_while_wanted()
                except Exception:
                    log.exception("Watching failed, and starts again")
                    time.sleep(_SECONDS_BETWEEN_ROUNDS)
                    self._has_work.set()
                finally:
                    self._events.close()
                    self._events = Events({})

    def _watch_while_wanted(self) -> None:
        known: frozenset[Snapshot] = frozenset()
        next_round, has_moved = 0.0, False
        while self._snapshots:
            self._job.check()
            touched = self._events.wait()
            snapshots, began = self._snapshots, time.monotonic()
            is_round = began >= next_round
            if touched or is_round or has_moved or snapshots != known:
                # What happened between a snapshot's first look and its arrival here went unheard.
                touched.update(folder for snapshot in snapshots - known for folder in snapshot.folders)
                if is_round:
                    touched |= self._events.folders.keys() - self._events.watched
                has_moved = self._catch_up(snapshots, touched, may_retry=is_round)
                known = snapshots
            if is_round:
                now = time.monotonic()
                next_round = now + max(_SECONDS_BETWEEN_ROUNDS, (now - began) * _REST_PER_SECOND_OF_WORK)

    def _catch_up(self, snapshots: frozenset[Snapshot], touched: set[Location], *, may_retry: bool) -> bool:
        """Return whether the watch had to move, after which there may be more to catch up on."""
        self._update(snapshots, touched)
        old = self._events
        folders = {folder: inode for snapshot in snapshots for folder, inode in snapshot.folders.items()}
        if folders != old.folders or (old.is_stale and (may_retry or old.watched)):
            fresh = {f for f, inode in folders.items() if f not in old.watched or old.folders[f] != inode}
            # The new watch starts before the old one ends, so that no event falls between them.
            self._events = Events(folders, [root.location for root in self._access.sandbox.roots])
            unheard = self._events.wait() | old.wait() | fresh
            old.close()
            self._update(snapshots, unheard | touched)
        return self._events is not old

    def _update(self, snapshots: frozenset[Snapshot], touched: set[Location]) -> None:
        with Trail() as trail:
            for snapshot in snapshots:
                if snapshot.update(self._access.sandbox, trail, self._job, touched):
                    self._on_change(snapshot)
