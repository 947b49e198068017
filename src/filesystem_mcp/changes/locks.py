"""Locks that hold between calls and between servers, and leave no file in a user's folder.

A change locks its folders exclusively, and each folder above them shared. So it has those subtrees to
itself, even against a server with other roots, while changes in other subtrees go ahead.
"""

from __future__ import annotations

import os
import random
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.handles import Folder, try_lock_byte
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.trail import Trail, kind_of

_MAX_DEPTH = 16
"""Each level costs a handle, so a deeper folder is locked through its ancestor at this depth."""
_MAX_SCOPES = 8
"""More folders than this in one root are locked through the one that holds them all."""
_MIN_PATIENCE = 30
_LONGEST_NAP = 0.01


@contextmanager
def locked(scopes: Sequence[Location], job: Job, shared_file: str | None) -> Iterator[None]:
    """Hold `scopes`, which needn't exist. The locks are repeated in `shared_file`, for other machines."""
    waiter = _Waiter(job)
    while True:
        with ExitStack() as held:
            mirror = None
            if shared_file:
                mirror = os.open(shared_file, os.O_RDWR | os.O_CREAT, 0o600)
                held.callback(os.close, mirror)
            try:
                for scope in _lockable(scopes):  # in one order, so there is no deadlock
                    _lock(scope, held, waiter, mirror)
            except (FileNotFoundError, NotADirectoryError):  # the change before this one took a folder away
                waiter.nap()
                continue
            yield
            return


def scopes_for(sandbox: Sandbox, folders: Iterable[Location]) -> list[Location]:
    """Return a few folders that between them hold all of `folders`."""
    by_root: dict[Location, set[Location]] = {}
    for folder in set(folders):
        holders = [root.location for root in sandbox.roots if folder.is_within(root.location)]
        if holders:  # else the plan will refuse it
            root = min(holders, key=len)
            by_root.setdefault(root, set()).add(Location(folder[: max(_MAX_DEPTH, len(root))]))
    groups = map(_outermost, by_root.values())
    return [scope for group in groups for scope in (group if len(group) <= _MAX_SCOPES else [_common(group)])]


def _lockable(scopes: Sequence[Location]) -> list[Location]:
    """Return existing folders, none within another: a change must not wait for itself."""
    with Trail() as trail:
        folders = _outermost(_nearest_folder(trail, scope) for scope in scopes)
    alike = _outermost(Location(map(fold, folder)) for folder in folders)
    return folders if len(alike) == len(folders) else [_common(folders)]  # some volumes ignore case


def _outermost(folders: Iterable[Location]) -> list[Location]:
    kept: list[Location] = []
    for folder in sorted(folders):
        if not (kept and folder.is_within(kept[-1])):
            kept.append(folder)
    return kept


def _common(ordered: Sequence[Location]) -> Location:
    common = ordered[0]
    while len(common) > 1 and not ordered[-1].is_within(common):
        common = common.parent
    return common


def _nearest_folder(trail: Trail, location: Location) -> Location:
    while len(location) > 1 and not ((status := trail.find(location)) and kind_of(status) == "directory"):
        location = location.parent
    return location


def _lock(scope: Location, held: ExitStack, waiter: _Waiter, mirror: int | None) -> None:
    folder = held.enter_context(closing(Folder.open_anchor(scope[0])))
    for depth, name in enumerate(scope, 1):
        if depth > 1:
            folder = held.enter_context(closing(folder.open_folder(name)))
        exclusive = depth == len(scope)
        waiter.until(partial(folder.try_lock, exclusive=exclusive))
        if mirror is not None:
            byte = zlib.crc32(os.fsencode("/".join(scope[:depth])))
            waiter.until(partial(try_lock_byte, mirror, byte, exclusive=exclusive))


class _Waiter:
    """Polls, since a thread that blocks on a lock can't be cancelled."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._began = time.monotonic()

    def until(self, attempt: Callable[[], bool]) -> None:
        while not attempt():
            self.nap()

    def nap(self) -> None:
        self._job.check()
        waited = time.monotonic() - self._began
        if waited > max(self._job.seconds, _MIN_PATIENCE):
            raise Failure(
                Code.TIMEOUT, "Another change holds this folder, so nothing was done.", "Retry later."
            )
        time.sleep(random.uniform(0.5, 1) * min(0.001 + waited / 20, _LONGEST_NAP))
