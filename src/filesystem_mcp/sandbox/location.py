"""An absolute path, as its anchor followed by its names."""

from __future__ import annotations

import os

from filesystem_mcp.sandbox.windows.paths import plain


class Location(tuple[str, ...]):
    __slots__ = ()

    @classmethod
    def of(cls, absolute: str) -> Location:
        """Split an absolute path, taking its names as they stand."""
        drive, rest = os.path.splitdrive(plain(absolute) if os.name == "nt" else absolute)
        return cls((drive + os.sep, *filter(None, rest.split(os.sep))))

    @property
    def path(self) -> str:
        return self[0] + os.sep.join(self[1:])

    @property
    def name(self) -> str:
        return self[-1]

    @property
    def parent(self) -> Location:
        return Location(self[:-1]) if len(self) > 1 else self

    def join(self, *names: str) -> Location:
        return Location(self + names)

    def is_within(self, folder: Location) -> bool:
        """Whether this is `folder`, or beneath it."""
        return self[: len(folder)] == folder

    def below(self, folder: Location) -> tuple[str, ...]:
        """Return the names that lead from `folder` to here."""
        return self[len(folder) :]
