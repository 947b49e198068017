"""The two tools that walk a tree. Each gives all of it or an error, and names any folder it couldn't read."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.handles import Listing
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.spelling import MAX_DEPTH
from filesystem_mcp.sandbox.trail import Kind
from filesystem_mcp.search.patterns import Glob
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Filters, Visit, Walker
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.scope import GlobText
from filesystem_mcp.tools.kit.wording import counted, first_of
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, check_size, locate, text_reply
from filesystem_mcp.tools.reference.failures import operation
from filesystem_mcp.tools.reference.listing import kinds_in
from filesystem_mcp.tools.reference.patterns import NameGlob, Pattern, exclusions

_NARROW_IT = "Start from a deeper folder, or leave some out with excludePatterns."
_MAX_NOTED = 20
_TYPES: dict[Kind, str] = {"directory": "directory", "file": "file", "symlink": "symlink", "other": "file"}
_json_string = json.JSONEncoder(ensure_ascii=False).encode

Exclusions = Annotated[
    list[GlobText],
    Field(default_factory=list, max_length=1000, description="Globs. One with no * matches at any depth"),
]


class TreeArguments(OnePath):
    exclude_patterns: Exclusions


class SearchArguments(OnePath):
    pattern: GlobText
    exclude_patterns: Exclusions


class _Walk:
    """With `toward`, it may pass over the files that don't match, and the folders that can hold no match."""

    def __init__(self, call: Call, arguments: TreeArguments | SearchArguments, toward: Glob | None = None):
        self._call, self._toward = call, toward
        self.start = locate(call, arguments.path)
        with operation("scandir", self.start):  # the walker would word this failure in its own way
            call.trail.folder(self.start).listing()
        exclude, self._negated = exclusions(arguments.exclude_patterns)
        # A walker drops the folders that aren't worth entering, but these may be matches themselves.
        pattern = toward if isinstance(toward, NameGlob) else None
        filters = Filters(pattern, exclude, include_hidden=True, include_ignored=True)
        self._walker = Walker(call.sandbox, call.trail, call.job, filters)

    def folders(self) -> Iterator[tuple[Visit, Listing]]:
        """Yield them in no order."""
        job, toward, pending = self._call.job, self._toward, [self._walker.begin(self.start)]
        while pending:
            visit = pending.pop()
            listing, rules = self._walker.list(visit)
            for pattern in self._negated:
                kept = (set(names).difference(pattern.select(visit.prefix, names)) for names in listing)
                listing = Listing(*map(list, kept))
            yield visit, listing
            job.advance(len(listing.files))
            if listing.folders:
                names = toward.worth_entering(visit.prefix, listing.folders) if toward else listing.folders
                pending += [visit.child(name, rules) for name in names]
                if names and len(visit.location) - len(self.start) >= MAX_DEPTH:
                    raise Failure(Code.TOO_LARGE, f"The tree is over {MAX_DEPTH:,} folders deep.", _NARROW_IT)
            if pending and job.expired:
                message = f"ETIMEDOUT: The walk didn't finish within the --timeout of {job.seconds:g} s."
                raise Failure(Code.TIMEOUT, message, _NARROW_IT)

    @property
    def notes(self) -> list[str]:
        skipped = self._walker.skipped
        if unreadable := skipped.counts[Reason.UNREADABLE]:
            return [f"Incomplete: {counted(unreadable, 'folder')} could not be read.", *skipped.examples]
        return []


def directory_tree(call: Call, arguments: TreeArguments) -> Reply:
    walk = _Walk(call, arguments)
    folders, size = dict[str, dict[str, Kind]](), 0
    for visit, listing in walk.folders():
        folders[visit.prefix] = kinds = kinds_in(call, visit.location, listing)
        size += sum(map(len, kinds))
        check_size(call, size, _NARROW_IT)
    pieces, size = [], 0
    for piece in _tree_json(folders):
        pieces.append(piece)
        size += len(piece)
        check_size(call, size, _NARROW_IT)
    return text_reply("".join(pieces), walk.notes)


def _tree_json(folders: dict[str, dict[str, Kind]]) -> Iterator[str]:
    """Yield what `json.dumps(indent=2)` would, without its limit on depth."""
    stack = [("", iter(sorted(folders[""].items())))]
    before = ""
    yield "["
    while stack:
        prefix, entries = stack[-1]
        margin = "\n" + "    " * (len(stack) - 1)
        for name, kind in entries:
            label = _json_string(escape(name))
            node = f'{before}{margin}  {{{margin}    "name": {label},{margin}    "type": "{_TYPES[kind]}"'
            if kind == "directory":
                yield f'{node},{margin}    "children": ['
                stack.append((f"{prefix}{name}/", iter(sorted(folders[f"{prefix}{name}/"].items()))))
                before = ""
                break
            yield f"{node}{margin}  }}"
            before = ","
        else:
            stack.pop()
            yield (margin if before else "") + "]" + (margin[:-2] + "}" if stack else "")
            before = ","


def search_files(call: Call, arguments: SearchArguments) -> Reply:
    pattern = Pattern(arguments.pattern)
    walk = _Walk(call, arguments, pattern.widest)
    found, near, size = list[str](), list[str](), 0
    for visit, listing in walk.folders():
        prefix, names = visit.prefix, listing.names
        if not names:
            continue
        hits = pattern.select(prefix, names)
        if pattern.widest and len(hits) < len(names):
            misses = list(set(names).difference(hits)) if hits else names
            near += [prefix + name for name in pattern.widest.select(prefix, misses)]
        if listing.others:
            hits = [name for name in hits if name not in listing.others or _in_reach(call, visit, name)]
        if hits:
            found += [prefix + name for name in hits]
            size += len(prefix) * len(hits) + sum(map(len, hits))
            check_size(call, size, _NARROW_IT)
    text, notes = "\n".join(_absolute(walk.start, found)), walk.notes
    check_size(call, len(text), _NARROW_IT)
    if near:
        notes += ["These match only if case is ignored:", *first_of(_absolute(walk.start, near), _MAX_NOTED)]
    return text_reply(text or "No matches found", notes)


def _in_reach(call: Call, visit: Visit, name: str) -> bool:
    try:
        call.check_link_target(visit.location.join(name))
    except Failure:
        return False
    return True


def _absolute(start: Location, paths: list[str]) -> list[str]:
    """Return the paths depth first: with NUL between names, a folder's entries sort right after it."""
    top, keys = os.path.join(start.path, ""), sorted([path.replace("/", "\0") for path in paths])
    return [escape(top + key.replace("\0", os.sep)) for key in keys]


DIRECTORY_TREE = adapter(
    "directory_tree",
    "Directory Tree",
    "Get all that is beneath a folder as nested JSON: each entry's name, type and, for a folder, children.",
    TreeArguments,
    directory_tree,
)
SEARCH_FILES = adapter(
    "search_files",
    "Search Files",
    "Find files and folders by a case-sensitive glob on their path below path: *.py is the top level only, "
    "**/*.py any depth. Gives absolute paths.",
    SearchArguments,
    search_files,
)
