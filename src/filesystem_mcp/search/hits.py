"""The matching lines of one file."""

from __future__ import annotations

import codecs
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal, NamedTuple

from filesystem_mcp.search.prefilter import Prefilter
from filesystem_mcp.text.decoding import UTF8, Decoder
from filesystem_mcp.text.lines import Block
from filesystem_mcp.text.literals import required_by
from filesystem_mcp.text.matching import Match, Matcher, Query
from filesystem_mcp.text.relaxed import relaxed_regex

Output = Literal["lines", "files", "counts"]
_Line = tuple[int, bytes, int]
"""A line's number, its bytes, and the offset of its first match."""

MAX_LINE_LENGTH = 500
_MAX_COUNT_IN_LINE = 10_000
_OVERLAP = 64 << 10
"""How long a match may be and still be found across the pieces of a line that is longer than a block."""


@dataclass(frozen=True, slots=True)
class Request:
    query: Query
    decoder: Decoder
    output: Output = "lines"
    context: int = 0


class Hit(NamedTuple):
    line: int
    matches: int = 1
    """In this line; or for "counts", the matching lines in the block that starts at it."""
    column: int = 0
    content: str = ""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    encoding: str = UTF8


class HitFinder:
    """For one thread."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.prefilter = Prefilter(required_by(request.query), request.decoder, relaxed_regex(request.query))
        self._matcher = Matcher(request.query, by_line=True)
        self._seeks_non_ascii = not request.query.pattern.isascii()

    def hits(
        self, blocks: Iterable[Block], from_line: int = 1, *, prefiltered: bool = False
    ) -> Iterator[Hit | int]:
        """Yield the hits in order and, between blocks, a later line from which another call could go on."""
        context = _Context(self.request.context)
        unfinished, columns_before, reached = "", 0, from_line
        for block in blocks:
            resume = context.first_waiting or block.first_line
            if resume > from_line and resume >= reached:
                yield resume
            context.enter(block)
            count = 0
            is_candidate = prefiltered or unfinished or self.prefilter.may_match(block.data)
            for line, data, offset in (
                self._matching_lines(block, unfinished, reached) if is_candidate else ()
            ):
                reached, count = line + 1, count + 1
                if self.request.output == "files":
                    yield Hit(line, encoding=block.encoding)
                    return
                if self.request.output == "lines":
                    indent = columns_before if line == block.first_line else 0
                    yield from context.add(self._describe(line, data, offset, indent, block.encoding))
            if count and self.request.output == "counts":
                yield Hit(max(block.first_line, from_line), count, encoding=block.encoding)
            yield from context.settled()
            so_far = unfinished + block.text if block.cut else ""
            unfinished = so_far[-_OVERLAP:]
            columns_before = columns_before + len(so_far) - len(unfinished) if block.cut else 0
        yield from context.settled(at_end=True)

    def hits_in_whole(self, data: bytes) -> Iterator[Hit]:
        """Yield the hits of a whole file that has passed the prefilter."""
        block = Block(data.removeprefix(codecs.BOM_UTF8), self.request.decoder)
        return (hit for hit in self.hits([block], prefiltered=True) if isinstance(hit, Hit))

    def _matching_lines(self, block: Block, unfinished: str, from_line: int) -> Iterable[_Line]:
        found = self._scan(unfinished.encode() + block.utf8, block, from_line, mid_line=bool(unfinished))
        if not self._seeks_non_ascii or block.encoding == UTF8 or self.request.decoder.forced or unfinished:
            return found
        # One stray byte makes a UTF-8 log count as legacy text. Its other lines are still UTF-8.
        as_utf8 = self._scan(block.data.replace(b"\r\n", b"\n"), block, from_line, mid_line=False)
        by_number = {hit[0]: hit for hit in as_utf8 if _is_utf8(hit[1])} | {hit[0]: hit for hit in found}
        return sorted(by_number.values())

    def _scan(self, data: bytes, block: Block, from_line: int, *, mid_line: bool) -> Iterator[_Line]:
        size, line, counted = len(data), block.first_line, 0
        # Where a line merely goes on, one byte is left as context, so that ^, $ and \b don't match there.
        start, end = int(mid_line), size - block.cut
        while line < from_line and start <= size:
            line, start = line + 1, data.find(b"\n", counted) + 1 or size + 1
            counted = start
        spots = None if mid_line or block.cut else self.prefilter.spots(data)
        first = self._matcher.first if spots is None else partial(self._first_at, spots)
        while start < size and (match := first(data, start, end)):
            at = match.span(self._matcher.first_group)[0]
            if at == size and data.endswith(b"\n"):
                return  # an empty match after the last line
            line_start = data.rfind(b"\n", 0, at) + 1
            start = data.find(b"\n", at) + 1 or size + 1
            line += data.count(b"\n", counted, line_start)
            counted = line_start
            yield line, data[line_start : start - 1], at - line_start

    def _first_at(self, spots: list[int], data: bytes, start: int, end: int) -> Match | None:
        """Like `Matcher.first`, trying only the lines that hold one of the spots."""
        while (index := bisect_right(spots, start)) < len(spots):
            line_start = data.rfind(b"\n", 0, spots[index]) + 1
            start = data.find(b"\n", spots[index]) + 1 or end + 1
            if match := self._matcher.first(data, line_start, start - 1):
                return match
        return None

    def _describe(self, line: int, data: bytes, offset: int, columns_before: int, encoding: str) -> Hit:
        count = sum(1 for _ in islice(self._matcher.matches(data, offset), _MAX_COUNT_IN_LINE))
        column = offset if data.isascii() else len(data[:offset].decode(errors="replace"))
        content = _clip(data.decode(errors="replace"), column)
        return Hit(line, count, columns_before + column, content, encoding=encoding)


class _Context:
    """Holds each hit back until the lines after it have been read."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._waiting: deque[Hit] = deque()
        self._block: Block | None = None
        self._earlier: dict[int, str] = {}

    @property
    def first_waiting(self) -> int | None:
        return self._waiting[0].line if self._waiting else None

    def enter(self, block: Block) -> None:
        if self._size and (left := self._block):
            kept = 2 * self._size + 1  # a waiting hit, and the lines on both sides of it
            lines = left.text.removesuffix("\n").rsplit("\n", kept)[-kept:]
            for number, text in enumerate(lines, block.first_line + left.cut - len(lines)):
                self._earlier.setdefault(number, _clip(text))
            self._earlier = dict(list(self._earlier.items())[-kept:])
        self._block = block

    def add(self, hit: Hit) -> Iterable[Hit]:
        if not self._size:
            return (hit,)
        self._waiting.append(hit)
        return self.settled()

    def settled(self, *, at_end: bool = False) -> Iterator[Hit]:
        while self._waiting and self._block:
            hit = self._waiting[0]
            if not at_end and hit.line + self._size >= self._block.next_line:
                return
            self._waiting.popleft()
            yield hit._replace(
                before=tuple(self._lines(self._block, hit.line - self._size)),
                after=tuple(self._lines(self._block, hit.line + 1)),
            )

    def _lines(self, block: Block, first: int) -> Iterator[str]:
        for number in range(first, first + self._size):
            if number in self._earlier:
                yield self._earlier[number]
            elif 0 <= number - block.first_line < len(block.lines):
                yield _clip(block.lines[number - block.first_line])


def _clip(line: str, column: int = 0) -> str:
    if len(line) <= MAX_LINE_LENGTH:
        return line
    start = max(min(column - MAX_LINE_LENGTH // 3, len(line) - MAX_LINE_LENGTH), 0)
    end = start + MAX_LINE_LENGTH
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
