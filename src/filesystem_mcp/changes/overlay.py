"""The disk as it will be after the steps planned so far, so that each step sees the earlier ones."""

from __future__ import annotations

import errno
from dataclasses import dataclass, field

from filesystem_mcp.changes.trees import Entry, Tree, entries_in, flatten
from filesystem_mcp.errors import os_error
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail


@dataclass(eq=False, slots=True)
class Node:
    entry: Entry
    is_complete: bool = False
    """If not, names missing from `children` are looked up in the entry's origin."""
    children: dict[str, Node | None] = field(default_factory=dict)

    @classmethod
    def of(cls, tree: Tree) -> Node:
        nodes = {names: cls(entry, is_complete=True) for names, entry in tree}
        for names, node in nodes.items():
            if names:
                nodes[names[:-1]].children[names[-1]] = node
        return nodes[()]


class Overlay:
    def __init__(self, trail: Trail, job: Job) -> None:
        self._trail, self._job = trail, job
        self._anchors: dict[str, Node] = {}
        self._last: tuple[Location, Node] | None = None
        """The folder of the last lookup, where the next can often start. `set` never replaces it."""

    def node(self, location: Location) -> Node | None:
        anchor = location[0]
        if anchor not in self._anchors:
            self._anchors[anchor] = Node(Entry("directory", Location((anchor,))))
        depth, node = 1, self._anchors[anchor]
        if self._last and location.is_within(self._last[0]):
            depth, node = len(self._last[0]), self._last[1]
        else:
            self._last = None
        for name in location[depth:-1]:
            if not (child := self._child(node, name)):
                return None
            node = child
        if depth == len(location):
            return node
        self._last = location.parent, node
        return self._child(node, location.name)

    def existing(self, location: Location) -> Node:
        if node := self.node(location):
            return node
        raise os_error(errno.ENOENT)

    def set(self, location: Location, node: Node | None) -> None:
        self.existing(location.parent).children[location.name] = node

    def children(self, node: Node) -> dict[str, Node]:
        if not node.is_complete and node.entry.origin:
            for name, entry in entries_in(self._trail, node.entry.origin).items():
                node.children.setdefault(name, Node(entry))
            node.is_complete = True
        return {name: child for name, child in node.children.items() if child}

    def tree(self, location: Location) -> Tree:
        nodes: dict[tuple[str, ...], Node] = {(): self.existing(location)}

        def entries(names: tuple[str, ...]) -> dict[str, Entry]:
            children = self.children(nodes.pop(names))
            nodes.update(
                {(*names, name): node for name, node in children.items() if node.entry.kind == "directory"}
            )
            return {name: node.entry for name, node in children.items()}

        return flatten(nodes[()].entry, entries, self._job)

    def _child(self, parent: Node, name: str) -> Node | None:
        if parent.entry.kind != "directory":
            raise os_error(errno.ENOTDIR)
        if name not in parent.children and not parent.is_complete and parent.entry.origin:
            origin = parent.entry.origin.join(name)
            status = self._trail.find(origin)
            parent.children[name] = Node(Entry.on_disk(origin, status)) if status else None
        return parent.children.get(name)
