"""Ruling text out by the strings that any match must hold. It never decides that something matches."""

from __future__ import annotations

from collections.abc import Callable

from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.literals import Required

_BYTES_WORTH_COMPILING = 4 << 20
_ASCII = bytes(range(9, 127))
_FOLD_TO_ASCII = "\u017f\u212a"
"""The long s and the kelvin sign: the only characters beyond ASCII that match an ASCII letter in any case."""


def spells_ascii_plainly(decoder: Decoder) -> bool:
    """Whether ASCII text can be looked for in a file's bytes, in every narrow encoding it may have."""
    encoding = decoder.forced or decoder.legacy
    if encoding == "utf-8":
        return True
    return _ASCII.decode().encode(encoding, "replace") == _ASCII and not _FOLD_TO_ASCII.encode(
        encoding, "ignore"
    )


class Prefilter:
    """For one thread, and for bytes that aren't in a wide encoding."""

    def __init__(self, required: Required, decoder: Decoder) -> None:
        usable = spells_ascii_plainly(decoder)
        self._clauses = required.clauses if usable else ()
        self._non_ascii = required.non_ascii and usable and not decoder.forced
        self._any_case = required.any_case
        self._stand_ins = [character.encode() for character in _FOLD_TO_ASCII] if required.any_case else []
        self._seen = 0
        self._scan: Callable[[bytes], bool] | None = None

    def may_match(self, data: bytes) -> bool:
        if self._non_ascii and data.isascii():
            return False
        if self._scan:
            return self._scan(data)
        if not self._clauses:
            return True
        self._seen += len(data)
        if self._seen > _BYTES_WORTH_COMPILING:
            self._scan = self._compile()
        return self._scan_plainly(data)

    def _scan_plainly(self, data: bytes) -> bool:
        if not data.isascii() and any(stand_in in data for stand_in in self._stand_ins):
            return True
        text = data.lower() if self._any_case else data
        return all(any(literal in text for literal in clause) for clause in self._clauses)

    def _compile(self) -> Callable[[bytes], bool]:
        try:
            import hyperscan
        except ImportError:  # it has no wheel for every platform
            return self._scan_plainly
        # Each string's id is the set of clauses that it satisfies, as bits.
        every_clause = (1 << len(self._clauses)) - 1
        strings = [(literal, 1 << index) for index, clause in enumerate(self._clauses) for literal in clause]
        strings += [(stand_in, every_clause) for stand_in in self._stand_ins]
        database = hyperscan.Database()
        database.compile(
            expressions=[b"".join(b"\\x%02x" % byte for byte in literal) for literal, _ in strings],
            ids=[bits for _, bits in strings],
            flags=hyperscan.HS_FLAG_SINGLEMATCH | (hyperscan.HS_FLAG_CASELESS if self._any_case else 0),
        )
        satisfied = 0

        def on_match(bits: int, *_: object) -> bool:
            nonlocal satisfied
            satisfied |= bits
            return satisfied == every_clause  # which ends the scan

        def scan(data: bytes) -> bool:
            nonlocal satisfied
            satisfied = 0
            try:
                database.scan(data, on_match)
            except hyperscan.ScanTerminated:
                return True
            return satisfied == every_clause

        return scan
