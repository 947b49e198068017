"""The allowed folders: those configured, the client's current Roots, and grants."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox.links import trace
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.trail import Trail

_SYSTEM_FOLDERS = ("~", "/home", "/Users", "/usr", "/etc", "/bin", "/sbin", "/System")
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
    """Resolve a path that the operator gave. It may be stale at once: only a `Trail` opens it safely."""
    real = Location.of(os.path.realpath(os.path.expanduser(path)))
    # `realpath` leaves the letter case as it was typed on macOS, and a mounted volume in place on Windows.
    with suppress(OSError, Failure), Trail() as trail:
        return trace(trail, real.path, {fold(real[0])})
    return real


def is_too_broad(location: Location) -> bool:
    """Whether this is a folder that only the person who starts the server may allow."""
    names = [*_SYSTEM_FOLDERS, *(os.environ[name] for name in _SYSTEM_VARIABLES if name in os.environ)]
    # By identity, since a bind mount or a macOS firmlink is a second name that is no link.
    return len(location) == 1 or any(_is_same_folder(location, os.path.expanduser(n)) for n in names)


def _is_same_folder(location: Location, path: str) -> bool:
    try:
        return os.path.samefile(location.path, path)
    except OSError:
        return location.path == path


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
