"""Calls that touch the same file take effect in the order they arrived. Others run side by side."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.names import appearance, fold
from filesystem_mcp.sandbox.resolution import resolve
from filesystem_mcp.sandbox.trail import Trail

MAX_OPEN_TURNS = 256
"""Later calls queue, so that each is compared with this many at most, however many are sent at once."""
_SECONDS_FOR_SHARED_READS = 1
_EVERYTHING = ""


class Footprint:
    """Where a call's paths lead. Spellings that any volume takes for one name count as one."""

    def __init__(self, sandbox: Sandbox, paths: Iterable[str | None]) -> None:
        self._places: set[str] = set()
        with Trail() as trail:
            for path in paths:
                try:
                    found = {resolve(sandbox, trail, path, follow=f) for f in (False, True)} if path else None
                except (OSError, Failure):  # it may well resolve once an earlier call has run
                    found = None
                self._places.update(
                    [fold(appearance("/".join(p))) for p in found] if found else [_EVERYTHING]
                )
        self._above: set[str] = {_EVERYTHING} if self._places else set()
        for place in self._places:
            while place and place not in self._above:
                self._above.add(place)
                place = place.rpartition("/")[0]

    def overlaps(self, other: Footprint) -> bool:
        return not (self._places.isdisjoint(other._above) and other._places.isdisjoint(self._above))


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

    def __init__(self, *, shared: bool) -> None:
        self._shared = shared
        self._room = asyncio.Semaphore(MAX_OPEN_TURNS)
        self._readers: set[Turn] = set()
        self._writers: set[Turn] = set()

    async def take(self, measure: Callable[[], Footprint], *, writes: bool) -> Turn:
        """Wait for the earlier calls that matter. The caller must `end` the turn."""
        await self._room.acquire()  # first come, first served, so the order holds
        turn = Turn(measure, writes=writes)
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


async def _until_over(turns: list[Turn], seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for turn in turns:
                await turn.is_over.wait()
