"""Turning a plan into content under temporary names, and the operations that will make it visible."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from filesystem_mcp.changes.digests import digest_at
from filesystem_mcp.changes.journal import Operation
from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.changes.records import Effect
from filesystem_mcp.changes.renames import Rename
from filesystem_mcp.changes.splices import Splice
from filesystem_mcp.changes.steps import Move, Put, Remove, Rewrite, Step
from filesystem_mcp.changes.trees import Entry, Tree, alone, top_of
from filesystem_mcp.changes.writing import Writer
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.policy import TEMPORARY_PREFIX

_MAX_DIGESTED_MOVE = 16 << 20


@dataclass(slots=True)
class Staged:
    """One step of a plan, ready to be made."""

    step: Step
    fresh: Location
    """The temporary name of what arrives."""
    displaced: Location
    """The temporary name of what leaves."""
    found: Tree | None = None
    """What is under the name `displaced`, once that has been looked at."""
    operations: list[Operation] = field(default_factory=list)
    effect: Effect | None = None

    @property
    def temporaries(self) -> Iterator[Location]:
        step = self.step
        if not isinstance(step, Remove):
            yield self.fresh
        if not isinstance(step, Put) or step.replaces:
            yield self.displaced


def assign_temporaries(plan: Plan, change_id: str) -> list[Staged]:
    """Temporaries go beside their target, or beside its highest ancestor that the plan itself touches.

    So they are on the right volume, and stay where they are while the renames are made.
    """

    def temporary(location: Location, suffix: str) -> Location:
        depth = next(depth for depth in range(2, len(location) + 1) if location[:depth] in plan.touched)
        return Location(location[: depth - 1]).join(f"{TEMPORARY_PREFIX}{change_id}-{suffix}")

    return [
        Staged(
            step,
            temporary(step.location, f"{index}.new"),
            temporary(step.source if isinstance(step, Move) else step.location, f"{index}.old"),
        )
        for index, step in enumerate(plan.steps)
    ]


class Stager:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._staged_at: dict[Entry, Location] = {}

    def stage(self, staged: Staged, kept: str) -> None:
        """Fill in `staged`. `kept` is the name under which history will hold what the step displaces."""
        step = staged.step
        if isinstance(step, Put):
            self._put(staged, step, kept)
        elif isinstance(step, Rewrite):
            self._rewrite(staged, step, kept)
        elif isinstance(step, Move):
            self._move(staged, step)
        else:
            staged.operations = [self._set_aside(step.location, step.tree, staged.displaced)]
            staged.effect = Effect("removed", step.location.path, kept=kept)

    def _put(self, staged: Staged, step: Put, kept: str) -> None:
        # A restored version of a file counts as modified now, or build tools would overlook it.
        writer = replace(
            self._writer, keep_owner=not step.is_copy, keep_times=step.is_copy or not step.replaces
        )
        arrival = self._create(writer, step.tree, staged.fresh, step.location)
        path, top = step.location.path, top_of(step.tree)
        if step.replaces:
            staged.operations = [replace(arrival, backup=staged.displaced)]
            staged.effect = Effect("replaced", path, arrival.digest, kept)
        else:
            staged.operations = [arrival]
            is_bare_folder = top.kind == "directory" and not top.origin
            staged.effect = Effect("made", path) if is_bare_folder else Effect("added", path, arrival.digest)

    def _rewrite(self, staged: Staged, step: Rewrite, kept: str) -> None:
        writer = replace(self._writer, keep_owner=False)
        writer.create(alone(step.old), staged.displaced)
        fingerprint = writer.create(alone(step.new), staged.fresh)
        inode = writer.target.stat(step.location).st_ino
        staged.operations = [Splice(staged.fresh, step.location, inode, staged.displaced, step.start)]
        staged.effect = Effect("replaced", step.location.path, fingerprint, kept, start=step.start)

    def _move(self, staged: Staged, step: Move) -> None:
        top = top_of(step.tree)
        fingerprint = None
        if top.kind != "directory" and top.size <= _MAX_DIGESTED_MOVE:
            with suppress(PermissionError):  # a file can be moved without being readable
                fingerprint = digest_at(self._writer.target, self._place_of(top), self._writer.job)
        staged.effect = Effect("moved", step.location.path, fingerprint, source=step.source.path)
        aside = self._set_aside(step.source, step.tree, staged.displaced)
        if step.crosses_volumes:
            staged.operations = [self._create(self._writer, step.tree, staged.fresh, step.location), aside]
        elif fold(step.source.path) == fold(step.location.path):  # some volumes take both for one name
            staged.operations = [aside, Rename(staged.displaced, step.location, aside.inode)]
        else:
            staged.operations = [Rename(step.source, step.location, aside.inode)]

    def _create(self, writer: Writer, tree: Tree, temporary: Location, location: Location) -> Rename:
        fingerprint = writer.create(tree, temporary)
        self._staged_at.update({entry: temporary.join(*names) for names, entry in tree})
        return Rename(temporary, location, writer.target.stat(temporary).st_ino, fingerprint)

    def _set_aside(self, location: Location, tree: Tree, temporary: Location) -> Rename:
        inode = self._writer.target.stat(self._place_of(top_of(tree))).st_ino
        return Rename(location, temporary, inode, aside=True)

    def _place_of(self, entry: Entry) -> Location:
        place = self._staged_at.get(entry, entry.origin)
        assert place
        return place
