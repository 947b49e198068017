"""The OS's file events, as the folders in which something may have happened."""

from __future__ import annotations

import logging
import os
import sys
import time
from collections.abc import Generator, Sequence

import watchfiles
from watchfiles import Change

from filesystem_mcp.sandbox.location import Location

log = logging.getLogger(__name__)

_STEP_MS = 40
_LONGEST_BATCH_MS = 300
# On Linux the library watches a tree by walking it, and follows links as it does. Elsewhere the OS watches
# a tree as one, without following them, and a watch for each folder would be slow.
_BY_TREE = sys.platform != "linux"


class Events:
    """One watch over all of `folders`, since a user may have as few as 128 inotify instances."""

    def __init__(self, folders: dict[Location, int], roots: Sequence[Location] = ()) -> None:
        self.folders = folders
        self.watched = {folder for folder in folders if _can_watch(folder.path)}
        """The rest must be polled."""
        self.is_stale = False
        """Whether a new watch might hear more than this one."""
        paths = [folder.path for folder in _covering(self.watched, roots)]
        self._batches: Generator[set[tuple[Change, str]]] = watchfiles.watch(
            *paths,
            watch_filter=None,
            debounce=_LONGEST_BATCH_MS,
            step=_STEP_MS,
            rust_timeout=_STEP_MS,
            yield_on_timeout=True,
            recursive=_BY_TREE,
            force_polling=False,
            ignore_permission_denied=False,  # which would also hide that the OS's limit is reached
        )

    def wait(self) -> set[Location]:
        """Return after a moment, with or without news. The first call starts the watch."""
        if not self.watched:
            time.sleep(_STEP_MS / 1000)
            return set()
        try:
            batch = next(self._batches)
        except (
            OSError,
            RuntimeError,
        ) as error:  # the OS's limit, a folder just gone, a name that isn't UTF-8
            log.debug("Polling, since file events failed: %r", error)
            self.watched, self.is_stale = set(), True
            return set()
        touched = set()
        for change, path in batch:
            location = Location.of(path)
            touched.add(location.parent)
            if location in self.folders:
                touched.add(location)
                # A folder made anew may get its old inode, but not its old watch.
                self.is_stale |= change != Change.modified and not _BY_TREE
        return touched & self.folders.keys()

    def close(self) -> None:
        self._batches.close()


def _covering(folders: set[Location], roots: Sequence[Location]) -> set[Location]:
    """Return the folders to give the OS, so that it reports on all of `folders`."""
    if sys.platform == "win32":  # there, a watch would keep every folder above it from being moved
        return {min(filter(folder.is_within, roots), key=len, default=folder) for folder in folders}
    return {f for f in folders if not (_BY_TREE and f != f.parent and f.parent in folders)}


def _can_watch(path: str) -> bool:
    """The library takes only Unicode names, and one folder that it can't read fails the whole watch."""
    return path.encode(errors="ignore").decode() == path and os.access(path, os.R_OK)
