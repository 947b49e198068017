"""Calls that touch the same file take effect in the order they arrived. Others run side by side."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable
from functools import cached_property

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.names import appearance, fold
from filesystem_mcp.sandbox.resolution import resolve
from filesystem_mcp.sandbox.trail import Trail

_EVERYTHING = ""


class Footprint:
    """Where a call's paths lead. Spellings that any volume takes for one name count as one."""

    def __init__(self, sandbox: Sandbox, paths: Iterable[str | None]) -> None:
        self._places: set[str] = set()
        with Trail() as trail:
            for path in paths:
                try:
                    found = {resolve(sandbox, trail, path, follow=f) for f in (False, True)} if path else None
                except Failure:  # it may well resolve once an earlier call has run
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
        self._after: list[Turn] = []

    @cached_property
    def footprint(self) -> Footprint:
        """Worked out only when two calls meet and one of them writes."""
        return self._measure()

    async def wait(self) -> None:
        while self._after:
            await self._after.pop().is_over.wait()


class Turns:
    """For the event loop's thread."""

    def __init__(self) -> None:
        self._open: dict[Turn, None] = {}  # in order of arrival

    def take(self, measure: Callable[[], Footprint], *, writes: bool) -> Turn:
        turn = Turn(measure, writes=writes)
        for earlier in reversed(self._open):
            if (writes or earlier.writes) and turn.footprint.overlaps(earlier.footprint):
                turn._after.append(earlier)
        self._open[turn] = None
        return turn

    def end(self, turn: Turn) -> None:
        del self._open[turn]
        turn.is_over.set()
