"""Telling a caller why the text that it quoted is not in the file."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice

from filesystem_mcp.text.alignment import common_prefix
from filesystem_mcp.text.line_ends import with_lf

_FOCUS = 300  # characters compared on either side of the first difference
_WIDTH = 160
_LINES_AROUND = 3
_MIN_SCORE = 50
_NAMES = {"\t": "tab", "\n": "line end", "\r": "carriage return", " ": "space"}


def occurrences(text: str, part: str, start: int = 0, step: int = 1) -> Iterator[int]:
    """Yield the places where `part` starts, at least `step` apart. By default they may overlap."""
    position = start - step
    while (position := text.find(part, position + step)) >= 0:
        yield position


def describe_miss(content: str, wanted: str) -> str:
    """Return the lines of `content` that are most like `wanted`, and how they differ from it."""
    from rapidfuzz import fuzz

    content, wanted = with_lf(content), with_lf(wanted)
    found = bisect_left(range(1, len(wanted) + 1), True, key=lambda size: wanted[:size] not in content)
    skipped = max(0, found - _FOCUS)
    focus = wanted[skipped : found + _FOCUS]
    starts = {content.find(wanted[:found]) + skipped}
    if not skipped:
        starts.update(_likely_starts(content, focus))

    def likeness(at: int) -> float:
        return fuzz.ratio(focus, content[at : at + len(focus)], processor=_folded)

    start = max(sorted(starts), key=likeness)
    if not content.startswith(focus[:8], start):
        start = _best_start(content, focus, start)
    if likeness(start) < _MIN_SCORE:
        return "Nothing in the file is like it."
    return describe_difference(content, start, focus)


def describe_difference(content: str, start: int, wanted: str) -> str:
    """Return the numbered lines around the first place where `content[start:]` departs from `wanted`."""
    same = common_prefix(content[start : start + len(wanted)], wanted)
    position = start + same
    number = content.count("\n", 0, position) + 1
    column = position - content.rfind("\n", 0, position)
    has, given = _first_difference(content[position : position + _WIDTH], wanted[same : same + _WIDTH])
    return (
        f"Nearest lines:\n{_excerpt(content, position, number)}\n"
        f"At line {number}, column {column}, the file has {has} where you gave {given}."
    )


def listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, dict.fromkeys(numbers)))


def _folded(text: str) -> str:
    return " ".join(text.lower().split())


def _likely_starts(content: str, wanted: str) -> Iterator[int]:
    """Yield where `wanted` would start, going by the pieces of it that the file does hold."""
    for pattern in (r"\S[^\n]{2,39}", r"\w{2,12}"):
        for piece in sorted(re.finditer(pattern, wanted), key=lambda piece: -len(piece[0]))[:8]:
            yield from (max(0, at - piece.start()) for at in islice(occurrences(content, piece[0]), 50))
    if match := re.search(re.escape(wanted[:12]), content[:1_000_000], re.IGNORECASE):
        yield match.start()


def _best_start(content: str, wanted: str, guess: int) -> int:
    """Blanks that differ shift a guess, so settle it on the first word and the blanks before it."""
    from rapidfuzz.distance import Levenshtein

    words = wanted.lstrip(" \t")
    head = words[:40].lower()
    start = min(
        range(max(0, guess - _WIDTH), guess + _WIDTH),
        key=lambda at: (Levenshtein.distance(head, content[at : at + len(head)].lower()), abs(at - guess)),
    )
    if words != wanted:
        before = content[max(0, start - _WIDTH) : start]
        start -= len(before) - len(before.rstrip(" \t"))
    return min(start, len(content))


def _first_difference(has: str, given: str) -> tuple[str, str]:
    from rapidfuzz.distance import Levenshtein

    if not has:
        return "its end", _spelt(given[:20])
    if has[0] in " \t" or given.startswith((" ", "\t")):
        has, given = (text.removesuffix(text.lstrip(" \t")) or text[:1] for text in (has, given))
        return _spelt(has), _spelt(given)
    if all(text[:1].isascii() and text[:1].isalnum() for text in (has, given)):
        has, given = (re.split(r"\W", text[:30])[0] for text in (has, given))
        return _spelt(has), _spelt(given)
    change = Levenshtein.opcodes(has, given)[0]
    return _spelt(has[: min(change.src_end, 20) or 1]), _spelt(given[: min(change.dest_end, 20) or 1])


def _spelt(text: str) -> str:
    """Quote `text`, naming the characters that can't be told apart by eye."""
    if len(set(text)) == 1 and text[0] in _NAMES:
        return f"a {_NAMES[text]}" if len(text) == 1 else f"{len(text)} {_NAMES[text[0]]}s"
    odd = islice(dict.fromkeys(character for character in text if not character.isascii()), 3)
    names = ", ".join(f"U+{ord(each):04X} {unicodedata.name(each, 'unnamed').lower()}" for each in odd)
    return f"{text!r} ({names})" if names else repr(text)


def _excerpt(content: str, position: int, number: int) -> str:
    start = content.rfind("\n", 0, position) + 1
    first = max(1, number - _LINES_AROUND)
    for _ in range(number - first):
        start = content.rfind("\n", 0, start - 1) + 1
    rows = []
    for row in range(first, number + _LINES_AROUND + 1):
        if start >= len(content):
            break
        end = content.find("\n", start) % (len(content) + 1)
        left = max(start, position - _WIDTH // 2) if row == number and end - start > _WIDTH else start
        shown = content[left : min(end, left + _WIDTH)].removesuffix("\r")
        rows.append(f"{row}: {'…' * (left > start)}{shown}{'…' * (left + _WIDTH < end)}")
        start = end + 1
    return "\n".join(rows).encode(errors="backslashreplace").decode()
