"""The `list` tool."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.trail import Kind, kind_of
from filesystem_mcp.search.ignore import IgnoreRules
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Position, Visit, Walker
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import Cursor, Pager
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.scope import Visibility
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import timestamp

_MARKS: dict[Kind, str] = {"directory": "/", "file": "", "symlink": "  (link)", "other": "  (special)"}
_SortKey = tuple[bool, str, str]


class ListArguments(Visibility):
    path: str | None = None
    max_depth: Annotated[int, Field(ge=1, le=1000, description="Default 1: children only")] = 1
    max_entries: Annotated[int, Field(ge=1, le=20_000)] = 1000
    details: Annotated[bool, Field(description="Add size and time")] = False
    cursor: str | None = None


class _Item(NamedTuple):
    start: int
    folder: Visit
    name: str
    kind: Kind
    branch: str

    @property
    def cursor(self) -> Cursor:
        names = (*self.folder.prefix.split("/")[:-1], self.name)
        return Cursor(Position(self.start, names), offset=int(self.kind != "directory"))


def _sort_key(name: str, is_file: bool) -> _SortKey:
    """Folders first, then as in a dictionary: case and accents only break ties."""
    if name.isascii():
        return is_file, name.lower(), name
    letters = (char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return is_file, "".join(letters).casefold(), name


@dataclass
class _Level:
    visit: Visit
    rules: IgnoreRules
    keys: list[_SortKey]
    others: set[str]
    indent: str
    index: int = 0


class _Tree:
    def __init__(self, walker: Walker, max_depth: int) -> None:
        self._walker, self._max_depth = walker, max_depth
        self.empty_starts: list[int] = []

    def items(self, starts: Sequence[Location], start: int, resume: Cursor) -> Iterator[_Item]:
        stack = [self._level(self._walker.begin(starts[start], is_alone=len(starts) == 1), "")]
        if not stack[0].keys:
            self.empty_starts.append(start)
        names = resume.position.names if resume.position.start == start else ()
        for depth, name in enumerate(names, 1):
            level = stack[-1]
            key = _sort_key(name, depth == len(names) and bool(resume.offset))
            level.index = bisect_left(level.keys, key)
            if depth == len(names) or level.keys[level.index : level.index + 1] != [key]:
                break
            level.index += 1
            stack.append(self._enter(level, name))
        while stack:
            level = stack[-1]
            if level.index == len(level.keys):
                stack.pop()
                continue
            is_file, _, name = level.keys[level.index]
            level.index += 1
            branch = level.indent + ("└── " if level.index == len(level.keys) else "├── ")
            yield _Item(start, level.visit, name, self._kind(level, name) if is_file else "directory", branch)
            if not is_file and len(stack) < self._max_depth:
                stack.append(self._enter(level, name))

    def _enter(self, parent: _Level, name: str) -> _Level:
        indent = parent.indent + ("    " if parent.index == len(parent.keys) else "│   ")
        return self._level(parent.visit.child(name, parent.rules), indent)

    def _level(self, visit: Visit, indent: str) -> _Level:
        walker = self._walker
        listing, rules = walker.list(visit)
        folders = [name for name in listing.folders if not walker.is_environment(visit.location.join(name))]
        walker.skipped.add(Reason.IGNORED, len(listing.folders) - len(folders))
        keys = [_sort_key(name, False) for name in folders]
        keys += [_sort_key(name, True) for name in chain(listing.files, listing.others)]
        return _Level(visit, rules, sorted(keys), set(listing.others), indent)

    def _kind(self, level: _Level, name: str) -> Kind:
        if name not in level.others:
            return "file"
        status = self._walker.trail.find(level.visit.location.join(name))
        return "symlink" if status and kind_of(status) == "symlink" else "other"


def run(call: Call, arguments: ListArguments) -> Reply:
    starts, pager, walker = call.starts(arguments.path), Pager(call, arguments), arguments.walker(call)
    if call.is_one_file(starts):
        raise Failure(Code.NOT_DIRECTORY, "This is not a folder.", "Use read or stat.", arguments.path)
    tree, first = _Tree(walker, arguments.max_depth), pager.cursor.position.start
    found = chain.from_iterable(tree.items(starts, i, pager.cursor) for i in range(first, len(starts)))

    items: list[_Item] = []
    count = folders = files = 0
    stopped_at = None
    for item in found:
        if count and call.job.expired:
            stopped_at = item.cursor
            break
        count, folders, files = count + 1, folders + (item.kind == "directory"), files + (item.kind == "file")
        if len(items) <= arguments.max_entries:
            items.append(item)
        elif not pager.is_first:
            break
    totals: tuple[int, ...] = (count, files, folders) if pager.is_first and not stopped_at else ()

    entries = [_entry(call, starts, item, details=arguments.details) for item in items]
    bare = [_heading(call, starts[index]) for index in tree.empty_starts if items]
    notes = [f"// nothing to show in {', '.join(bare)}"] if bare else []
    page = pager.page(
        _rows(call, starts, items, entries),
        lambda index: items[index].cursor,
        size=arguments.max_entries,
        totals=totals,
        known=count,
        stopped_at=stopped_at,
        notes=notes + walker.skipped.notes(),
        empty="\n".join(f"{_heading(call, start)}\n(nothing to show)" for start in starts),
    )
    by_parent = sorted(range(page.count), key=lambda index: (items[index].start, items[index].folder.prefix))
    totals = totals or pager.cursor.totals or (pager.cursor.shown + count, files, folders)
    data = {
        "path": escape(starts[0].path) if len(starts) == 1 else ".",
        "entries": [entries[index] for index in by_parent],
        "entryCount": page.count,
        **dict(zip(("totalEntries", "totalFiles", "totalDirectories"), totals, strict=False)),
        **({"stoppedReason": "timeout"} if stopped_at else {}),
    }
    return page.reply(data | walker.skipped.as_data())


def _entry(call: Call, starts: Sequence[Location], item: _Item, *, details: bool) -> Data:
    name = escape(item.name)
    path = (
        call.show(item.folder.location.join(item.name))
        if len(starts) > 1
        else escape(item.folder.prefix) + name
    )
    entry: Data = {"name": name, "relativePath": path, "type": item.kind}
    if details:
        with suppress(OSError):
            status = call.trail.stat(item.folder.location.join(item.name))
            entry |= {"size": status.st_size} if item.kind == "file" else {}
            entry["modified"] = timestamp(status.st_mtime)
    return entry


def _rows(
    call: Call, starts: Sequence[Location], items: Sequence[_Item], entries: Sequence[Data]
) -> list[str]:
    rows, start = [], -1
    for item, entry in zip(items, entries, strict=True):
        row = item.branch + entry["name"] + _MARKS[item.kind]
        if "modified" in entry:
            row += (f"  {entry['size']} B" if "size" in entry else "") + f"  {entry['modified'][:19]}Z"
        if item.start != start:
            start = item.start
            midway = f"  (going on in {call.show(item.folder.location)})" if item.folder.prefix else ""
            row = f"{_heading(call, starts[start])}{midway}\n{row}"
        rows.append(row)
    return rows


def _heading(call: Call, folder: Location) -> str:
    shown = call.show(folder)
    return (escape(folder.path) if shown == "." else shown).removesuffix("/") + "/"


TOOL = Tool(
    "list",
    "List",
    "Show a folder as a tree; without path, all roots. Dot names and git-ignored ones are left out "
    "unless included.",
    ListArguments,
    run,
)
