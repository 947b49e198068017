import errno
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes import guards
from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox.handles import Listing, check_names
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import appearance, escape, fold
from filesystem_mcp.sandbox.spelling import names_folder, parse
from filesystem_mcp.search.ignore import IgnoreRules
from filesystem_mcp.search.patterns import Glob
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Filters, Visit, Walker
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.batches import attempt_each, refusal, values_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import MAX_LISTED, carry_out
from filesystem_mcp.tools.kit.reply import Reply, present
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import first_of

_WAY_ON = "If the user wants it replaced, call again with overwrite: true."
_FOLDER_AND_GLOB = re.compile(r"((?:[^*?\[{]*[/\\])?)([^/]*[*?\[{].*)", re.DOTALL)


class OneMove(Arguments):
    source: str
    destination: Annotated[str, Field(description="The new path, or folder/")]

    @property
    def glob_parts(self) -> tuple[str, str] | None:
        """The source's leading folder and the rest, if the source may be a glob."""
        match = _FOLDER_AND_GLOB.fullmatch(self.source) if names_folder(self.destination) else None
        return (match[1] or "./", match[2]) if match else None

    @property
    def sources_used(self) -> list[str]:
        return [self.source, *(self.glob_parts or ())[:1]]


class MoveArguments(Arguments):
    moves: Annotated[list[OneMove], Field(min_length=1, max_length=100)]
    is_copy: Annotated[bool, Field(alias="copy")] = False
    overwrite: bool = False

    def paths_used(self) -> Sequence[str | None]:
        sources = [] if self.is_copy else [path for move in self.moves for path in move.sources_used]
        return sources + [move.destination for move in self.moves]

    def paths_only_read(self) -> Sequence[str]:
        return [path for move in self.moves for path in move.sources_used] if self.is_copy else ()


@dataclass(frozen=True, slots=True)
class _Moved:
    source: Location
    destination: Location
    is_skipped: bool = False
    left_out: int = 0


class _Mover:
    def __init__(self, call: Call, plan: Plan, arguments: MoveArguments) -> None:
        self._call, self._plan, self._arguments = call, plan, arguments
        self._arrivals: set[Location] = set()
        self.walker = Walker(
            call.sandbox, call.trail, call.job, Filters(include_hidden=True, include_ignored=True)
        )

    def plan(self, move: OneMove) -> list[_Moved]:
        call, into = self._call, names_folder(move.destination)
        destination = call.resolve(move.destination, follow=into, write=True)
        sources = self._sources(move, destination)
        if into:
            return [self._one(source, destination.join(source.name)) for source in sources]
        spelt = os.path.basename(parse(move.destination))
        if destination == sources[0] and fold(appearance(spelt)) == fold(appearance(destination.name)):
            check_names([spelt])
            destination = destination.parent.join(spelt)  # only its case, Unicode form or spaces change
        return [self._one(sources[0], destination)]

    def _sources(self, move: OneMove, destination: Location) -> list[Location]:
        """An entry that exists under the very name wins over the glob."""
        try:
            source = self._call.resolve(move.source, follow=False, write=not self._arguments.is_copy)
            self._plan.entry(source)
        except (OSError, Failure) as error:
            if not (parts := move.glob_parts):
                if "*" in move.source and explain(error).errno == errno.ENOENT:
                    raise Failure(
                        Code.NOT_FOUND, "No entry has this name.", "For a glob, end the destination with /."
                    ) from None
                raise
        else:
            return [source]
        found = [place for place in self._expand(*parts) if not destination.is_within(place)]
        if not found:
            raise Failure(
                Code.NOT_FOUND, "No entry has this name, or matches it as a glob.", "Try it with find_files."
            )
        return found

    def _expand(self, folder: str, pattern: str) -> Iterator[Location]:
        glob, walker = Glob(["./" + pattern]), self.walker
        is_deep = "**" in pattern
        walker.filters = Filters(include_hidden=True, include_ignored=not is_deep)
        pending = [walker.begin(self._call.resolve(folder))]
        changed = {place.parent for place in self._plan.touched}
        while pending:
            visit = pending.pop()
            listing, rules = self._list(visit, is_changed=visit.location in changed)
            hidden = {name for name in listing.names if name[0] == "." and not glob.asks_for(name)}
            matched = set(glob.select(visit.prefix, listing.names))
            walker.skipped.add(Reason.HIDDEN, len(matched & hidden))
            yield from map(visit.location.join, sorted(matched - hidden))
            entered = glob.worth_entering(visit.prefix, list(set(listing.folders) - matched - hidden))
            pending += [visit.child(name, rules) for name in sorted(entered, reverse=True)]

    def _list(self, visit: Visit, *, is_changed: bool) -> tuple[Listing, IgnoreRules]:
        """List a folder as the call's earlier moves leave it. No ignore rule hides what they bring."""
        plan, folder = self._plan, visit.location
        is_in_place = plan.entry(folder).origin == folder
        listing, rules = self.walker.list(visit) if is_in_place else (Listing([], [], []), visit.rules)
        if is_in_place and not is_changed:
            return listing, rules
        names, listed = plan.names_in(folder), set(listing.names)
        denied, listing = self._call.sandbox.denied_in(folder, names), Listing([], [], [])
        self.walker.skipped.add(Reason.DENIED, 0 if is_in_place else len(denied))
        for name in names:
            entry = plan.entry(folder.join(name))
            if name not in denied and (name in listed or entry.origin != folder.join(name)):
                (listing.folders if entry.kind == "directory" else listing.files).append(name)
        return listing, rules

    def _one(self, source: Location, destination: Location) -> _Moved:
        call, plan, is_copy = self._call, self._plan, self._arguments.is_copy
        if source == destination:
            return _Moved(source, destination)
        with call.about(call.show(destination)):
            call.sandbox.check(destination, write=True)
            old = plan.find(destination)
            if old and destination in self._arrivals:
                raise Failure(
                    Code.CONFLICT, "Two entries of this call would get this name.", "Rename one of them."
                )
            if old and plan.is_respelling(source, destination):
                old = None
            if old and not self._may_replace(source, destination):
                return _Moved(source, destination, is_skipped=True)
        self._arrivals.add(destination)
        with call.about(call.show(source)):
            if is_copy:
                return _Moved(source, destination, left_out=plan.copy(source, destination))
            if old:
                plan.make_way(destination, plan.entry(source))
            plan.move(source, destination)
        return _Moved(source, destination)

    def _may_replace(self, source: Location, destination: Location) -> bool:
        plan = self._plan
        if source.is_within(destination) or destination.is_within(source):
            raise Failure(
                Code.INVALID_INPUT, "A folder can't take the place of what it holds, or the reverse."
            )
        plan.check_same_sort(destination, plan.entry(source))
        lost = plan.tree(destination)
        if self._arguments.is_copy:  # a copy merges folders
            arriving = dict(guards.copyable(plan.sandbox, plan.tree(source), source, destination))
            lost = [item for item in lost if item[0] in arriving]
        shown = self._call.show(destination)
        return self._arguments.overwrite or self._call.consent.to_lose(lost, shown, "overwrite", _WAY_ON)


def run(call: Call, arguments: MoveArguments) -> Reply:
    moves = arguments.moves
    paths = [path for move in moves for path in (*move.sources_used, move.destination)]
    with call.planning(paths, follow=False) as plan:
        mover = _Mover(call, plan, arguments)
        outcomes = attempt_each(call, moves, lambda move: move.source, mover.plan)
        groups = values_of(outcomes)
        if groups is None:
            failures = [
                {"source": move.source, "destination": move.destination, "error": outcome.as_data()}
                for move, outcome in zip(moves, outcomes, strict=True)
                if isinstance(outcome, Failure)
            ]
            return refusal(call, [], outcomes, {"moves": [], "failures": failures})
        receipt = carry_out(call, plan)

    everything = [item for group in groups for item in group]
    done, skipped = [i for i in everything if not i.is_skipped], [i for i in everything if i.is_skipped]
    verb, left_out = "copy" if arguments.is_copy else "move", sum(item.left_out for item in done)
    rows = first_of([f"{verb}: {call.show(i.source)} → {call.show(i.destination)}" for i in done], MAX_LISTED)
    if len(done) > MAX_LISTED:
        folders = Counter(item.destination.parent for item in done)
        shares = [f"{count} into {call.show(folder)}/" for folder, count in folders.items()]
        rows.append(f"// in all: {', '.join(first_of(shares, MAX_LISTED))}")
    rows += first_of([f"skipped: {call.show(item.source)}" for item in skipped], MAX_LISTED)
    if left_out:
        rows.append(f"// left out: {left_out} denied, write-protected or special entries")
    data = {"moves": [{"from": escape(i.source.path), "to": escape(i.destination.path)} for i in done]}
    kept = [
        move.destination + escape(item.source.name) * names_folder(move.destination)
        for move, group in zip(moves, groups, strict=True)
        for item in group
        if item.is_skipped
    ]
    data |= present(skipped=kept, leftOut=left_out or None)
    return receipt.reply(call, rows + mover.walker.skipped.notes(), data)


TOOL = Tool(
    "move",
    "Move",
    "Move, rename or copy files and folders, all or none. A destination ending in / means into that folder; "
    "source may then be a glob.",
    MoveArguments,
    run,
    writes=True,
)
