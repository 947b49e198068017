"""Calls that touch the same file take effect in the order they arrived. Others run side by side."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox import spelling
from filesystem_mcp.sandbox.access import Access
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import appearance, fold
from filesystem_mcp.sandbox.resolution import resolve
from filesystem_mcp.sandbox.trail import Trail, kind_of

MAX_OPEN_TURNS = 256
"""Later calls queue, so that each is compared with this many at most, however many are sent at once."""
_SECONDS_FOR_SHARED_READS = 1
_ANYWHERE = [Location()]


class Footprint:
    """The places that a call touches. Spellings that any volume takes for one name count as one."""

    def __init__(self, places: Iterable[tuple[str, ...]]) -> None:
        self._places = {fold(appearance("/".join(place))) for place in places}
        self._above = {""} if self._places else set()  # each place, and all that hold it
        for place in self._places:
            while place and place not in self._above:
                self._above.add(place)
                place = place.rpartition("/")[0]

    def overlaps(self, other: Footprint) -> bool:
        return not (self._places.isdisjoint(other._above) and other._places.isdisjoint(self._above))


def _places_reached(sandbox: Sandbox, path: str) -> list[Location]:
    with Trail() as trail:
        named = resolve(sandbox, trail, path, follow=False)
        is_link = (status := trail.find(named)) and kind_of(status) == "symlink"
        return [named, resolve(sandbox, trail, path)] if is_link else [named]


def _places_spelt(sandbox: Sandbox, path: str) -> list[Location]:
    """Without a look at the disk, which would stall every client at once if a volume hung."""
    path = spelling.parse(path)
    bases = [root.location for root in sandbox.roots] + [r.location.parent for r in sandbox.by_name.values()]
    places = {Location.of(os.path.normpath(os.path.join(base.path, path))) for base in bases}
    return [sandbox.through_root(place) or place for place in places]


class Turn:
    def __init__(self, measure: Callable[[], Footprint], *, writes: bool) -> None:
        self._measure, self.writes = measure, writes
        self.is_over = asyncio.Event()

    @cached_property
    def footprint(self) -> Footprint:
        """Worked out only when two calls meet and one of them writes."""
        return self._measure()


class Turns:
    """For the event loop's thread.

    In a `shared` server, calls that overlap in time come from strangers, or in no dependable order. There a
    write never waits for a read, and a read waits only briefly, so one client's scan holds up no other.
    """

    def __init__(self, access: Access, *, shared: bool) -> None:
        self._access, self._shared = access, shared
        self._room = asyncio.Semaphore(MAX_OPEN_TURNS)
        self._readers: set[Turn] = set()
        self._writers: set[Turn] = set()

    async def take(self, paths: Sequence[str | None], *, writes: bool) -> Turn:
        """Wait for the earlier calls that matter. The caller must `end` the turn."""
        await self._room.acquire()  # first come, first served, so the order holds
        turn = Turn(partial(self._measure, paths), writes=writes)
        rivals = [*self._writers, *self._readers] if writes and not self._shared else [*self._writers]
        (self._writers if writes else self._readers).add(turn)
        try:
            if earlier := [rival for rival in rivals if turn.footprint.overlaps(rival.footprint)]:
                await _until_over(earlier, _SECONDS_FOR_SHARED_READS if self._shared and not writes else None)
        except BaseException:
            self.end(turn)
            raise
        return turn

    def end(self, turn: Turn) -> None:
        (self._writers if turn.writes else self._readers).remove(turn)
        turn.is_over.set()
        self._room.release()

    def _measure(self, paths: Sequence[str | None]) -> Footprint:
        places_of, sandbox = _places_spelt if self._shared else _places_reached, self._access.sandbox
        try:
            return Footprint(
                place for path in paths for place in (places_of(sandbox, path) if path else _ANYWHERE)
            )
        except (OSError, Failure):  # the path may well resolve once an earlier call has run
            return Footprint(_ANYWHERE)


async def _until_over(turns: list[Turn], seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for turn in turns:
                await turn.is_over.wait()
