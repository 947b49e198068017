import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.search.walk import Filters, Position, Run, Walker
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import Cursor, Pager
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.scope import GlobText, Scope, relative_path
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import first_of

_MAX_FOLDERS_NAMED = 10
_SortKey = tuple[int, str, int, str]
_File = tuple[_SortKey | None, Run, str]


class FindArguments(Scope):
    pattern: Annotated[GlobText, Field(min_length=1, description="Glob, or part of a name")]
    sort_by: Literal["path", "name", "modified", "size"] = "path"
    max_results: Annotated[int, Field(ge=1, le=10_000)] = 100
    cursor: str | None = None

    def _filters(self, *, loose: bool = True) -> Filters:
        return super()._filters(loose=loose)


class _Finder:
    """Sorts what it can walk in time. If that isn't all, the rest is sorted by itself on later pages."""

    def __init__(self, walker: Walker, starts: Sequence[Location], cursor: Cursor) -> None:
        self._walker, self._starts, self._cursor = walker, starts, cursor
        self.count = 0
        self.stopped_at: Position | None = cursor.until
        self._empty_handed: list[Run] = []

    def folders_that_fit(self) -> list[Location]:
        """Among those that were entered before any file was found."""
        by_path = {run.prefix.removesuffix("/"): run.folder for run in self._empty_handed if run.prefix}
        glob = self._walker.filters.pattern
        return [by_path[path] for path in glob.select("", list(by_path))] if glob else []

    def in_path_order(self, wanted: int, *, count_all: bool) -> list[_File]:
        files: list[_File] = []
        for run in self._runs():
            if len(files) < wanted:
                files += [(None, run, name) for name in run.files[: wanted - len(files)]]
            elif not count_all:
                break
        return files

    def sorted_by(self, order: str, wanted: int) -> list[_File]:
        first = self._cursor.key
        files = (file for file in self._keyed(order) if first is None or file[0] >= first)
        return list(heapq.nsmallest(wanted, files, key=lambda file: file[0]))

    def _keyed(self, order: str) -> Iterator[tuple[_SortKey, Run, str]]:
        for run in self._runs():
            for name in run.files:
                if order == "name":
                    yield (0, name.casefold(), run.start, run.prefix + name), run, name
                    continue
                with suppress(OSError):  # it has gone meanwhile
                    status = self._walker.trail.folder(run.folder).stat(name)
                    amount = status.st_size if order == "size" else status.st_mtime_ns
                    yield (-amount, "", run.start, run.prefix + name), run, name

    def _runs(self) -> Iterator[Run]:
        begin, until, job = self._cursor.position, self._cursor.until, self._walker.job
        for run in self._walker.runs(self._starts, begin):
            if until and run.end.order > until.order:
                yield run._replace(files=[n for n in run.files if run.position(n).order < until.order])
                return
            self.count += len(run.files)
            if not self.count:
                self._empty_handed.append(run)
            yield run
            job.advance(len(run.files))
            if job.expired and not until and run.end.order > begin.order:
                self.stopped_at = run.end
                return


def run(call: Call, arguments: FindArguments) -> Reply:
    starts, pager, walker = call.starts(arguments.path), Pager(call, arguments), arguments.walker(call)
    if call.is_one_file(starts):
        raise Failure(
            Code.NOT_DIRECTORY, "This is not a folder.", "Put the file's name in pattern.", arguments.path
        )
    finder, wanted = _Finder(walker, starts, pager.cursor), arguments.max_results + 1
    if arguments.sort_by == "path":
        files = finder.in_path_order(wanted, count_all=pager.is_first)
    else:
        files = finder.sorted_by(arguments.sort_by, wanted)

    def cursor_at(index: int) -> Cursor:
        key, found_in, name = files[index]
        if key is None:
            return Cursor(found_in.position(name))
        return Cursor(pager.cursor.position, key=key, until=finder.stopped_at)

    locations = [found_in.folder.join(name) for _, found_in, name in files]
    totals = (finder.count,) if pager.is_first and not finder.stopped_at else ()
    page = pager.page(
        list(map(call.show, locations)),
        cursor_at,
        size=arguments.max_results,
        totals=totals,
        known=finder.count * pager.is_first,
        stopped_at=finder.stopped_at and Cursor(finder.stopped_at),
        notes=walker.skipped.notes() + (_miss_notes(call, arguments, finder) if totals == (0,) else []),
    )
    results = [{"path": relative_path(call, starts, location)} for location in locations[: page.count]]
    data = {
        "root": escape(starts[0].path) if len(starts) == 1 else ".",
        "results": results,
        "totalMatches": (totals or pager.cursor.totals or (pager.cursor.shown + len(files),))[0],
        "filesScanned": walker.files_seen,
        **({"stoppedReason": "timeout"} if finder.stopped_at else {}),
    }
    return page.reply(data | walker.skipped.as_data())


def _miss_notes(call: Call, arguments: FindArguments, finder: _Finder) -> list[str]:
    if folders := [call.show(folder) + "/" for folder in finder.folders_that_fit()]:
        return [
            f"// only files are found; folders that fit: {', '.join(first_of(folders, _MAX_FOLDERS_NAMED))}"
        ]
    return arguments.glob_notes(0) if "/" in arguments.pattern or "," in arguments.pattern else []


TOOL = Tool(
    "find_files",
    "Find files",
    "Find files by name. A glob without / matches at any depth, and ignores case unless it has a capital. "
    "Newest or largest sort first.",
    FindArguments,
    run,
)
