"""The only code that changes users' files."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from filesystem_mcp.changes.audit import AuditLog
from filesystem_mcp.changes.history import History
from filesystem_mcp.changes.locks import locked, scopes_for
from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.changes.records import Change, new_id
from filesystem_mcp.changes.sites import Site
from filesystem_mcp.changes.staging import Staged, Stager, assign_temporaries
from filesystem_mcp.changes.steps import Move, Put, Remove, Rewrite, Step
from filesystem_mcp.changes.storage import Storage
from filesystem_mcp.changes.trees import Tree, alone, tree_at
from filesystem_mcp.changes.writing import Writer
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.handles import CAN_SYNC_VOLUME
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail, stamp_of

log = logging.getLogger(__name__)

_MAX_SINGLE_SYNCS = 32
"""Past this many entries, flushing the whole volume once is quicker than flushing each."""


class Executor:
    def __init__(self, storage: Storage, audit: AuditLog) -> None:
        self.storage, self._audit = storage, audit

    @contextmanager
    def planning(self, sandbox: Sandbox, folders: Iterable[Location], job: Job) -> Iterator[Plan]:
        """Lock `folders`, and yield an empty plan for changes beneath them. Commit it before leaving."""
        scopes = scopes_for(sandbox, folders)
        with locked(scopes, job, self.storage.shared_lock_file), Trail() as trail:
            yield Plan(sandbox, trail, job, scopes)

    def can_keep(self, size: int) -> bool:
        return self.storage.limit > 0 and size <= self.storage.limit

    def commit(self, plan: Plan, tool: str, undoes: str | None = None) -> Change:
        """Carry out all of the plan, or raise with none of it done."""
        history, undoable = self.storage.history, self.can_keep(plan.bytes_to_keep)
        size = plan.bytes_to_keep if undoable else 0
        change = Change(new_id(), time.time(), tool, (), size, undoable, undoes)
        with Trail() as here, Trail() as there:
            transaction = _Transaction(plan, history, change, here, there)
            try:
                change = transaction.run()
            finally:
                transaction.finish()
        self._audit.change(change)
        try:
            if history.limit:
                history.make_room_after(change)
        except OSError as error:
            log.warning("Old changes can't be dropped from history: %s", error)
        return change


class _Transaction:
    def __init__(self, plan: Plan, history: History, change: Change, here: Trail, there: Trail) -> None:
        self._plan, self._history, self._change = plan, history, change
        self._here, self._there = here, there
        self._steps = assign_temporaries(plan, change.id)
        self._temporaries = [place for staged in self._steps for place in staged.temporaries]
        self._is_bulk = CAN_SYNC_VOLUME and sum(map(_flushes_for, plan.steps)) > _MAX_SINGLE_SYNCS
        # One rename of staged content is whole or absent by itself, so its journal needn't outlast a
        # power cut. That halves the flushes of the commonest change.
        self._is_atomic = len(plan.steps) == 1 and isinstance(plan.steps[0], Put)
        self._journal = history.begin(change.id)

    def run(self) -> Change:
        plan, journal = self._plan, self._journal
        site = Site.of((place.parent for place in self._temporaries), plan.locks, plan.sandbox, self._here)
        journal.announce_temporaries(site, self._temporaries)
        self._stage()
        operations = [operation for staged in self._steps for operation in staged.operations]
        journal.announce_operations(operations, atomic=self._is_atomic)
        change = replace(self._change, effects=tuple(s.effect for s in self._steps if s.effect))
        self._verify()
        if self._is_atomic:  # the rename is its commit, so undo must be ready before it
            self._record(change)
        self._apply()
        if not self._is_atomic:
            self._record(change)
        self._sync_folders()
        plan.job.check()
        journal.commit(atomic=self._is_atomic)
        return change

    def finish(self) -> None:
        """Roll back or clear up. Never raises for a committed change, which stands whatever happens here."""
        journal = self._journal
        for trail in (self._here, self._there, self._plan.trail):
            trail.close()
        for attempts_left in (2, 1, 0):
            try:
                journal.settle()
                if journal.operations and not journal.is_committed:
                    self._sync_folders()
                break
            except OSError as error:
                if attempts_left:
                    continue
                journal.release()
                log.error("Change %s is left for the next start to settle: %s", self._change.id, error)
                if journal.is_committed:
                    return
                raise Failure(
                    Code.UNKNOWN,
                    f"The change failed, and so did rolling it back: {explain(error).message}",
                    "The server tries again when it stops and when it next starts.",
                ) from error
        with suppress(OSError):  # settling it again later does no harm
            journal.remove()

    def _stage(self) -> None:
        writer = Writer(self._plan.trail, self._here, self._plan.job, keep_owner=True, sync=not self._is_bulk)
        stager = Stager(writer)
        for index, staged in enumerate(self._steps):
            try:
                stager.stage(staged, kept=str(index))
            except FileNotFoundError:  # it was there when the plan was made
                self._verify()  # which names it, if it can
                raise self._conflict(staged.step.location) from None
            except (OSError, Failure) as error:
                raise explain(error, self._plan.sandbox.show(staged.step.location)) from None
        self._plan.trail.close()  # Windows can't rename a folder with a handle open beneath it
        if self._is_bulk or any(isinstance(step, Rewrite) for step in self._plan.steps):
            self._sync_folders()

    def _verify(self) -> None:
        with Trail() as trail:
            for location, stamp in self._plan.relies_on.items():
                if not (status := trail.find(location)) or stamp_of(status) != stamp:
                    raise self._conflict(location)

    def _apply(self) -> None:
        for staged in self._steps:
            step = staged.step
            self._plan.job.advance()
            try:
                for operation in staged.operations:
                    operation.apply(self._here, self._there)
            except OSError as error:
                raise explain(error, self._plan.sandbox.show(step.location)) from None
            # What was displaced can't change by its old name any more, so this last look leaves no gap.
            if isinstance(step, Put) and step.replaces:
                self._check_displaced(staged, step.location, alone(step.replaces))
            elif isinstance(step, Remove):
                self._check_displaced(staged, step.location, step.tree)
            elif isinstance(step, Move) and step.crosses_volumes:
                self._check_displaced(staged, step.source, step.tree)

    def _check_displaced(self, staged: Staged, origin: Location, expected: Tree) -> None:
        staged.found = tree_at(self._here, staged.displaced, self._plan.job)
        found = dict(staged.found)
        if len(found) != len(expected) or not all(
            entry.is_still(origin.join(*names), found.get(names)) for names, entry in expected
        ):
            raise self._conflict(origin)

    def _record(self, change: Change) -> None:
        history, job = self._history, self._plan.job
        if not history.limit:
            return
        place = history.place_of(change.id)
        sync = history.is_kept and not self._is_bulk  # or a power cut could leave undo with half a copy
        writer = Writer(self._here, self._there, job, keep_owner=True, sync=sync, share=True)
        try:
            self._there.folder(place.parent).make_folder(place.name, 0o700)
            for staged in self._steps:
                if change.undoable and staged.effect and staged.effect.kept:
                    old = staged.step.location if self._is_atomic else staged.displaced
                    writer.create(
                        staged.found or tree_at(self._here, old, job), place.join(staged.effect.kept)
                    )
            if history.is_kept and self._is_bulk:
                self._there.folder(place).sync_volume()
            history.draft(change)
        except OSError as error:
            raise Failure(
                explain(error).code,
                f"The old version can't be kept for undo, so nothing was changed: {explain(error).message}",
                "The user can free space, or start the server with --history-dir or --history-size 0.",
            ) from error

    def _sync_folders(self) -> None:
        folders = {place.parent for place in self._temporaries}
        for operation in self._journal.operations:
            folders.update((operation.source.parent, operation.target.parent))
        volumes = set()
        with Trail() as trail:
            for location in sorted(folders):
                with suppress(FileNotFoundError, NotADirectoryError):  # a later step took it away
                    folder = trail.folder(location)
                    if not self._is_bulk:
                        folder.sync()
                    elif (volume := folder.stat().st_dev) not in volumes:
                        volumes.add(volume)
                        folder.sync_volume()

    def _conflict(self, location: Location) -> Failure:
        return Failure(
            Code.CONFLICT,
            "Another program changed this while the call ran, so nothing was changed.",
            "Read it again, then retry.",
            self._plan.sandbox.show(location),
        )


def _flushes_for(step: Step) -> int:
    if isinstance(step, Put) or (isinstance(step, Move) and step.crosses_volumes):
        return len(step.tree)
    return 1
