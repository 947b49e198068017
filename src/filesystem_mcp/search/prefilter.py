"""Ruling text out cheaply, by what any match must hold. It never decides that something matches."""

from __future__ import annotations

import re
from collections.abc import Callable

from filesystem_mcp.search import vectors
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.literals import Required

_BYTES_WORTH_COMPILING = 256 << 10
_BYTES_PER_SPOT = 2000
"""RE2 gets through about this much in the time that it takes to call it once."""
_ASCII = bytes(range(9, 127))
FOLD_TO_ASCII = {"\u017f": "s", "\u212a": "k"}
"""The long s and the kelvin sign: the only characters beyond ASCII that match an ASCII letter in any case."""

_HAS_STAND_IN = re.compile(f"[{''.join(FOLD_TO_ASCII.values())}]".encode())
_MIN_GATE = 4

_Test = Callable[[bytes], bool]


def spells_ascii_plainly(decoder: Decoder) -> bool:
    """Whether ASCII text can be looked for in a file's bytes, in every narrow encoding it may have."""
    encoding = decoder.forced or decoder.legacy
    if encoding == "utf-8":
        return True
    can_fold = "".join(FOLD_TO_ASCII).encode(encoding, "ignore")
    return _ASCII.decode().encode(encoding, "replace") == _ASCII and not can_fold


class Prefilter:
    """For one thread, and for bytes that aren't in a wide encoding. `regex` is from `relaxed_regex`."""

    def __init__(self, required: Required, decoder: Decoder, regex: bytes | None = None) -> None:
        usable = spells_ascii_plainly(decoder)
        self._clauses = required.clauses if usable else ()
        # A forced encoding may be one, such as UTF-7, that spells everything in ASCII.
        knows_ascii = usable and decoder.forced in (None, "utf-8")
        self._needs_non_ascii = required.non_ascii and knows_ascii
        self._regex = regex if knows_ascii else None
        self._any_case = required.any_case
        self._stand_ins = [character.encode() for character in FOLD_TO_ASCII] if required.any_case else []
        self._seen = 0
        self._locate: Callable[[bytes, int], list[int] | None] | None = None
        self.may_match: _Test = self._until_compiled
        """Replaced by a quicker test once enough text has been seen to pay for making one."""

    def spots(self, utf8: bytes) -> list[int] | None:
        """Return offsets such that every matching line holds one, or None to have all lines tried."""
        limit = len(utf8) // _BYTES_PER_SPOT
        return self._locate(utf8, limit) if self._locate and limit else None

    def _until_compiled(self, data: bytes) -> bool:
        self._seen += len(data)
        if self._seen <= _BYTES_WORTH_COMPILING:
            return not (self._needs_non_ascii and data.isascii()) and self._has_literals(data)
        self.may_match = self._behind_gate(self._compile())
        return self.may_match(data)

    def _has_literals(self, data: bytes) -> bool:
        if not self._clauses or (not data.isascii() and any(text in data for text in self._stand_ins)):
            return True
        text = data.lower() if self._any_case else data
        return all(any(literal in text for literal in clause) for clause in self._clauses)

    def _compile(self) -> _Test:
        has_literals: _Test = self._has_literals
        if self._clauses:
            strings = [(text, 1 << index) for index, clause in enumerate(self._clauses) for text in clause]
            strings += [(stand_in, (1 << len(self._clauses)) - 1) for stand_in in self._stand_ins]
            expressions = [(vectors.literal(text), bits) for text, bits in strings]
            has_literals = vectors.tester(expressions, any_case=self._any_case) or has_literals
            self._locate = vectors.locator([*self._clauses[0], *self._stand_ins], any_case=self._any_case)
        if self._needs_non_ascii:
            return lambda data: not data.isascii() and has_literals(data)
        if self._regex and (fits_regex := vectors.tester([(self._regex, 1)], any_case=False)):
            return lambda data: fits_regex(data) if data.isascii() else has_literals(data)
        return has_literals

    def _behind_gate(self, test: _Test) -> _Test:
        """Look first for one plain string, which Hyperscan does twice as fast as anything else."""
        certain = [text for clause in self._clauses if len(clause) == 1 for text in clause]
        if self._any_case:
            certain = [piece for text in certain for piece in _HAS_STAND_IN.split(text)]
        longest = max(certain, key=len, default=b"")
        gate = len(longest) >= _MIN_GATE and vectors.tester(
            [(vectors.literal(longest), 1)], any_case=self._any_case
        )
        return (lambda data: gate(data) and test(data)) if gate else test
