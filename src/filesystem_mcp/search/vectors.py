"""Hyperscan, which finds many strings at memory speed. Each function returns None if it can't be had.

What they return is for one thread.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_

_OnMatch = Callable[[int, int, int, int, object], bool]
_Scan = Callable[[bytes, _OnMatch], bool]


def literal(text: bytes) -> bytes:
    return b"".join(b"\\x%02x" % byte for byte in text)


def tester(expressions: Sequence[tuple[bytes, int]], *, any_case: bool) -> Callable[[bytes], bool] | None:
    """Each regex comes with the bits that it sets. Text passes once all of them are set."""
    scan = _compile(expressions, any_case=any_case, once=True)
    every_bit, found = reduce(or_, (bits for _, bits in expressions), 0), 0

    def on_match(bits: int, *_: object) -> bool:
        nonlocal found
        found |= bits
        return found == every_bit

    def test(data: bytes) -> bool:
        nonlocal found
        found = 0
        return bool(scan and scan(data, on_match))

    return test if scan else None


def locator(literals: Iterable[bytes], *, any_case: bool) -> Callable[[bytes, int], list[int] | None] | None:
    """The function returns where any of the literals end, in order, or None past its second argument."""
    scan = _compile([(literal(text), 0) for text in literals], any_case=any_case, once=False)

    def locate(data: bytes, limit: int) -> list[int] | None:
        ends: list[int] = []

        def on_match(_id: int, _start: int, end: int, *_: object) -> bool:
            ends.append(end)
            return len(ends) > limit

        return sorted(ends) if scan and not scan(data, on_match) else None

    return locate if scan else None


def _compile(expressions: Sequence[tuple[bytes, int]], *, any_case: bool, once: bool) -> _Scan | None:
    """The scan ends, and returns True, when its callback does."""
    try:
        import hyperscan
    except ImportError:  # it has no wheel for every platform
        return None
    flags = hyperscan.HS_FLAG_MULTILINE | hyperscan.HS_FLAG_PREFILTER
    flags |= hyperscan.HS_FLAG_CASELESS * any_case | hyperscan.HS_FLAG_SINGLEMATCH * once
    try:
        database = hyperscan.Database()
        database.compile([regex for regex, _ in expressions], [bits for _, bits in expressions], flags=flags)
    except hyperscan.error:  # as for a regex that matches empty text, or on an old processor
        return None

    def scan(data: bytes, on_match: _OnMatch) -> bool:
        try:
            database.scan(data, on_match)
        except hyperscan.ScanTerminated:
            return True
        return False

    return scan
