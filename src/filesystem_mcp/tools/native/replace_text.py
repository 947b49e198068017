import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO, Annotated

from pydantic import Field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.documents.formats import document_format, has_document_signature
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.search.prefilter import Prefilter
from filesystem_mcp.search.scan import read_plain
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.text.decoding import BINARY_PROBE, Text
from filesystem_mcp.text.diffing import diff_texts
from filesystem_mcp.text.lines import LineReader
from filesystem_mcp.text.literals import required_by
from filesystem_mcp.text.matching import Query
from filesystem_mcp.text.replacing import Replacer
from filesystem_mcp.tools.kit.batches import batch_data, refusal
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import carry_out
from filesystem_mcp.tools.kit.reply import Data, Reply, present
from filesystem_mcp.tools.kit.scope import Scope, SearchPattern, literal_notes, relative_path
from filesystem_mcp.tools.kit.texts import check_faithful, load_text, max_result_size, with_headers
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped, counted, first_of
from filesystem_mcp.tools.kit.written import Written

_MAX_LISTED = 100
_MAX_FAILURES = 20
_MAX_DIFF = 20_000
_BACKSLASH_GROUP = re.compile(r"\\([1-9]|g<)")
_OVERLAP = 64 << 10
"""How long a match may be and still be seen across two blocks of a file that is too large to load."""
_MAX_BYTES_HELD = 8 << 20
"""Past this, a file's new content is worked out again when it is staged."""


class ReplaceArguments(Scope):
    search_pattern: SearchPattern
    replacement: Annotated[str, Field(max_length=10_000, description="With isRegex: $1, $<name>, $&")]
    is_regex: bool = False
    case_sensitive: Annotated[bool, Field(description="Default true")] = True
    whole_word: bool = False
    dry_run: bool = False
    return_diff: bool = False
    max_results: Annotated[int | None, Field(ge=1, description="Refuse if more match")] = None
    max_files: Annotated[int | None, Field(ge=1)] = None

    @property
    def query(self) -> Query:
        return Query(self.search_pattern, self.is_regex, self.case_sensitive, self.whole_word)


@dataclass
class _Tally:
    changed: list[tuple[Written, int]] = field(default_factory=list)
    failed: list[tuple[Location, Failure]] = field(default_factory=list)
    scanned: int = 0
    matches: int = 0
    other_case: int = 0
    bytes_held: int = 0
    diff: str = ""


class _Replacement:
    def __init__(self, call: Call, arguments: ReplaceArguments, *, is_named: bool) -> None:
        """`is_named` if the path is one file, for which being skipped would be a failure."""
        self._call, self._arguments, self._decoder = call, arguments, call.services.decoder
        query = arguments.query
        self._replacer = Replacer(query, arguments.replacement, max_result_size(call))
        # In any case, so that the files which differ only in case are counted too.
        self._prefilter = Prefilter(required_by(replace(query, case_sensitive=False)), self._decoder)
        self._is_named = is_named
        self.walker = arguments.walker(call)
        self.tally = _Tally()

    def plan(self, plan: Plan, starts: Sequence[Location]) -> None:
        for location in starts if self._is_named else self._candidates(starts):
            try:
                self.tally.scanned += self._is_named
                if self._is_named:
                    self._change(plan, location, load_text(self._call, plan, location))
                elif text := self._load(plan, location):
                    self._change(plan, location, text)
            except (OSError, Failure) as error:
                self.tally.failed.append((location, self._call.failure(error, self._call.show(location))))
                if len(self.tally.failed) == _MAX_FAILURES:
                    return

    @property
    def _limit(self) -> int:
        return self._call.settings.max_file_size

    def _candidates(self, starts: Sequence[Location]) -> Iterator[Location]:
        call = self._call
        for run in self.walker.runs(starts):
            for name in run.files:
                call.job.advance()
                if call.job.expired:
                    raise Failure(
                        Code.TIMEOUT,
                        f"Time ran out at {call.show(run.folder.join(name))}, after "
                        f"{counted(self.tally.scanned, 'file')}. A replacement is all or none, "
                        "so nothing was changed.",
                        "Narrow the call with path, pattern or exclude, or make one call for each folder.",
                    )
                self.tally.scanned += 1
                data = None if document_format(name) else read_plain(call.trail.folder(run.folder), name)
                if data is not None and self._decoder.is_binary(data):
                    self.walker.skipped.add(Reason.BINARY)
                elif data is None or self._prefilter.may_match(data):
                    yield run.folder.join(name)

    def _load(self, plan: Plan, location: Location) -> Text | None:
        """Return None if the file isn't text or, being too large to load, has no match."""
        skipped, show = self.walker.skipped, self._call.show
        try:
            plan.entry(location)  # before the read, so that any later change shows at the commit
            with plan.trail.open(location) as file:
                head = file.read(BINARY_PROBE)
                if document_format(location.name) and has_document_signature(head):
                    skipped.add(Reason.DOCUMENT, 1, show(location))
                elif self._decoder.is_binary(head):
                    skipped.add(Reason.BINARY)
                elif file.status.st_size <= self._limit:
                    return self._decoded(location, file.whole(self._limit))
                elif self._occurs_in(file):
                    raise Failure(
                        Code.TOO_LARGE,
                        f"This file matches, but is over --max-file-size ({self._limit:,} bytes).",
                        "To change the other files, leave it out with exclude.",
                    )
        except OSError as error:
            self.walker.skip(location, error)
        return None

    def _decoded(self, location: Location, data: bytes) -> Text | None:
        try:
            text = self._decoder.decode(data)
            check_faithful(text, data)
        except Failure as failure:
            if self._occurs_in(io.BytesIO(data)):
                raise
            self.walker.skipped.add(Reason.UNREADABLE, 1, f"{self._call.show(location)}: {failure.message}")
            return None
        return text

    def _occurs_in(self, file: IO[bytes]) -> bool:
        before = b""
        for block in LineReader(file, self._decoder, self._call.job).blocks():
            data = before + block.data.decode(block.encoding, "replace").encode()
            if self._replacer.occurs_in(data):
                return True
            before = data[-_OVERLAP:]
        return False

    def _change(self, plan: Plan, location: Location, text: Text) -> None:
        call, tally, arguments = self._call, self.tally, self._arguments
        content, matches = self._replacer.apply(text.content, call.job)
        if arguments.case_sensitive:
            tally.other_case += max(self._replacer.count_in_any_case(text.content, call.job) - matches, 0)
        if not matches:
            return
        if not (self._is_named or call.sandbox.is_changeable(location)):
            self.walker.skipped.add(Reason.PROTECTED, 1, call.show(location))
            return
        if content != text.content:
            new = text.encode(content)
            tally.bytes_held += len(new)
            if tally.bytes_held <= _MAX_BYTES_HELD:
                plan.write(location, new)
            else:
                plan.write_later(location, partial(self._again, plan, location), len(new))
        tally.matches += matches
        tally.changed.append((Written.planned(plan, location, 0, text.encoding), matches))
        if (arguments.dry_run or arguments.return_diff) and len(tally.diff) <= _MAX_DIFF:
            shown = call.show(location)
            tally.diff += with_headers(shown, shown, diff_texts(text.content, content, 1, call.job))

    def _again(self, plan: Plan, location: Location) -> Iterator[bytes]:
        with plan.trail.open(location) as file:
            text = self._decoder.decode(file.whole(self._limit))
        yield text.encode(self._replacer.apply(text.content, self._call.job)[0])


def run(call: Call, arguments: ReplaceArguments) -> Reply:
    starts = call.starts(arguments.path)
    if arguments.path:
        call.resolve(arguments.path, write=True)
    elif len(call.sandbox.roots) > 1:
        raise Failure(
            Code.INVALID_INPUT,
            "There are several allowed folders, so a replacement needs a path.",
            f"Name one of: {', '.join(map(call.show, starts))}",
        )
    is_one_file = call.is_one_file(starts)
    replacement = _Replacement(call, arguments, is_named=is_one_file)
    with call.planning_in([starts[0].parent] if is_one_file else starts) as plan:
        replacement.plan(plan, starts)
        tally = replacement.tally
        if tally.failed:
            paths = [relative_path(call, starts, location) for location, _ in tally.failed]
            reply = refusal(call, paths, [failure for _, failure in tally.failed])
            reply.data |= {"totalMatches": 0, "filesScanned": tally.scanned}
            return reply
        _check_caps(arguments, tally)
        receipt = carry_out(call, plan, dry_run=arguments.dry_run)

    listed, skipped = tally.changed[:_MAX_LISTED], replacement.walker.skipped
    diff = clipped(tally.diff, min(_MAX_DIFF, call.max_output // 2))
    data: Data = batch_data(
        [relative_path(call, starts, f.location) for f, _ in listed], [{"matches": n} for _, n in listed]
    )
    data["summary"] |= {"total": len(tally.changed), "succeeded": len(tally.changed)}
    data |= {"totalMatches": tally.matches, "filesScanned": tally.scanned} | skipped.as_data()
    data |= present(
        otherCaseMatches=tally.other_case or None,
        resultsTruncated=len(listed) < len(tally.changed) or None,
        diff=diff or None,
        diffTruncated=diff != tally.diff or None,
    )
    rows = [f"{call.show(file.location)}: {matches}{file.remarks}" for file, matches in tally.changed]
    heading = f"replace_text: {counted(tally.matches, 'match', 'matches')} in {counted(len(rows), 'file')}"
    rows = list(filter(None, (heading, *first_of(rows, _MAX_LISTED), diff.removesuffix("\n"))))
    links = [file.link() for file, _ in listed[:1]]
    return receipt.reply(call, rows, data, links, notes=_surprises(arguments, tally) + skipped.notes())


def _surprises(arguments: ReplaceArguments, tally: _Tally) -> list[str]:
    notes = arguments.glob_notes(tally.scanned) or literal_notes(arguments.query, tally.matches)
    if tally.other_case:
        more = counted(tally.other_case, "more differs", "more differ")
        notes.append(f"// {more} only in case: take each spelling in turn, or pass caseSensitive: false")
    if tally.matches and arguments.is_regex and (group := _BACKSLASH_GROUP.search(arguments.replacement)):
        notes.append(f"// {group[0]} goes in as those very characters; a group is $1 or $<name>")
    return notes


def _check_caps(arguments: ReplaceArguments, tally: _Tally) -> None:
    for name, cap, found in (
        ("maxResults", arguments.max_results, tally.matches),
        ("maxFiles", arguments.max_files, len(tally.changed)),
    ):
        if cap is not None and found > cap:
            raise Failure(
                Code.TOO_LARGE,
                f"There are {tally.matches} matches in {counted(len(tally.changed), 'file')}, "
                f"more than {name} ({cap}) allows, so nothing was changed.",
                f"Raise or drop {name}, or narrow the call with path, pattern or exclude.",
            )


TOOL = Tool(
    "replace_text",
    "Replace",
    "Replace every match of a text or RE2 regex in a file or folder, all or none. "
    "For renames across files; try dryRun first.",
    ReplaceArguments,
    run,
    writes=True,
)
