import re
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Annotated

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.search.engine import Found, Reached, Search
from filesystem_mcp.search.hits import Output, Request
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Position
from filesystem_mcp.text.decoding import UTF8
from filesystem_mcp.text.matching import Query
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import Cursor, Pager
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.scope import Scope, SearchPattern, literal_notes, relative_path
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import counted, first_of

# How far a first page looks past its own end, for the sake of an exact total.
_MAX_COUNTED = 10_000
_MAX_FILES_COUNTED = 2_000
_MAX_ENCODINGS_NAMED = 5


class SearchArguments(Scope):
    search_pattern: SearchPattern
    is_regex: bool = False
    case_sensitive: bool = False
    whole_word: bool = False
    context: Annotated[int, Field(ge=0, le=10, description="Lines around, up to 10")] = 0
    output: Annotated[Output, Field(description="files and counts give one line per file")] = "lines"
    encoding: str | None = None
    max_results: Annotated[int, Field(ge=1, le=10_000)] = 500
    cursor: str | None = None


class _Harvest:
    """Takes a page's worth of a search and one item more. An item is a line, or else a file."""

    def __init__(self, call: Call, arguments: SearchArguments, search: Search) -> None:
        self._call, self._arguments, self._search = call, arguments, search
        self._room = call.max_output
        self._file: Location | None = None
        self._path_length = 0
        self._scanned_when_full: int | None = None
        self.found: list[Found] = []
        self.items = self.lines = self.files = 0
        self.is_complete = False
        self.out_of_time_at: Reached | None = None

    def gather(self, events: Generator[Found | Reached], resume: Reached, *, count_on: bool) -> None:
        with closing(events):
            for event in events:
                if isinstance(event, Found):
                    self._add(event)
                elif self._call.job.expired and event.is_after(resume):
                    self.out_of_time_at = event
                    return
                if self._scanned_when_full is not None and not (count_on and self._is_worth_counting_on()):
                    return
        self.is_complete = True

    def _add(self, item: Found) -> None:
        hit, by_line = item.hit, self._arguments.output == "lines"
        is_new_file, self._file = item.location != self._file, item.location
        self.files += is_new_file
        self.items += by_line or is_new_file
        self.lines += 1 if by_line else hit.matches
        if self._scanned_when_full is not None:
            return
        if not (by_line or is_new_file):  # a big file is counted block by block
            last = self.found[-1]
            self.found[-1] = last._replace(hit=last.hit._replace(matches=last.hit.matches + hit.matches))
            return
        self.found.append(item)
        if len(self.found) > self._arguments.max_results or self._room < 0:
            self._scanned_when_full = self._search.files_scanned
        if is_new_file:
            self._path_length = len(self._call.show(item.location))
        self._room -= self._path_length + 1 + (len(f":{hit.line}: {hit.content}") if by_line else 0)
        if self._arguments.output != "counts":  # which reads everything anyway
            room_left = self._room / self._call.max_output
            self._search.page_filled = max(len(self.found) / self._arguments.max_results, 1 - room_left)

    def _is_worth_counting_on(self) -> bool:
        files_since = self._search.files_scanned - (self._scanned_when_full or 0)
        return self._arguments.output == "counts" or (
            self.items <= _MAX_COUNTED and files_since <= _MAX_FILES_COUNTED
        )


def run(call: Call, arguments: SearchArguments) -> Reply:
    if "\n" in arguments.search_pattern:
        raise Failure(
            Code.INVALID_INPUT, "Matches can't span lines.", "Search for one of the lines, with context."
        )
    starts, pager, walker = call.starts(arguments.path), Pager(call, arguments), arguments.walker(call)
    query = Query(
        arguments.search_pattern, arguments.is_regex, arguments.case_sensitive, arguments.whole_word
    )
    services, output = call.services, arguments.output
    request = Request(
        query, services.decoder.forcing(arguments.encoding), output, arguments.context * (output == "lines")
    )
    search = Search(services.searcher, request, walker)
    resume = Reached(pager.cursor.position, max(pager.cursor.offset, 1))
    with call.about(arguments.path or "."):
        if call.is_one_file(starts):
            events = search.in_file(starts[0], Position(), resume.line)
        else:
            events = search.in_trees(starts, resume)
        harvest = _Harvest(call, arguments, search)
        harvest.gather(events, resume, count_on=pager.is_first)

    found, stopped = harvest.found, harvest.out_of_time_at
    notes = _encoding_notes(call, found[: arguments.max_results]) + walker.skipped.notes()
    totals: tuple[int, ...] = (
        (harvest.items, harvest.lines, harvest.files) if pager.is_first and harvest.is_complete else ()
    )
    if totals and not found:
        unread = (Reason.BINARY, Reason.UNREADABLE, Reason.TOO_LARGE)
        fitting = search.files_scanned + sum(walker.skipped.counts[reason] for reason in unread)
        notes += arguments.glob_notes(fitting) or _miss_notes(query)
    if totals and found and output == "counts":
        notes.insert(0, f"// {counted(harvest.lines, 'line')} in {counted(harvest.files, 'file')}")
    page = pager.page(
        _line_rows(call, found, arguments.context) if output == "lines" else _file_rows(call, found, output),
        lambda index: Cursor(found[index].position, found[index].hit.line),
        size=arguments.max_results,
        totals=totals,
        known=pager.cursor.shown + harvest.items,
        stopped_at=stopped and Cursor(*stopped),
        notes=notes,
    )
    totals = totals or pager.cursor.totals
    _, lines, files = totals if len(totals) == 3 else (0, pager.cursor.shown + harvest.lines, harvest.files)
    data = {
        "matches": _matches(call, starts, found[: page.count], output),
        "totalMatches": lines,
        "filesScanned": search.files_scanned,
        "filesMatched": files,
    }
    if page.next_cursor:
        data["truncated"] = True
        if not totals:
            data["stoppedReason"] = "timeout" if stopped else "maxResults"
    return page.reply(data | walker.skipped.as_data())


def _miss_notes(query: Query) -> list[str]:
    if query.is_regex and "\\n" in query.pattern:
        return ["// lines are matched one at a time, so \\n matches nothing"]
    if re.search(r"\w\w'(s|t|d|ll|re|ve)\b", query.pattern):
        return ["// word processors write ' as ’, which needs a search of its own"]
    return literal_notes(query, 0)


def _encoding_notes(call: Call, found: Sequence[Found]) -> list[str]:
    encodings = {item.location: item.hit.encoding for item in found if item.hit.encoding != UTF8}
    files = [f"{call.show(location)} is {encoding}" for location, encoding in encodings.items()]
    return [f"// encoding: {', '.join(first_of(files, _MAX_ENCODINGS_NAMED))}"] if files else []


def _file_rows(call: Call, found: Sequence[Found], output: Output) -> list[str]:
    return [call.show(item.location) + f": {item.hit.matches}" * (output == "counts") for item in found]


def _line_rows(call: Call, found: Sequence[Found], context: int) -> list[str]:
    """Return a row for each hit: its line, and those around it that no other row has."""
    rows: list[str] = []
    location, path, printed = None, "", 0
    for index, (place, _, hit, where) in enumerate(found):
        if place != location:
            location, path, printed = place, call.show(place), -1
        row = f"{path}:{hit.line}: [{where}] {hit.content}" if where else f"{path}:{hit.line}: {hit.content}"
        if context:
            first = hit.line - len(hit.before)
            following = found[index + 1] if index + 1 < len(found) else None
            after = (
                hit.after[: following.hit.line - hit.line - 1]
                if following and following.location == place
                else hit.after
            )
            lines = ["--"] if rows and first > printed + 1 else []
            lines += [f"{path}-{n}- {text}" for n, text in enumerate(hit.before, first) if n > printed]
            lines += [row, *(f"{path}-{n}- {text}" for n, text in enumerate(after, hit.line + 1))]
            row, printed = "\n".join(lines), hit.line + len(after)
        rows.append(row)
    return rows


def _matches(call: Call, starts: Sequence[Location], found: Sequence[Found], output: Output) -> list[Data]:
    matches = []
    location, path = None, ""
    for place, _, hit, where in found:
        if place != location:
            location, path = place, relative_path(call, starts, place)
        match: Data = {"file": path}
        if output == "lines":
            match |= {"line": hit.line, "column": hit.column, "content": hit.content}
        if output != "files":
            match["matchCount"] = hit.matches
        if hit.before or hit.after:
            match |= {"before": hit.before, "after": hit.after}
        if where and output == "lines":
            match["where"] = where
        matches.append(match)
    return matches


TOOL = Tool(
    "search_text",
    "Search",
    "Find lines that hold a text or RE2 regex, in a file or folder, inside PDF and Office files too. "
    "Ignores case by default.",
    SearchArguments,
    run,
)
