"""Text files of any size, as blocks of whole lines in bounded memory."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from typing import IO

from filesystem_mcp.job import Job
from filesystem_mcp.text.decoding import UTF8, WIDE_BOMS, Decoder, is_wide

BLOCK_SIZE = 1 << 20
_FIRST_TAIL_WINDOW = 16 << 10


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
        text = self._decoded
        return text.replace("\r\n", "\n") if "\r" in text else text

    @cached_property
    def utf8(self) -> bytes:
        """With LF line ends, and valid: to RE2 a stray byte is no character, so even `.*` stops at one."""
        if self.encoding != UTF8 or (not self.data.isascii() and "\ufffd" in self._decoded):
            return self.text.encode()
        return self.data.replace(b"\r\n", b"\n") if b"\r" in self.data else self.data

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def _decoded(self) -> str:
        return self.data.decode(self.encoding, "replace")


class LineReader:
    """Raises a `Failure` for a binary file. Lines are numbered from `first_line`."""

    def __init__(self, file: IO[bytes], decoder: Decoder, job: Job, first_line: int = 1) -> None:
        self._file, self._decoder, self._job, self._first_line = file, decoder, job, first_line
        file.seek(0)
        self._head = file.read(BLOCK_SIZE)
        decoder.require_text(self._head)
        self.wide_encoding: str | None = None
        bom = next(filter(self._head.startswith, WIDE_BOMS), b"")
        if (bom or decoder.forced) and is_wide(encoding := decoder.encoding_of(bom)):
            self.wide_encoding, self._decoder = encoding, Decoder(forced=UTF8)

    def blocks(self, from_line: int = 1) -> Iterator[Block]:
        """Yield the blocks from the one that holds `from_line`."""
        line, bom = self._first_line, codecs.BOM_UTF8
        for data, cut in _split(self._chunks()):
            self._job.check()
            block = Block(data.removeprefix(bom), self._decoder, line, cut=cut)
            if block.data and (line >= from_line or block.next_line + (data[-1:] != b"\n") > from_line):
                yield block
            line, bom = block.next_line, b""

    def count(self) -> int:
        lines = 0
        for block in self.blocks():
            lines = block.next_line - block.data.endswith(b"\n")
        return lines

    def tail(self, lines: int, max_size: int) -> Block | None:
        """Return the last lines without reading the rest, numbered from 1; None if that takes counting."""
        size, window = self._file.seek(0, os.SEEK_END), 0
        while not self.wide_encoding and window < max_size:
            window = min(max(window * 8, _FIRST_TAIL_WINDOW), max_size)
            if window >= size:
                break
            self._file.seek(size - window)
            data = self._file.read(window)
            before, *last = data.removesuffix(b"\n").rsplit(b"\n", lines)
            if len(last) == lines:
                return Block(data[len(before) + 1 :], self._decoder)
        return None

    def _chunks(self) -> Iterator[bytes]:
        self._file.seek(len(self._head))
        chunks = chain([self._head], iter(partial(self._file.read, BLOCK_SIZE), b""))
        return (
            map(str.encode, codecs.iterdecode(chunks, wide, "replace"))
            if (wide := self.wide_encoding)
            else chunks
        )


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
