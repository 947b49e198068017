"""Which part of a text or document `read` gives, and how to go on from there."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.outline import Definition, find_symbol, source_outline
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import File, stamp_of
from filesystem_mcp.text.decoding import BOM, UNDECODED, UTF8, Decoder
from filesystem_mcp.text.seeking import Mark, OutOfTime, Seeker
from filesystem_mcp.text.slicing import Slice, count_lines, first_lines, last_lines, within
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import bad_cursor
from filesystem_mcp.tools.kit.reply import Data, present
from filesystem_mcp.tools.kit.wording import call_text, clipped, compact, first_of
from filesystem_mcp.tools.native.read_arguments import MAX_LINE, ReadArguments

_ALL_LINES = [range(1, MAX_LINE + 1)]
_NUMBER_WIDTH = 12
_LONG_FILE = 1 << 20
_FOOTER_SIZE = 190
"""The most that a continuation and an encoding's name take, less the arguments that last."""
_CURSOR = re.compile(r"([1-9][0-9]{0,15}):([0-9]{1,9})")
_RANGE_ARGUMENTS = ("head", "tail", "startLine", "endLine")
_LASTING_ARGUMENTS = ("lineNumbers", "encoding", "pages", "sheet", "symbol", "outline")


@dataclass(slots=True)
class Excerpt:
    body: str
    notes: list[str] = field(default_factory=list)
    value: Data = field(default_factory=dict)
    blocks: list[Data] = field(default_factory=list)

    @property
    def text(self) -> str:
        has_body = self.body or self.value.get("linesRead")  # which may be one empty line
        return "\n".join([self.body, *self.notes] if has_body else self.notes)

    def name_encoding(self, encoding: str) -> None:
        if encoding != UTF8:
            self.value["encoding"] = encoding
            self.notes.insert(0, f"// encoding: {encoding}")


class Excerpter:
    def __init__(self, call: Call, arguments: ReadArguments, location: Location, room: int) -> None:
        self._call, self._arguments, self._location, self._room = call, arguments, location, room
        cursor = _CURSOR.fullmatch(arguments.cursor or "1:0")
        if not cursor:
            raise bad_cursor()
        self._resume = Mark(int(cursor[1]), int(cursor[2]))

    def of_text(self, file: File) -> Excerpt:
        call, arguments, size = self._call, self._arguments, file.status.st_size
        if arguments.pages or arguments.sheet:
            raise Failure(
                Code.INVALID_INPUT, "A text file has no pages or sheets.", "Use startLine and endLine."
            )
        decoder = call.services.decoder.forcing(arguments.encoding)
        is_loadable = size <= call.settings.max_file_size
        if arguments.is_whole and not arguments.line_numbers and is_loadable and size <= 4 * self._room + 4:
            whole = self._whole(file, decoder)
            if len(whole.text) <= self._room:
                return whole
        spans, notes = _ALL_LINES, []
        if arguments.is_whole and size > max(_LONG_FILE, 4 * self._room):
            notes = [f"// the file has {size:,} bytes: search_text or tail may be quicker than reading on"]
        if arguments.outline or arguments.symbol:
            source = decoder.decode(file.whole(call.settings.max_file_size)).content
            outline = source_outline(self._location.name, UNDECODED.sub("\ufffd", source), call.job)
            if not arguments.symbol:
                return self._outline(outline, spans)
            spans = _spans_of(outline, arguments.symbol)
            places = [f"{span.start}-{span[-1]}" for span in spans]
            notes = [f"// lines {', '.join(first_of(places, 10))}"]
        seeker = Seeker(file, decoder, call.job, self._resume, stamp_of(file.status))
        excerpt = self._lines(seeker, spans, notes)
        if arguments.is_whole and is_loadable:
            excerpt.value["totalLines"] = seeker.reader.count()
        return excerpt

    def of_document(self, document: Document) -> Excerpt:
        arguments = self._arguments
        spans = document.select(arguments.pages, arguments.sheet)
        if arguments.symbol:
            spans = _spans_of(document.outline, arguments.symbol)
        elif arguments.outline:
            return self._outline(document.outline, spans)
        text = io.BytesIO(document.text.encode())
        notes = [clipped(f"// {note}", self._room // 4) for note in document.notes]
        excerpt = self._lines(Seeker(text, Decoder(forced=UTF8), self._call.job, self._resume), spans, notes)
        excerpt.value |= document.facts
        if arguments.is_whole:
            excerpt.value["totalLines"] = count_lines(document.text)
        return excerpt

    def _whole(self, file: File, decoder: Decoder) -> Excerpt:
        text = decoder.decode(file.whole(self._call.settings.max_file_size))
        body = text.content if text.content.isascii() else UNDECODED.sub("\ufffd", text.content)
        lines = count_lines(body)
        excerpt = Excerpt(BOM * (text.has_bom and text.encoding == UTF8) + body)
        excerpt.value = {"linesRead": lines, "totalLines": lines}
        excerpt.name_encoding(text.encoding)
        return excerpt

    def _lines(self, seeker: Seeker, spans: Sequence[range], notes: list[str]) -> Excerpt:
        """Return the asked-for lines among `spans`: those of a symbol, pages, a sheet or the whole file."""
        arguments = self._arguments
        budget = self._budget - sum(len(note) + 1 for note in notes)
        excerpt = Excerpt("", notes, self._given(_RANGE_ARGUMENTS) | {"linesRead": 0})
        if arguments.tail and spans is _ALL_LINES:
            if not arguments.line_numbers and (taken := seeker.tail(arguments.tail, max(budget, 1))):
                excerpt.body, excerpt.value["linesRead"] = "\n".join(taken.lines), len(taken.lines)
                longer = seeker.tail(arguments.tail + 1, max(budget, 1))
                excerpt.value["hasMoreLines"] = not longer or len(longer.lines) > arguments.tail
                excerpt.name_encoding(taken.encoding)
                return excerpt
            try:
                spans = [range(1, seeker.count() + 1)]
            except OutOfTime as late:
                self._continue(excerpt, {"tail": arguments.tail}, late.reached)
                return excerpt
        wanted = self._wanted(spans)
        last = wanted[-1][-1] if wanted else arguments.end_line or MAX_LINE
        later = within(spans, last + 1, MAX_LINE)
        taken, reached = self._take(seeker, wanted, budget, excerpt)
        excerpt.value["hasMoreLines"] = bool(arguments.tail and wanted and wanted[0].start > spans[0].start)
        if taken.cut_at:
            line, column = taken.cut_at
            position = present(startLine=line, startColumn=column or None, endLine=last if later else None)
            self._continue(excerpt, position, reached)
        elif later and (taken.more or spans is not _ALL_LINES):
            following = first_lines(later, sum(map(len, wanted)) or 1)
            self._continue(excerpt, {"startLine": following[0].start, "endLine": following[-1][-1]})
        excerpt.name_encoding(taken.encoding)
        return excerpt

    def _wanted(self, spans: Sequence[range]) -> list[range]:
        arguments = self._arguments
        if arguments.head:
            return first_lines(spans, arguments.head)
        if arguments.tail:
            return last_lines(spans, arguments.tail)
        return within(spans, arguments.start_line or 1, arguments.end_line or MAX_LINE)

    def _take(
        self, seeker: Seeker, wanted: Sequence[range], budget: int, excerpt: Excerpt
    ) -> tuple[Slice, Mark | None]:
        """Fill the excerpt's body. Return the last slice, and how far the seeker got if time ran out."""
        margin = _NUMBER_WIDTH * self._arguments.line_numbers
        lines: list[str] = []
        taken, encoding, reached, column = Slice(), UTF8, None, self._arguments.start_column
        for span in wanted:
            try:
                taken = seeker.take(span, budget=budget, column=column, margin=margin)
            except OutOfTime as late:
                taken, reached = Slice(cut_at=(span.start, column)), late.reached
            cost = sum(map(len, taken.lines)) + len(taken.lines) * (margin + 1)
            if lines and (cost > budget + 1 or (taken.cut_at and taken.cut_at[1])):
                taken = Slice(cut_at=(span.start, 0))  # its first line may fit whole in the next reply
            lines += [f"{n}: {s}" for n, s in enumerate(taken.lines, span.start)] if margin else taken.lines
            encoding = encoding if taken.encoding == UTF8 else taken.encoding
            budget, column = budget - cost, 0
            if taken.cut_at:
                break
        excerpt.body, excerpt.value["linesRead"], taken.encoding = "\n".join(lines), len(lines), encoding
        return taken, reached

    def _outline(self, outline: Sequence[Definition], spans: Sequence[range]) -> Excerpt:
        """The cursor counts the definitions that were shown: in minified code they share one line."""
        wanted = within(spans, self._arguments.start_line or 1, self._arguments.end_line or MAX_LINE)
        items = [item for item in outline if any(item.start_line in span for span in wanted)]
        rows, room, shown = list[str](), self._budget, self._resume.block
        excerpt = Excerpt("")
        for item in items[shown:]:
            label = f"{'  ' * item.depth}{item.kind} {item.name}"[: max(self._budget - 30, 30)]
            row = f"{label} {item.start_line}-{item.end_line}"
            room -= len(row) + 1
            if rows and room < 0:
                self._continue(excerpt, self._given(_RANGE_ARGUMENTS) | {"cursor": f"1:{shown + len(rows)}"})
                break
            rows.append(row)
        excerpt.body = "\n".join(rows) or "No definitions or headings."
        return excerpt

    @property
    def _budget(self) -> int:
        return self._room - len(compact(self._next_arguments({}))) - _FOOTER_SIZE

    def _next_arguments(self, position: Data) -> Data:
        return {"path": self._call.show(self._location)} | self._given(_LASTING_ARGUMENTS) | position

    def _given(self, names: Sequence[str]) -> Data:
        return {name: self._all_given[name] for name in names if name in self._all_given}

    @cached_property
    def _all_given(self) -> Data:
        return self._arguments.as_given()

    def _continue(self, excerpt: Excerpt, position: Data, reached: Mark | None = None) -> None:
        arguments = self._next_arguments(position)
        hint = "The line goes on." if "startColumn" in position else "There is more."
        if reached:
            arguments["cursor"], hint = f"{reached.line}:{reached.block}", "The time limit ended the scan."
        excerpt.value["hasMoreLines"] = True
        excerpt.value["continuation"] = {"tool": self._call.tool, "args": arguments, "hint": hint}
        excerpt.notes.append(f"// truncated: {hint} Next: {call_text(self._call.tool, arguments)}")


def _spans_of(outline: Sequence[Definition], symbol: str) -> list[range]:
    spans: list[range] = []
    for item in sorted(find_symbol(outline, symbol), key=lambda item: item.start_line):
        start = max(item.start_line, spans[-1].stop) if spans else item.start_line
        if start <= item.end_line:
            spans.append(range(start, item.end_line + 1))
    return spans
