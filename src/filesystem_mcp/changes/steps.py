"""What a plan is made of."""

from __future__ import annotations

from dataclasses import dataclass

from filesystem_mcp.changes.trees import Entry, Tree
from filesystem_mcp.sandbox.location import Location


@dataclass(frozen=True, slots=True)
class Put:
    location: Location
    tree: Tree
    replaces: Entry | None = None
    """Only ever a file, and by a file."""
    is_copy: bool = False


@dataclass(frozen=True, slots=True)
class Rewrite:
    """A change to a file in place. `old` and `new` hold its bytes from `start` on."""

    location: Location
    start: int
    old: Entry
    new: Entry


@dataclass(frozen=True, slots=True)
class Move:
    source: Location
    location: Location
    tree: Tree
    crosses_volumes: bool


@dataclass(frozen=True, slots=True)
class Remove:
    location: Location
    tree: Tree


Step = Put | Rewrite | Move | Remove
