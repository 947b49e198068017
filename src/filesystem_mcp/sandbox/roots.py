"""The allowed folders: those configured, the client's current Roots, and grants."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from filesystem_mcp.sandbox.location import Location

_SYSTEM_FOLDERS = ("~", "/usr", "/etc", "/bin", "/sbin", "/System")
_SYSTEM_VARIABLES = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMFILES(X86)")


@dataclass(frozen=True, slots=True)
class Root:
    location: Location
    """Where it really is. Fixed when it is admitted, so a link put in its place leads nowhere."""
    aliases: tuple[Location, ...] = ()
    """Other names for it, which lead through links."""
    writable: bool = True

    @classmethod
    def at(cls, path: str, *, writable: bool = True) -> Root:
        named = Location.of(os.path.abspath(os.path.expanduser(path)))
        real = real_location(named.path)
        return cls(real, (named,) if named != real else (), writable)

    @property
    def spellings(self) -> tuple[Location, ...]:
        return (self.location, *self.aliases)


def real_location(path: str) -> Location:
    """Resolve links by name. The result may be stale at once: it is only safe to open through a `Trail`."""
    return Location.of(os.path.realpath(os.path.expanduser(path)))


def is_too_broad(location: Location) -> bool:
    """Whether this is a folder that only the person who starts the server may allow."""
    names = [*_SYSTEM_FOLDERS, *(os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ)]
    return len(location) == 1 or any(location == real_location(name) for name in names)


def merged(roots: Iterable[Root]) -> tuple[Root, ...]:
    """Return `roots` in order, with one entry for each real folder."""
    by_location: dict[Location, Root] = {}
    for root in roots:
        first = by_location.get(root.location, root)
        aliases = tuple(dict.fromkeys(first.aliases + root.aliases))
        by_location[root.location] = Root(root.location, aliases, first.writable or root.writable)
    return tuple(by_location.values())


def within_boundary(location: Location, boundary: Sequence[Location]) -> bool:
    return not boundary or any(location.is_within(folder) for folder in boundary)
