"""Finding where links lead by reading them, since following one can make the OS call another machine."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Container

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.handles import check_names
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.spelling import MAX_DEPTH
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.sandbox.windows.paths import is_local_anchor

MAX_LINKS = 40


def too_many_links() -> OSError:
    return os_error(errno.ELOOP)


def trace(trail: Trail, path: str, shares: Container[str]) -> Location:
    """Return where an absolute path leads, with each name that exists spelt as it is stored.

    Of network shares, only `shares` (folded anchors) are visited: Windows would log in to any other host.
    """
    pending: list[str] = []
    for _ in range(MAX_LINKS):
        anchor, *names = Location.of(path)
        if not (anchor == "/" or is_local_anchor(anchor) or fold(anchor) in shares):
            raise os_error(errno.EACCES)
        pending += reversed(names)
        here, is_link = Location((anchor,)), False
        while pending and not is_link:
            here, is_link = _step(trail, here, pending.pop())
        if not is_link:
            return here
        path = os.path.join(here.parent.path, trail.read_link(here))
    raise too_many_links()


def _step(trail: Trail, here: Location, name: str) -> tuple[Location, bool]:
    """Return the place that `name` is from `here`, and whether a link is there."""
    if name in (".", ".."):
        return here.parent if name == ".." else here, False
    if len(here) > 2 * MAX_DEPTH:
        raise os_error(errno.ENAMETOOLONG)
    check_names([name])
    try:
        name, status = trail.folder(here).look_up(name)
    except (FileNotFoundError, NotADirectoryError):
        return here.join(name), False
    return here.join(name), stat.S_ISLNK(status.st_mode)
