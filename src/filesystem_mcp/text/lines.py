"""Text files of any size, as blocks of whole lines in bounded memory."""

from __future__ import annotations

import codecs
import os
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, lru_cache, partial
from typing import IO

from filesystem_mcp.job import Job
from filesystem_mcp.text.decoding import UTF8, WIDE_BOMS, Decoder, is_wide

BLOCK_SIZE = 1 << 20


class Block:
    """Whole lines, except that a line longer than a block comes in pieces."""

    def __init__(self, data: bytes, decoder: Decoder, first_line: int = 1, *, cut: bool = False) -> None:
        self.data = data
        """As in the file, but never in a wide encoding."""
        self.first_line = first_line
        self.cut = cut
        """Whether the next block goes on with this one's only line."""
        self._decoder = decoder

    @cached_property
    def next_line(self) -> int:
        return self.first_line + self.data.count(b"\n")

    @cached_property
    def encoding(self) -> str:
        if self.data.isascii() and not self._decoder.forced:
            return UTF8
        return self._decoder.encoding_of(self.data)

    @cached_property
    def text(self) -> str:
        """With LF line ends."""
        text = self.data.decode(self.encoding, "replace")
        return text.replace("\r\n", "\n") if "\r" in text else text

    @cached_property
    def utf8(self) -> bytes:
        """With LF line ends."""
        if self.encoding != UTF8:
            return self.text.encode()
        return self.data.replace(b"\r\n", b"\n") if b"\r" in self.data else self.data

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")


@lru_cache(maxsize=32)
def _landmarks(version: Hashable) -> list[tuple[int, int]]:
    """The (line, offset) pairs seen so far in one version of a file, so a late page needn't count again."""
    return []


class LineReader:
    """Raises a `Failure` for a binary file. `version` must change whenever the file does."""

    def __init__(self, file: IO[bytes], decoder: Decoder, job: Job, version: Hashable = None) -> None:
        self._file, self._decoder, self._job, self._version = file, decoder, job, version
        file.seek(0)
        self._head = file.read(BLOCK_SIZE)
        decoder.require_text(self._head)
        self.wide_encoding: str | None = None
        if decoder.forced or self._head.startswith(WIDE_BOMS):
            encoding = decoder.encoding_of(self._head[:4])
            if is_wide(encoding):
                self.wide_encoding, self._decoder = encoding, Decoder(forced=UTF8)

    def blocks(self, from_line: int = 1) -> Iterator[Block]:
        """Yield the blocks from the one that holds `from_line`."""
        remembers = self._version is not None and not self.wide_encoding and len(self._head) == BLOCK_SIZE
        landmarks = _landmarks(self._version) if remembers else []
        nearest = bisect_left(landmarks, (from_line + 1, 0))
        line, offset = landmarks[nearest - 1] if nearest else (1, 0)
        for data, cut in _split(self._reader(offset)):
            self._job.check()
            block = Block(
                data if offset else data.removeprefix(codecs.BOM_UTF8), self._decoder, line, cut=cut
            )
            if block.data and (line >= from_line or block.next_line + (data[-1:] != b"\n") > from_line):
                yield block
            line, offset = block.next_line, offset + len(data)
            if data.endswith(b"\n") and (not landmarks or landmarks[-1][0] < line):
                landmarks.append((line, offset))

    def count(self) -> int:
        lines = 0
        for block in self.blocks():
            lines = block.next_line - block.data.endswith(b"\n")
        return lines

    def tail(self, lines: int, max_size: int) -> Block | None:
        """Return the last lines without reading the rest, numbered from 1; None if that takes counting."""
        size = self._file.seek(0, os.SEEK_END)
        if self.wide_encoding or size <= max_size:
            return None
        self._file.seek(size - max_size)
        data = self._file.read(max_size)
        before, *last = data.removesuffix(b"\n").rsplit(b"\n", lines)
        return Block(data[len(before) + 1 :], self._decoder) if len(last) == lines else None

    def _reader(self, offset: int) -> Iterator[bytes]:
        self._file.seek(offset or len(self._head))
        read: Callable[[], bytes] = partial(self._file.read, BLOCK_SIZE)
        transcode = (
            codecs.getincrementaldecoder(self.wide_encoding)("replace") if self.wide_encoding else None
        )
        chunk = read() if offset else self._head
        while chunk:
            yield transcode.decode(chunk).encode() if transcode else chunk
            chunk = read()


def _split(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Regroup chunks to end at line ends, or else between characters. The flag says which."""
    rest = b""
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end:
            yield (b"".join((rest, memoryview(chunk)[:end])) if rest else chunk[:end]), False
            rest = chunk[end:]
            continue
        rest += chunk
        if len(rest) > BLOCK_SIZE:
            end = len(rest) - 1
            while end > len(rest) - 4 and rest[end] & 0xC0 == 0x80:
                end -= 1
            yield rest[:end], True
            rest = rest[end:]
    if rest:
        yield rest, False
