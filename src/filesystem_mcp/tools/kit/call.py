"""One run of one tool: its view of the sandbox, and its way to the executor."""

from __future__ import annotations

import errno
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.changes.records import Change
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.resolution import resolve
from filesystem_mcp.sandbox.spelling import names_folder
from filesystem_mcp.sandbox.trail import Trail, kind_of
from filesystem_mcp.tools.kit.consent import Consent
from filesystem_mcp.tools.kit.services import Services


class Call:
    def __init__(self, tool: str, services: Services, job: Job, consent: Consent | None = None) -> None:
        self.tool, self.services, self.job = tool, services, job
        self.consent = consent or Consent()
        self.settings = services.settings
        self.max_output = services.settings.max_output
        self.sandbox = services.access.sandbox
        self.show = self.sandbox.show
        self.trail = Trail()
        self._stale: Container[Location] = ()

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *_: object) -> None:
        self.trail.close()

    def resolve(self, path: str, *, follow: bool = True, write: bool = False) -> Location:
        return resolve(self.sandbox, self.trail, path, follow=follow, write=write, stale=self._stale)

    def check_link_target(self, location: Location) -> None:
        """Refuse a link that leads out of reach: its text would give away the name of what is there."""
        try:
            self.resolve(self.show(location))
        except Failure as failure:
            if failure.code is Code.ACCESS_DENIED:
                raise

    def starts(self, path: str | None) -> list[Location]:
        """Return what `path` names, which exists, or without one every root that does."""
        roots = self.sandbox.roots
        if path is None and len(roots) != 1:
            if found := [root.location for root in roots if self._may_exist(root.location)]:
                return found
            raise self.sandbox.outside("No allowed folder is available.")
        location = self.resolve(path or ".")
        with self.about(path or "."):
            self.trail.stat(location)
        return [location]

    def is_one_file(self, starts: Sequence[Location]) -> bool:
        """Whether there is no folder to walk. Of several starts, the walk counts those it can't list."""
        return len(starts) == 1 and kind_of(self.trail.stat(starts[0])) != "directory"

    def _may_exist(self, location: Location) -> bool:
        try:
            return self.trail.find(location) is not None
        except OSError:  # such as a network volume that has lost its server
            return True

    @contextmanager
    def about(self, path: str) -> Iterator[None]:
        """Name `path` in any failure that doesn't name one yet."""
        try:
            yield
        except (OSError, Failure) as error:
            raise explain(error, path) from None

    def failure(self, error: OSError | Failure, path: str | None = None) -> Failure:
        """Return what to tell the caller. Every failure passes through here once, so denials are audited."""
        failure = explain(error, path)
        failure.__traceback__ = failure.__context__ = None  # their frames hold whole files, in a cycle
        if failure.errno == errno.ENOENT and "*" in (failure.path or ""):
            failure.suggestion = "This path takes no wildcards: find the names first."
        if failure.code is Code.ACCESS_DENIED:
            self.services.audit.denial(self.tool, failure)
        return failure

    @contextmanager
    def planning(self, paths: Iterable[str], *, follow: bool = True) -> Iterator[Plan]:
        """Lock the folders that hold `paths`, and yield a plan. Resolve the paths inside, under the lock."""
        folders = []
        for path in paths:
            with suppress(Failure):  # it will fail again, as one item
                location = self.resolve(path, follow=follow or names_folder(path))
                folders.append(location.parent if self.sandbox.root_of(location.parent) else location)
        with self.planning_in(folders) as plan:
            yield plan

    @contextmanager
    def planning_in(self, folders: Iterable[Location]) -> Iterator[Plan]:
        with self.services.executor.planning(self.sandbox, folders, self.job) as plan:
            self.trail.close()  # folders may have moved during the wait
            self.job.restart_clock()
            self._stale = plan.touched
            yield plan

    def status_of(self, location: Location) -> os.stat_result | None:
        """For describing a change. It stands by now, so nothing may be reported as its failure."""
        with suppress(OSError):
            return self.trail.stat(location)
        return None

    def commit(self, plan: Plan, *, undoes: str | None = None, ask: bool = True) -> Change | None:
        """Carry the plan out, once the person has agreed where they must. None if it is empty."""
        executor = self.services.executor
        if not plan.steps:
            return None
        if ask:
            size = plan.bytes_to_keep
            has_history = executor.can_keep(0)
            self.consent.before_commit(
                size, plan.relies_on, undoable=executor.can_keep(size), has_history=has_history
            )
        self.trail.close()
        return executor.commit(plan, self.tool, undoes)
