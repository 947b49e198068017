"""Ruling text out cheaply, by what any match must hold. It never decides that something matches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import ModuleType

from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.literals import Required

_BYTES_WORTH_COMPILING = 256 << 10
_ASCII = bytes(range(9, 127))
FOLD_TO_ASCII = {"\u017f": "s", "\u212a": "k"}
"""The long s and the kelvin sign: the only characters beyond ASCII that match an ASCII letter in any case."""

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
        self.may_match: _Test = self._until_compiled
        """Replaced by a quicker test once enough text has been seen to pay for making one."""

    def _until_compiled(self, data: bytes) -> bool:
        self._seen += len(data)
        if self._seen <= _BYTES_WORTH_COMPILING:
            return not (self._needs_non_ascii and data.isascii()) and self._has_literals(data)
        self.may_match = self._compile()
        return self.may_match(data)

    def _has_literals(self, data: bytes) -> bool:
        if not self._clauses or (not data.isascii() and any(text in data for text in self._stand_ins)):
            return True
        text = data.lower() if self._any_case else data
        return all(any(literal in text for literal in clause) for clause in self._clauses)

    def _compile(self) -> _Test:
        has_literals: _Test = self._has_literals
        fits_regex = None
        try:
            import hyperscan
        except ImportError:  # it has no wheel for every platform
            pass
        else:
            has_literals = self._compile_literals(hyperscan) or has_literals
            flags = hyperscan.HS_FLAG_MULTILINE | hyperscan.HS_FLAG_PREFILTER
            fits_regex = _scanner(hyperscan, [(self._regex, 1)], flags) if self._regex else None
        if self._needs_non_ascii:
            return lambda data: not data.isascii() and has_literals(data)
        if fits_regex:
            return lambda data: fits_regex(data) if data.isascii() else has_literals(data)
        return has_literals

    def _compile_literals(self, hyperscan: ModuleType) -> _Test | None:
        if not self._clauses:
            return None
        strings = [(literal, 1 << index) for index, clause in enumerate(self._clauses) for literal in clause]
        strings += [(stand_in, (1 << len(self._clauses)) - 1) for stand_in in self._stand_ins]
        expressions = [(b"".join(b"\\x%02x" % byte for byte in text), bits) for text, bits in strings]
        return _scanner(hyperscan, expressions, hyperscan.HS_FLAG_CASELESS if self._any_case else 0)


def _scanner(hyperscan: ModuleType, expressions: Sequence[tuple[bytes, int]], flags: int) -> _Test | None:
    """Each expression comes with the bits that it sets. Text passes once all of them are set."""
    database, every_bit, found = hyperscan.Database(), 0, 0
    for _, bits in expressions:
        every_bit |= bits
    try:
        database.compile(
            expressions=[expression for expression, _ in expressions],
            ids=[bits for _, bits in expressions],
            flags=flags | hyperscan.HS_FLAG_SINGLEMATCH,
        )
    except hyperscan.error:  # as for a regex that matches empty text
        return None

    def on_match(bits: int, *_: object) -> bool:
        nonlocal found
        found |= bits
        return found == every_bit  # which ends the scan

    def scan(data: bytes) -> bool:
        nonlocal found
        found = 0
        try:
            database.scan(data, on_match)
        except hyperscan.ScanTerminated:
            return True
        return found == every_bit

    return scan
