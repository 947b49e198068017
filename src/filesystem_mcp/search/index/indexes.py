"""The server's indexes: when they are built, found, rebuilt and dropped."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial

from filesystem_mcp.errors import Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.hits import Request
from filesystem_mcp.search.index.lookup import Lookup
from filesystem_mcp.search.index.signatures import usable
from filesystem_mcp.search.index.stamps import SETTLING_SECONDS
from filesystem_mcp.search.index.tree import TreeIndex, build
from filesystem_mcp.search.prefilter import spells_ascii_plainly
from filesystem_mcp.search.walk import Filters, Walker
from filesystem_mcp.text.literals import required_by
from filesystem_mcp.workers import Pool, WorkerDied

log = logging.getLogger(__name__)

MIN_FILES = 2000
_MAX_SIZE = 120 << 20
_IDLE_SECONDS = 15 * 60
_MAX_SHARE_WANTED = 0.3
_MAX_SHARE_STALE = 0.05
_REST_PER_SECOND_OF_BUILDING = 10


@dataclass(slots=True)
class _Held:
    index: TreeIndex
    sandbox: Sandbox
    filters: Filters
    used_at: float
    may_rebuild_at: float

    @property
    def start(self) -> Location:
        return self.index.folders[0].location


class Indexes:
    def __init__(self, pool: Pool, *, enabled: bool) -> None:
        self._pool = pool
        self._enabled = enabled and os.name == "posix"  # a stamp needs ctime
        self._held: list[_Held] = []  # replaced whole, never changed, so readers need no lock
        self._building = threading.Lock()
        self._is_sweeping = False

    @contextmanager
    def shortening(self, walker: Walker, start: Location, request: Request) -> Iterator[None]:
        """Let the walk of `start` use an index if there is one. Afterwards, build one if it would pay."""
        filters, decoder = walker.filters, request.decoder
        # What the index knows of skipped entries only holds for a walk of everything.
        is_whole = filters == Filters(
            include_hidden=filters.include_hidden, include_ignored=filters.include_ignored
        )
        if not (self._enabled and is_whole and not decoder.forced and spells_ascii_plainly(decoder)):
            yield
            return
        held, seen_before = self._find(walker, start), walker.files_seen
        lookup = self._lookup(held, walker, start, request) if held else None
        walker.shortcuts = lookup
        try:
            yield
        finally:
            walker.shortcuts = None
            if not held and walker.files_seen - seen_before >= MIN_FILES:
                self._build_soon(walker, start)
            elif held and lookup:
                lookup.close()
                is_stale = lookup.stale_entries > _MAX_SHARE_STALE * held.index.entry_count
                if is_stale and time.monotonic() > held.may_rebuild_at:
                    self._build_soon(walker, held.start)

    def _find(self, walker: Walker, start: Location) -> _Held | None:
        for held in self._held:
            if (
                held.sandbox is walker.sandbox
                and held.filters == walker.filters
                and start in held.index.numbers
            ):
                held.used_at = time.monotonic()
                return held
        return None

    def _lookup(self, held: _Held, walker: Walker, start: Location, request: Request) -> Lookup | None:
        index, clauses = held.index, usable(required_by(request.query).clauses)
        scope = index.entries_beneath(index.folders[index.numbers[start]])
        if not clauses or len(scope) < MIN_FILES:
            return None
        possible = list(index.signatures.possible(clauses))
        is_selective = len(possible) <= _MAX_SHARE_WANTED * index.entry_count
        return Lookup(index, possible, scope, walker, self._pool) if is_selective else None

    def _build_soon(self, walker: Walker, start: Location) -> None:
        if self._building.acquire(blocking=False):
            _after(SETTLING_SECONDS, partial(self._build, walker.sandbox, walker.filters, start))

    def _build(self, sandbox: Sandbox, filters: Filters, start: Location) -> None:
        began = time.monotonic()
        try:
            # Those that this one replaces go first, as do the oldest others, so that memory stays bounded.
            others = [held for held in self._held if held.sandbox is sandbox]
            others = [
                held for held in others if not (held.filters == filters and held.start.is_within(start))
            ]
            self._held = others = list(
                _within(sorted(others, key=lambda held: -held.used_at), _MAX_SIZE * 3 // 4)
            )
            room = _MAX_SIZE - sum(held.index.size for held in others)
            with closing(Pool(1)) as pool, Trail() as trail:
                index = build(Walker(sandbox, trail, Job(), filters), start, pool, room)
            if index is None:
                return
            now = time.monotonic()
            self._held = [
                _Held(index, sandbox, filters, now, now + (now - began) * _REST_PER_SECOND_OF_BUILDING),
                *others,
            ]
            files = sum(len(folder.files) for folder in index.folders)
            log.info("Indexed %d files in %.1f s (%d MiB)", files, now - began, index.size >> 20)
            if not self._is_sweeping:
                self._is_sweeping = True
                _after(_IDLE_SECONDS, self._drop_idle)
        except (OSError, Failure, MemoryError, WorkerDied) as error:
            log.debug("No index was built: %r", error)
        finally:
            self._building.release()

    def _drop_idle(self) -> None:
        with self._building:
            self._held = [held for held in self._held if time.monotonic() - held.used_at < _IDLE_SECONDS]
            self._is_sweeping = bool(self._held)
            if self._is_sweeping:
                _after(_IDLE_SECONDS, self._drop_idle)


def _within(helds: Iterable[_Held], room: int) -> Iterator[_Held]:
    for held in helds:
        if held.index.size <= room:
            room -= held.index.size
            yield held


def _after(seconds: float, action: Callable[[], None]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()
