"""Walking a tree in path order, through the sandbox, without following links."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from filesystem_mcp.errors import explain
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.handles import Listing
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.spelling import MAX_DEPTH
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.ignore import MARKERS, IgnoreRules
from filesystem_mcp.search.patterns import Glob
from filesystem_mcp.search.skipped import Reason, Skipped

_ENVIRONMENT_MARKER = "pyvenv.cfg"


@dataclass(frozen=True, slots=True)
class Filters:
    pattern: Glob | None = None
    exclude: Glob | None = None
    include_hidden: bool = False
    include_ignored: bool = False
    max_depth: int | None = None
    """How many levels of folders to enter below the start."""


class Position(NamedTuple):
    """A place in a walk. It is only ever compared with names, so it needn't exist, and opens nothing."""

    start: int = 0
    names: tuple[str, ...] = ()

    @property
    def order(self) -> tuple[int, str]:
        return self.start, "/".join(self.names)


BEGINNING = Position()


class Visit(NamedTuple):
    """A folder about to be listed."""

    location: Location
    prefix: str
    """Its path below the start, ending in "/" unless empty."""
    rules: IgnoreRules
    """Those of its parent."""
    is_all_there_is: bool = False
    """Whether it is the walk's only start, so that the call fails if it can't be listed."""

    def child(self, name: str, rules: IgnoreRules) -> Visit:
        return Visit(self.location.join(name), f"{self.prefix}{name}/", rules)


class Run(NamedTuple):
    """Files of one folder that are neighbours in path order. There may be none."""

    start: int
    folder: Location
    prefix: str
    files: list[str]

    def position(self, name: str) -> Position:
        return Position(self.start, (*self.prefix.split("/")[:-1], name))

    @property
    def end(self) -> Position:
        """Where a walk goes on after this run."""
        return self.position(self.files[-1] + "\0" if self.files else "")


class Shortcuts(Protocol):
    """Knowledge that spares a walk some work. It accounts for what it leaves out."""

    def passes_over(self, visit: Visit) -> bool: ...

    def listing(self, visit: Visit) -> tuple[Listing, IgnoreRules]:
        """Like `Walker.list`, without the files that needn't be read."""


class Walker:
    def __init__(self, sandbox: Sandbox, trail: Trail, job: Job, filters: Filters) -> None:
        self.sandbox, self.trail, self.job, self.filters = sandbox, trail, job, filters
        self.skipped = Skipped()
        self.shortcuts: Shortcuts | None = None
        self.files_seen = 0
        self.files_ruled_out = 0

    def begin(self, start: Location, *, is_alone: bool = True) -> Visit:
        """Gather the ignore rules from the root down. They can't hide the start itself: it was asked for."""
        rules = IgnoreRules()
        root = self.sandbox.root_of(start)
        if root and not self.filters.include_ignored:
            for depth in range(len(root.location), len(start)):
                folder = Location(start[:depth])
                present = [name for name in MARKERS if self.trail.find(folder.join(name))]
                rules = rules.entering(self.trail, folder, present)
        return Visit(start, "", rules, is_alone)

    def list(self, visit: Visit) -> tuple[Listing, IgnoreRules]:
        """Return a folder's entries that pass the filters, and the rules for its subfolders.

        A folder that can't be read is counted and comes back empty, unless it is all there is.
        """
        self.job.check()
        try:
            listing = self.trail.folder(visit.location).listing()
        except OSError as error:
            if visit.is_all_there_is:
                raise explain(error, self.sandbox.show(visit.location)) from None
            self.skip(visit.location, error)
            return Listing([], [], []), visit.rules
        rules = visit.rules
        if not self.filters.include_ignored:
            if visit.prefix and _ENVIRONMENT_MARKER in listing.files:
                self.skipped.add(Reason.IGNORED)
                return Listing([], [], []), rules
            if present := MARKERS.intersection(listing.files + listing.folders):
                rules = rules.entering(self.trail, visit.location, present)
        self.files_seen += len(listing.files)
        return self._filter(visit, listing, rules), rules

    def is_environment(self, folder: Location) -> bool:
        """Whether `list` would find a virtual environment here, and pass over it."""
        try:
            return not self.filters.include_ignored and bool(
                self.trail.find(folder.join(_ENVIRONMENT_MARKER))
            )
        except OSError:
            return False

    def skip(self, location: Location, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # what vanished meanwhile isn't missed
            self.skipped.add(Reason.UNREADABLE, 1, f"{self.sandbox.show(location)}: {explain(error).message}")

    def runs(self, starts: Sequence[Location], resume: Position = BEGINNING) -> Iterator[Run]:
        """Yield the files from `resume` on. Each folder yields a run, so a caller can stop in time."""
        for index in range(resume.start, len(starts)):
            yield from self.runs_of(starts, index, resume)

    def runs_of(self, starts: Sequence[Location], index: int, resume: Position) -> Iterator[Run]:
        others = set(starts) - {starts[index]}  # a root inside this one gets its own turn
        first = self.begin(starts[index], is_alone=not others)
        stack = [self._steps(index, first, resume.names * (index == resume.start))]
        while stack:
            for step in stack[-1]:
                if isinstance(step, Run):
                    yield step
                elif not (others and step[0].location in others):
                    stack.append(self._steps(index, *step))
                    break
            else:
                stack.pop()

    def _steps(
        self, start: int, visit: Visit, resume: tuple[str, ...]
    ) -> Iterator[Run | tuple[Visit, tuple[str, ...]]]:
        shortcuts = self.shortcuts
        if shortcuts and shortcuts.passes_over(visit):
            return
        listing, rules = shortcuts.listing(visit) if shortcuts else self.list(visit)
        self.skipped.add(Reason.NOT_REGULAR, len(listing.others))
        files = sorted(listing.files)
        folders = sorted(name + "/" for name in listing.folders)  # as they sort within whole paths
        pivot = resume[0] + "/" * (len(resume) > 1) if resume else ""
        folders = folders[bisect_left(folders, pivot) :]
        max_depth = MAX_DEPTH if self.filters.max_depth is None else self.filters.max_depth
        if folders and visit.prefix.count("/") >= max_depth:
            self.skipped.add(Reason.TOO_DEEP, len(folders))
            folders = []
        done = bisect_left(files, pivot)
        if not resume and (done == len(files) or (folders and folders[0] < files[done])):
            yield Run(start, visit.location, visit.prefix, [])
        for folder in folders:
            if (upto := bisect_left(files, folder, done)) > done:
                yield Run(start, visit.location, visit.prefix, files[done:upto])
                done = upto
            yield visit.child(folder[:-1], rules), resume[1:] if folder == pivot else ()
        if done < len(files):
            yield Run(start, visit.location, visit.prefix, files[done:])

    def _filter(self, visit: Visit, listing: Listing, rules: IgnoreRules) -> Listing:
        filters, prefix = self.filters, visit.prefix
        folders, files, others = listing
        if glob := filters.pattern:
            folders, files = glob.worth_entering(prefix, folders), glob.select(prefix, files)
            others = others and glob.select(prefix, others)
        names = folders + files + others
        if not names:
            return Listing([], [], [])
        dropped = set(filters.exclude.select(prefix, names)) if filters.exclude else set()
        if denied := self.sandbox.denied_in(visit.location, names):
            self._drop(Reason.DENIED, denied, dropped)
        if not filters.include_ignored and (ignored := rules.ignored(visit.location, names, folders)):
            self._drop(Reason.IGNORED, ignored, dropped)
        if not filters.include_hidden and "/." in "/" + "/".join(names):
            hidden = {name for name in names if name[0] == "." and not (glob and glob.asks_for(name))}
            self._drop(Reason.HIDDEN, hidden, dropped)
        if not dropped:
            return Listing(folders, files, others)
        return Listing(*([name for name in kind if name not in dropped] for kind in (folders, files, others)))

    def _drop(self, reason: Reason, names: Set[str], dropped: set[str]) -> None:
        self.skipped.add(reason, len(names - dropped))
        dropped |= names
