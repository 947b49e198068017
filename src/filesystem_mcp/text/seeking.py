"""Getting to a line of a file of any size, in steps that can stop at a deadline and go on elsewhere."""

from __future__ import annotations

import io
import math
import os
from bisect import bisect_left
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import IO, NamedTuple, cast

from filesystem_mcp.job import Job
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.lines import BLOCK_SIZE, Block, LineReader
from filesystem_mcp.text.slicing import Slice, take_lines


class Mark(NamedTuple):
    """The line in which one of the file's blocks begins."""

    line: int = 1
    block: int = 0


class OutOfTime(Exception):
    def __init__(self, reached: Mark) -> None:
        self.reached = reached


@lru_cache(maxsize=32)
def _remembered(version: Hashable) -> list[Mark]:
    """The marks passed so far in one version of a file, so that a late page needn't count again."""
    return [Mark()]


class Seeker:
    """`version` must change whenever the file does.

    `resume` is where an earlier call ran out of time, or `Mark()`. Without it, the deadline doesn't apply.
    """

    def __init__(
        self, file: IO[bytes], decoder: Decoder, job: Job, resume: Mark | None, version: Hashable = None
    ) -> None:
        self._file, self._job, self._resume = file, job, resume
        self.reader = LineReader(file, decoder, job)
        self._wide = self.reader.wide_encoding
        self._decoder = _MidFile(decoder.legacy, self._wide or decoder.forced)
        self._counting_encoding = self._wide or "latin-1"
        is_big = file.seek(0, os.SEEK_END) > BLOCK_SIZE
        self._marks = _remembered(version) if version and is_big and not decoder.forced else [Mark()]

    def blocks(self, line: int) -> Iterator[Block]:
        """Return the blocks from `line` on. Lines before it may be left blank. Raises `OutOfTime`."""
        mark, text = self._block_before(line)
        if not mark.block:
            return self.reader.blocks(line)
        *passed, rest = text.split("\n", line - mark.line)
        if mark.line + len(passed) < line:
            return iter(())
        # Start on the line end before it, so that nothing in the line is taken for a BOM.
        offset = mark.block * BLOCK_SIZE + len(text[: -len(rest) - 1].encode(self._counting_encoding))
        rest_of_file = cast(IO[bytes], _Rest(self._file, offset))
        return LineReader(rest_of_file, self._decoder, self._job, line - 1).blocks(line)

    def take(self, lines: range, *, budget: int, column: int = 0, margin: int = 0) -> Slice:
        """As `take_lines` does. Raises `OutOfTime`."""
        blocks = self.blocks(lines.start)
        taken = take_lines(blocks, lines.start, lines[-1], budget=budget, column=column, margin=margin)
        if self._wide and taken.lines:
            taken.encoding = self._wide
        return taken

    def tail(self, lines: int, budget: int) -> Slice | None:
        """Return the last lines without reading the rest, or None if that takes counting."""
        block = self.reader.tail(lines, budget)
        return Slice(block.lines, block.encoding) if block else None

    def count(self) -> int:
        """Raises `OutOfTime`."""
        mark, text = self._block_before(math.inf)
        if not mark.block:
            return self.reader.count()
        return mark.line + text.count("\n") - text.endswith("\n")

    def _block_before(self, line: float) -> tuple[Mark, str]:
        """Return the block that ends the line before `line`, or else the last, with text to count in."""
        marks = self._marks
        mark = marks[max(bisect_left(marks, (line, 0)) - 1, 0)]
        if self._resume and self._resume.line < line and self._resume.block > mark.block:
            mark = self._resume
        size, first = self._file.seek(0, os.SEEK_END), mark.block
        while line > 1 and size > BLOCK_SIZE:
            self._job.advance()
            self._file.seek(mark.block * BLOCK_SIZE)
            text = self._file.read(BLOCK_SIZE).decode(self._counting_encoding, "replace")
            following = Mark(mark.line + text.count("\n"), mark.block + 1)
            if following.line >= line or following.block * BLOCK_SIZE >= size:
                return mark, text
            if marks[-1] == mark:
                marks.append(following)
            if self._resume and self._job.expired and mark.block > first:
                raise OutOfTime(following)
            mark = following
        return Mark(), ""


class _MidFile(Decoder):
    """Only a file's start decides whether it is binary."""

    def is_binary(self, data: bytes) -> bool:
        return False


class _Rest(io.RawIOBase):
    """A file, from an offset on."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        self._file, self._start = file, start

    def read(self, size: int = -1) -> bytes:
        return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start
