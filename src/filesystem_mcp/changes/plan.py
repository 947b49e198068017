"""What a writing tool wants done. Planning reads the disk and checks the policy, but changes nothing."""

from __future__ import annotations

import errno
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from filesystem_mcp.changes import guards, rights
from filesystem_mcp.changes.digests import digest
from filesystem_mcp.changes.overlay import Node, Overlay
from filesystem_mcp.changes.steps import Move, Put, Remove, Rewrite, Step
from filesystem_mcp.changes.trees import Content, Entry, Tree, alone, size_of, top_of, tree_at
from filesystem_mcp.errors import Code, Failure, os_error
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.trail import Stamp, Trail, require_file, stamp_of

_MAX_COPIED_FOR_APPEND = 1 << 20
"""A larger file is appended to in place."""


class Plan:
    """Each method sees the effect of the earlier ones, and makes any missing parent folders."""

    def __init__(self, sandbox: Sandbox, trail: Trail, job: Job, locks: Sequence[Location]) -> None:
        self.sandbox, self.trail, self.job, self.locks = sandbox, trail, job, locks
        self.steps: list[Step] = []
        self.relies_on: dict[Location, Stamp] = {}
        """The files that must still be as they were seen when the plan is carried out."""
        self.bytes_to_keep = 0
        self.touched: set[Location] = set()
        self._rewritten: set[Location] = set()
        self._open_puts: dict[Location, int] = {}
        """The positions of the steps that a later write to the same place can be folded into."""
        self._overlay = Overlay(trail, job)

    def find(self, location: Location) -> Entry | None:
        node = self._overlay.node(location)
        return node.entry if node else None

    def entry(self, location: Location) -> Entry:
        return self._overlay.existing(location).entry

    def names_in(self, folder: Location) -> list[str]:
        return sorted(self._overlay.children(self._overlay.existing(folder)))

    def tree(self, location: Location) -> Tree:
        return self._overlay.tree(location)

    def digest(self, location: Location, start: int = 0) -> str:
        tree = self.tree(location)
        self._rely_on(tree)
        if start:
            entry = top_of(tree)
            if entry.kind != "file" or entry.size < start:
                return ""
            tree = alone(entry.part(self.trail, start, entry.size))
        return digest(self.trail, tree, self.job)

    def read(self, location: Location, limit: int) -> bytes:
        entry = self.entry(location)
        require_file(entry.kind)
        if entry.content or not entry.origin:
            return b"".join(entry.chunks(self.trail))
        self._rely_on(alone(entry))
        with self.trail.open(entry.origin) as file:
            return file.whole(limit)

    def write(self, location: Location, data: bytes, *, executable: bool | None = None) -> None:
        self.write_later(location, lambda: (data,), len(data), executable=executable)

    def write_later(
        self, location: Location, content: Content, size: int, *, executable: bool | None = None
    ) -> None:
        """Give a file new content. If it exists, it keeps its mode, owner and attributes."""
        old = self.find(location) or Entry("file")
        if executable is None:
            executable = old.executable
        new = Entry("file", old.origin, old.status, size, content, executable=executable)
        if executable is None and rights.belongs_to_another(old) and self._can_rewrite(location):
            self._rewrite(location, 0, new)
        else:
            self._put(location, alone(new))

    def replace_end(self, location: Location, start: int, content: Content, size: int) -> None:
        """Give a file new content from `start` on."""
        old = self.entry(location)
        head = old.part(self.trail, 0, start)
        whole = replace(old, size=start + size, content=lambda: chain(head.chunks(self.trail), content()))
        if (start > _MAX_COPIED_FOR_APPEND or rights.belongs_to_another(old)) and self._can_rewrite(location):
            self._rewrite(location, start, replace(old, size=size, content=content), whole)
        else:
            self._put(location, alone(whole))

    def make_link(self, location: Location, target: str) -> None:
        self._put(location, alone(Entry("symlink", target=target)))

    def make_folder(self, location: Location) -> bool:
        """Return whether there was anything to make."""
        missing = []
        while not (entry := self.find(location)):
            missing.append(location)
            location = location.parent
        if entry.kind != "directory":
            raise os_error(errno.ENOTDIR)
        for folder in reversed(missing):
            self._put(folder, alone(Entry("directory")))
        return bool(missing)

    def restore(self, location: Location, kept: Location, start: int = 0) -> None:
        """Bring back an entry from history, or a file's bytes from `start` on."""
        tree, old = tree_at(self.trail, kept, self.job), self.find(location)
        top = top_of(tree)
        if start or (old and rights.belongs_to_another(old) and self._can_rewrite(location)):
            self.replace_end(location, start, lambda: top.chunks(self.trail), top.size)
        else:
            self._put(location, tree, even_if_read_only=True)  # a copy over it may have made it so

    def copy(self, source: Location, destination: Location) -> int:
        """Copy over a file or into a folder, if one is there. Return how many entries were left out."""
        self._check_not_into_itself(source, destination)
        whole = self.tree(source)
        if top_of(whole).kind == "other":
            require_file("other")
        self.sandbox.check(source)
        tree = guards.copyable(self.sandbox, whole, source, destination)
        self._rely_on(tree)
        # Each entry that isn't a folder on both sides starts a subtree that is put as one.
        subtrees: dict[tuple[str, ...], Tree] = {}
        subtree_of: dict[tuple[str, ...], tuple[str, ...]] = {}
        for names, entry in tree:
            top = subtree_of.get(names[:-1])
            if top is None:
                old = self.find(destination.join(*names))
                if old and old.kind == entry.kind == "directory":
                    continue
                top = names
            subtree_of[names] = top
            subtrees.setdefault(top, []).append((names[len(top) :], replace(entry)))
        for top, subtree in subtrees.items():
            place = destination.join(*top)
            if (old := self.find(place)) and not old.kind == top_of(subtree).kind == "file":
                self.make_way(place, top_of(subtree))
            self._put(place, subtree, is_copy=True)
        return len(whole) - len(tree)

    def move(self, source: Location, destination: Location) -> None:
        """The destination must be free: see `make_way`."""
        self.sandbox.check_removable(source)  # before a whole root is listed in vain
        self._check_not_into_itself(source, destination)
        tree = self.tree(source)
        guards.check_move(self.sandbox, tree, source, destination)
        self.make_folder(destination.parent)
        if self.find(destination) and not self.is_respelling(source, destination):
            raise os_error(errno.EEXIST)
        crosses_volumes = not rights.can_rename(
            self.trail, self._volume_of(source), self._volume_of(destination)
        )
        if crosses_volumes:
            rights.check_one_volume(tree)
            rights.check_can_empty(self.trail, tree)
            self._rely_on(tree)
        self.steps.append(Move(source, destination, tree, crosses_volumes))
        self._open_puts.clear()
        node = self._overlay.existing(source)
        self._set(source, None)
        self._set(destination, node)

    def remove(self, location: Location, *, even_if_read_only: bool = False) -> None:
        tree = self.tree(location)
        guards.check_removal(self.sandbox, tree, location)
        rights.check_one_volume(tree)
        if not even_if_read_only:
            rights.check_can_empty(self.trail, tree)
        is_folder_on_disk = top_of(tree).kind == "directory" and top_of(tree).origin == location
        if is_folder_on_disk and not rights.can_rename(self.trail, location, self._volume_of(location)):
            raise Failure(Code.INVALID_INPUT, "A volume is mounted on this folder.")
        self._rely_on(tree)
        self.steps.append(Remove(location, tree))
        self._open_puts.clear()
        self.bytes_to_keep += size_of(tree)
        self._set(location, None)

    def make_way(self, location: Location, newcomer: Entry) -> None:
        """Remove what is at `location`, if `newcomer` may take its place."""
        self.check_same_sort(location, newcomer)
        if (old := self.entry(location)).kind in ("file", "other"):
            rights.check_replaceable(self.trail, old)
        self.remove(location)

    def check_same_sort(self, location: Location, newcomer: Entry) -> None:
        old = self.entry(location)
        if (old.kind == "directory") != (newcomer.kind == "directory"):
            raise Failure(
                Code.NOT_FILE if old.kind == "directory" else Code.NOT_DIRECTORY,
                "A file and a folder can't replace each other.",
                "To put something into a folder, end the destination with /.",
                self.sandbox.show(location),
            )

    def is_respelling(self, source: Location, destination: Location) -> bool:
        """Whether both name one entry, as `a.txt` and `A.txt` do on a volume that ignores case."""
        new = self.find(destination)
        if not (new and new.origin == destination and fold(source.path) == fold(destination.path)):
            return False
        # Not by inode: some volumes give each spelling its own, and hard links share one.
        return destination.name not in self.trail.folder(destination.parent).listing().names

    def _put(
        self, location: Location, tree: Tree, *, is_copy: bool = False, even_if_read_only: bool = False
    ) -> None:
        guards.check_arrival(self.sandbox, tree, location)
        self.make_folder(location.parent)
        old = self.find(location)
        if old and not even_if_read_only:
            rights.check_replaceable(self.trail, old)
        index = None if is_copy else self._open_puts.get(location)
        if index is not None and isinstance(earlier := self.steps[index], Put):
            # Or a diff with a header for each hunk would hold, stage and keep a whole file for each.
            self.steps[index] = replace(earlier, tree=tree)
        else:
            if old:
                self._rely_on(alone(old))
                self.bytes_to_keep += old.size
            self._open_puts[location] = len(self.steps)
            self.steps.append(Put(location, tree, old, is_copy))
        self._set(location, Node.of(tree))

    def _can_rewrite(self, location: Location) -> bool:
        """Whether this is still the file that is on disk, and has no other name."""
        entry = self.entry(location)
        is_original = location not in self.touched or location in self._rewritten
        is_alone = entry.kind == "file" and entry.status is not None and entry.status.st_nlink == 1
        return is_original and is_alone and entry.origin == location

    def _rewrite(self, location: Location, start: int, end: Entry, whole: Entry | None = None) -> None:
        old = self.entry(location)
        self.sandbox.check(location, write=True)
        rights.check_replaceable(self.trail, old)
        self._rely_on(alone(old))
        self.bytes_to_keep += old.size - start
        self.steps.append(Rewrite(location, start, old.part(self.trail, start, old.size), end))
        self._set(location, Node(whole or end))
        self._rewritten.add(location)

    def _set(self, location: Location, node: Node | None) -> None:
        self._overlay.set(location, node)
        self.touched.add(location)
        self._rewritten.discard(location)

    def _rely_on(self, tree: Tree) -> None:
        for _, entry in tree:
            if entry.origin and entry.status and entry.kind == "file":
                self.relies_on.setdefault(entry.origin, stamp_of(entry.status))

    def _check_not_into_itself(self, source: Location, destination: Location) -> None:
        if destination.is_within(source):
            raise Failure(Code.INVALID_INPUT, "The destination is the source, or inside it.")

    def _volume_of(self, location: Location) -> Location:
        """Return a folder on disk whose volume `location` is, or will be, on."""
        folder = location.parent
        while self.entry(folder).origin != folder:
            folder = folder.parent
        return folder
