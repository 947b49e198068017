"""Which part of a text or document `read` gives, and how to go on from there."""

import io
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field, model_validator

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.outline import Definition, find_symbol, source_outline
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import File, stamp_of
from filesystem_mcp.text.decoding import BOM, UTF8, Decoder
from filesystem_mcp.text.lines import LineReader
from filesystem_mcp.text.slicing import Slice, count_lines, take_lines
from filesystem_mcp.tools.kit.batches import OneOrMorePaths
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Data, present
from filesystem_mcp.tools.kit.wording import call_text, compact

LineNumber = Annotated[int | None, Field(ge=1, le=10**15)]

_ALL_LINES = range(1, 2 * 10**15)
_NUMBER_WIDTH = 10
_UNDECODED = re.compile("[\ud800-\udfff]")
_RANGE_ARGUMENTS = ("head", "tail", "startLine", "endLine")
_LASTING_ARGUMENTS = ("lineNumbers", "encoding", "pages", "sheet", "symbol", "outline")


class ReadArguments(OneOrMorePaths):
    head: LineNumber = None
    tail: LineNumber = None
    start_line: LineNumber = None
    end_line: LineNumber = None
    start_column: Annotated[int, Field(ge=0)] = 0
    line_numbers: bool = False
    outline: bool = False
    symbol: Annotated[str | None, Field(description="Definition or heading")] = None
    pages: Annotated[str | None, Field(description="e.g. 1-3,7")] = None
    sheet: str | None = None
    encoding: str | None = None
    include_hash: bool = False

    @model_validator(mode="after")
    def _has_one_range(self) -> Self:
        if sum(map(bool, (self.head, self.tail, self.start_line or self.end_line))) > 1:
            raise ValueError("Give only one of head, tail, and startLine with endLine.")
        if self.end_line and self.end_line < (self.start_line or 1):
            raise ValueError("endLine is before startLine.")
        return self

    @property
    def is_whole(self) -> bool:
        lines = self.head or self.tail or self.start_line or self.end_line or self.start_column
        return not (lines or self.outline or self.symbol or self.pages or self.sheet)


@dataclass(slots=True)
class Excerpt:
    body: str
    notes: list[str] = field(default_factory=list)
    value: Data = field(default_factory=dict)
    blocks: list[Data] = field(default_factory=list)

    @property
    def text(self) -> str:
        if not self.notes:
            return self.body
        return self.body + "\n" * bool(self.body) + "\n".join(self.notes)


class Excerpter:
    def __init__(self, call: Call, arguments: ReadArguments, location: Location, room: int) -> None:
        self._call, self._arguments, self._location, self._room = call, arguments, location, room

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
        spans = [_ALL_LINES]
        if arguments.outline or arguments.symbol:
            source = decoder.decode(file.whole(call.settings.max_file_size)).content
            outline = source_outline(self._location.name, _UNDECODED.sub("\ufffd", source), call.job)
            if not arguments.symbol:
                return self._outline(outline)
            spans = _spans_of(outline, arguments.symbol)
        reader = LineReader(file, decoder, call.job, stamp_of(file.status))
        excerpt = self._lines(reader, spans, [])
        if arguments.is_whole and is_loadable:
            excerpt.value["totalLines"] = reader.count()
        return excerpt

    def of_document(self, document: Document) -> Excerpt:
        arguments = self._arguments
        if arguments.outline and not arguments.symbol:
            return self._outline(document.outline)
        spans = document.select(arguments.pages, arguments.sheet)
        if arguments.symbol:
            spans = _spans_of(document.outline, arguments.symbol)
        reader = LineReader(io.BytesIO(document.text.encode()), Decoder(forced=UTF8), self._call.job)
        excerpt = self._lines(reader, spans, [f"// {note}" for note in document.notes])
        excerpt.value |= document.facts | present(
            totalLines=count_lines(document.text) if arguments.is_whole else None
        )
        return excerpt

    def _whole(self, file: File, decoder: Decoder) -> Excerpt:
        text = decoder.decode(file.whole(self._call.settings.max_file_size))
        body = text.content if text.content.isascii() else _UNDECODED.sub("\ufffd", text.content)
        lines = count_lines(body)
        excerpt = Excerpt(BOM * (text.has_bom and text.encoding == UTF8) + body)
        excerpt.value = {"linesRead": lines, "totalLines": lines}
        return _naming_encoding(excerpt, text.encoding)

    def _lines(self, reader: LineReader, spans: Sequence[range], notes: list[str]) -> Excerpt:
        arguments, given = self._arguments, self._arguments.as_given()
        budget = max(self._room - len(compact(self._lasting)) - sum(map(len, notes)) - 180, self._room // 4)
        excerpt = Excerpt("", notes, {name: given[name] for name in _RANGE_ARGUMENTS if name in given})
        needs_no_numbers = spans == [_ALL_LINES] and not arguments.line_numbers
        if arguments.tail and needs_no_numbers and (block := reader.tail(arguments.tail, budget)):
            excerpt.body, excerpt.value["linesRead"] = "\n".join(block.lines), len(block.lines)
            return _naming_encoding(excerpt, block.encoding)

        first, last = self._window(reader, spans)
        lines: list[str] = []
        taken, encoding, margin = Slice(), UTF8, _NUMBER_WIDTH * arguments.line_numbers
        for span in spans:
            start, end = max(span.start, first), min(span[-1], last)
            if start > end:
                continue
            column = arguments.start_column * (start == first)
            taken = take_lines(reader.blocks(start), start, end, budget=budget, column=column, margin=margin)
            encoding = taken.encoding if taken.encoding != UTF8 else encoding
            lines += [f"{n}: {line}" for n, line in enumerate(taken.lines, start)] if margin else taken.lines
            budget -= sum(map(len, taken.lines)) + len(taken.lines) * (margin + 1)
            if taken.cut_at:
                break
        excerpt.body, excerpt.value["linesRead"] = "\n".join(lines), len(lines)
        excerpt.value["hasMoreLines"] = bool(taken.cut_at) or (taken.more and last < spans[-1][-1])
        if taken.cut_at:
            line, column = taken.cut_at
            end_line = last if last < spans[-1][-1] else None
            self._continue(excerpt, present(startLine=line, startColumn=column or None, endLine=end_line))
        elif excerpt.value["hasMoreLines"]:
            self._continue(excerpt, {"startLine": last + 1, "endLine": 2 * last - first + 1})
        return _naming_encoding(excerpt, reader.wide_encoding or encoding)

    def _window(self, reader: LineReader, spans: Sequence[range]) -> tuple[int, int]:
        arguments = self._arguments
        first, last = spans[0].start, spans[-1][-1]
        if arguments.head:
            return first, min(first + arguments.head - 1, last)
        if not arguments.tail:
            return arguments.start_line or first, arguments.end_line or last
        end = reader.count() if spans == [_ALL_LINES] else last
        return max(end - arguments.tail + 1, first), last

    def _outline(self, outline: Sequence[Definition]) -> Excerpt:
        first = bisect_left(outline, self._arguments.start_line or 1, key=lambda item: item.start_line)
        rows, room = list[str](), self._room - len(compact(self._lasting)) - 100
        excerpt = Excerpt("")
        for index, item in enumerate(outline[first:], first):
            row = f"{'  ' * item.depth}{item.kind} {item.name} {item.start_line}-{item.end_line}"
            room -= len(row) + 1
            if room < 0 and item.start_line > outline[first].start_line:
                # Definitions that share a line go to one page together.
                del rows[
                    bisect_left(outline, item.start_line, first, index, key=lambda d: d.start_line) - first :
                ]
                self._continue(excerpt, {"startLine": item.start_line})
                break
            rows.append(row)
        excerpt.body = "\n".join(rows) or "No definitions or headings."
        return excerpt

    @property
    def _lasting(self) -> Data:
        given = self._arguments.as_given()
        return {"path": self._call.show(self._location)} | {
            n: given[n] for n in _LASTING_ARGUMENTS if n in given
        }

    def _continue(self, excerpt: Excerpt, position: Data) -> None:
        arguments = self._lasting | position
        hint = "The line goes on." if "startColumn" in position else "There is more."
        excerpt.value["continuation"] = {"tool": self._call.tool, "args": arguments, "hint": hint}
        excerpt.notes.append(f"// truncated: {hint} Next: {call_text(self._call.tool, arguments)}")


def _spans_of(outline: Sequence[Definition], symbol: str) -> list[range]:
    spans: list[range] = []
    for item in sorted(find_symbol(outline, symbol), key=lambda item: item.start_line):
        start = max(item.start_line, spans[-1].stop) if spans else item.start_line
        if start <= item.end_line:
            spans.append(range(start, item.end_line + 1))
    return spans


def _naming_encoding(excerpt: Excerpt, encoding: str) -> Excerpt:
    if encoding != UTF8:
        excerpt.value["encoding"] = encoding
        excerpt.notes.insert(0, f"// encoding: {encoding}")
    return excerpt
