"""Bit sets of the four-byte sequences in a file, in any case. A clear bit proves one absent."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator, Sequence

from filesystem_mcp.search.prefilter import FOLD_TO_ASCII
from filesystem_mcp.text.literals import AnyOf

GRAM = 4
_MULTIPLIER = 0x9E3779B1
_MAX_BITS_LOG = 20
_MIN_BITS = 256
_MAX_FILL = 0.42
_CHUNK_SIZE = 1 << 18


def signature_of(data: bytes) -> bytes:
    """Its length is a power of two that suits the variety of the text."""
    import numpy as np  # only the worker that builds an index pays for this

    if not data.isascii():
        for character, letter in FOLD_TO_ASCII.items():
            data = data.replace(character.encode(), letter.encode())
    bits = np.zeros(min(max(1 << len(data).bit_length(), _MIN_BITS), 1 << _MAX_BITS_LOG), np.bool_)
    for start in range(0, len(data) - GRAM + 1, _CHUNK_SIZE):
        chunk = data[start : start + _CHUNK_SIZE + GRAM - 1].lower()
        hashes = np.ndarray((len(chunk) - GRAM + 1,), "<u4", chunk, strides=(1,)) * np.uint32(_MULTIPLIER)
        hashes >>= 32 - _MAX_BITS_LOG
        hashes &= len(bits) - 1
        bits[hashes.astype(np.intp)] = True
    while len(bits) > _MIN_BITS:
        folded = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
        if np.count_nonzero(folded) > _MAX_FILL * len(folded):
            break
        bits = folded
    return np.packbits(bits, bitorder="little").tobytes()


def _hashes(literal: bytes) -> set[int]:
    grams = (literal[start : start + GRAM].lower() for start in range(len(literal) - GRAM + 1))
    return {
        (int.from_bytes(gram, "little") * _MULTIPLIER & 0xFFFFFFFF) >> 32 - _MAX_BITS_LOG for gram in grams
    }


def usable(clauses: Iterable[AnyOf]) -> list[AnyOf]:
    return [clause for clause in clauses if min(map(len, clause)) >= GRAM]


class Signatures:
    """Signatures of one length lie end to end, so that one strided slice reads a bit's byte from them all."""

    def __init__(self) -> None:
        self._by_length: dict[int, tuple[bytearray, array[int]]] = {}
        self.size = 0

    def add(self, number: int, signature: bytes) -> None:
        table, numbers = self._by_length.setdefault(len(signature), (bytearray(), array("I")))
        table += signature
        numbers.append(number)
        self.size += len(signature)

    def possible(self, clauses: Sequence[AnyOf]) -> Iterator[int]:
        """Yield the numbers of the files that may hold one literal of each clause."""
        hashed = [list(map(_hashes, clause)) for clause in clauses]
        for length, (table, numbers) in self._by_length.items():
            passed = int.from_bytes(b"\1" * len(numbers))  # a byte for each file
            for clause in hashed:
                any_literal = 0
                for hashes in clause:
                    every_gram = passed
                    for position in hashes:
                        if every_gram:
                            every_gram &= int.from_bytes(table[(position >> 3) % length :: length]) >> (
                                position & 7
                            )
                    any_literal |= every_gram
                passed = any_literal
            flags, index = passed.to_bytes(len(numbers)), -1
            while (index := flags.find(1, index + 1)) >= 0:
                yield numbers[index]
