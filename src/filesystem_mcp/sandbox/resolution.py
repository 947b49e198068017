"""From the path that a caller wrote to the `Location` that it means."""

from __future__ import annotations

import errno
import os
import stat
from collections import deque
from collections.abc import Container

from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox import spelling
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.handles import Folder, check_names
from filesystem_mcp.sandbox.links import MAX_LINKS, too_many_links, trace
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import appearance, escape, may_have_look_alike
from filesystem_mcp.sandbox.trail import Trail


def resolve(
    sandbox: Sandbox,
    trail: Trail,
    text: str,
    *,
    follow: bool = True,
    write: bool = False,
    stale: Container[Location] = (),
) -> Location:
    """Return where `text` leads, which need not exist. A link at its end is followed only if `follow`.

    The policy applies both to the name given and to the name reached. What is on disk at a `stale` place
    is disregarded, since an earlier step of the same change takes it away.
    """
    try:
        given = _anchor(sandbox, trail, spelling.parse(text))
        sandbox.check(given, write=write)
        reached = _follow(sandbox, trail, given, follow_last=follow, stale=stale)
        if reached != given:
            sandbox.check(reached, write=write)
    except (OSError, Failure) as error:
        raise explain(error, text if text.isprintable() else escape(text)) from None
    return reached


def _anchor(sandbox: Sandbox, trail: Trail, path: str) -> Location:
    """Place a path in a root, by its spelling alone unless several roots could be meant."""
    roots = sandbox.roots
    if os.path.isabs(path) or len(roots) == 1:
        places = [Location.of(path) if os.path.isabs(path) else _beneath(roots[0].location, path)]
    elif root := sandbox.root_named(path.partition(os.sep)[0]):
        places = [_beneath(root.location, path.partition(os.sep)[2])]
    else:
        places = [_beneath(root.location, path) for root in roots]
    inside = list(dict.fromkeys(filter(None, map(sandbox.through_root, places))))
    if not inside:
        raise sandbox.outside("The path is outside the allowed folders.")
    return inside[0] if len(inside) == 1 or sandbox.first_root_wins else _choose(sandbox, trail, inside)


def _beneath(folder: Location, relative: str) -> Location:
    # Not `os.path.join`, which on Windows takes a name such as a:b for a drive.
    return Location.of(os.path.normpath(folder.path.rstrip(os.sep) + os.sep + relative))


def _choose(sandbox: Sandbox, trail: Trail, candidates: list[Location]) -> Location:
    """Return the one candidate that exists or, for a new path, the one of which most exists."""
    allowed = list(filter(sandbox.can_read, candidates))  # whether a denied name exists must not show
    if not allowed:
        return candidates[0]
    missing = {place: _missing_names(sandbox, trail, place) for place in allowed}
    fewest = min(missing.values())
    best = [place for place in allowed if missing[place] == fewest]
    if len(best) == 1:
        return best[0]
    choices = "Name one of: " + ", ".join(map(sandbox.show, best))
    if fewest:
        raise Failure(Code.NOT_FOUND, "No allowed folder holds this path, and several could.", choices)
    raise Failure(Code.INVALID_INPUT, "Several allowed folders hold this path.", choices)


def _missing_names(sandbox: Sandbox, trail: Trail, place: Location) -> int:
    try:
        place = _follow(sandbox, trail, place, follow_last=False)
        sandbox.check(place)
        missing = 0
        while sandbox.root_of(place) and trail.find(place) is None:
            place, missing = place.parent, missing + 1
    except (OSError, Failure):
        return 0  # something is there, and if this root is chosen the caller will hear what
    return missing if sandbox.root_of(place) else spelling.MAX_DEPTH + 1


def _follow(
    sandbox: Sandbox, trail: Trail, given: Location, *, follow_last: bool, stale: Container[Location] = ()
) -> Location:
    """Walk from the root to `given`, reading each link here instead of letting the OS follow it."""
    here, pending = _from_root(sandbox, given)
    links, parent = 0, given.parent
    if pending and parent == trail.resolved_folder and not stale:  # as for most paths of a batch
        here, pending = parent, deque(given[-1:])
    while pending:
        try:
            name, status = _find(trail.folder(here), pending[0])
        except (FileNotFoundError, NotADirectoryError):
            break
        except (OSError, Failure):
            sandbox.check(here.join(*pending))  # what is in a denied folder must not show in the error
            raise
        if here == parent:
            trail.resolved_folder = here
        pending.popleft()
        if (*here, name) in stale:
            return here.join(name, *pending)
        if not stat.S_ISLNK(status.st_mode) or not (pending or follow_last):
            here = here.join(name)
            continue
        sandbox.check(here.join(name))
        links += 1
        if links > MAX_LINKS:
            raise too_many_links()
        here, pending = _from_root(sandbox, end_of_link(sandbox, trail, here.join(name).path), *pending)
    return here.join(*pending)


def end_of_link(sandbox: Sandbox, trail: Trail, path: str) -> Location:
    """Return where in the roots a link leads, given its own absolute path or its target's."""
    try:
        target = sandbox.through_root(trace(trail, path, sandbox.anchors))
    except (OSError, Failure) as error:
        if isinstance(error, OSError) and error.errno == errno.ELOOP:
            raise
        target = None  # why it can't be traced may be a fact about the outside
    if target is None:
        raise sandbox.outside("A link in the path doesn't lead to a place inside the allowed folders.")
    return target


def _from_root(sandbox: Sandbox, location: Location, *more: str) -> tuple[Location, deque[str]]:
    root = sandbox.root_of(location)
    assert root
    names = deque((*location.below(root.location), *more))
    if len(names) > spelling.MAX_DEPTH + 1:
        raise Failure(Code.TOO_LARGE, f"The path is more than {spelling.MAX_DEPTH:,} folders deep.")
    check_names(names)
    return root.location, names


def _find(folder: Folder, name: str) -> tuple[str, os.stat_result]:
    """Return the entry called `name` or, failing that, the only one that looks the same."""
    try:
        return folder.look_up(name)
    except FileNotFoundError:
        if not may_have_look_alike(name):
            raise
        wanted = appearance(name)
        twins = [other for other in folder.listing().names if appearance(other) == wanted]
        if not twins:
            raise
    if len(twins) > 1:
        raise Failure(
            Code.INVALID_INPUT,
            "Several names look the same as this one, and none is exactly it.",
            "They are: " + ", ".join(map(ascii, sorted(twins))),
        )
    return twins[0], folder.stat(twins[0])
