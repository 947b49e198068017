"""Applying the hunks of a unified diff to a text."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby, islice

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.text.alignment import split_lines
from filesystem_mcp.text.decoding import BOM, Text
from filesystem_mcp.text.line_ends import CRLF, LF, ending_of, with_lf, without_ending
from filesystem_mcp.text.misses import describe_difference, describe_miss, listed, occurrences


@dataclass(frozen=True)
class Hunk:
    old_start: int | None
    """As the header states it, if it does."""
    lines: tuple[str, ...]
    """Each with its mark (space, `-` or `+`), and with its line end unless the diff says it has none."""

    @cached_property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @cached_property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]

    @property
    def ends_file(self) -> bool:
        return any(side and not side[-1].endswith(LF) for side in (self.old, self.new))


def patched(text: Text, hunks: Sequence[Hunk]) -> bytes:
    """Return the bytes of a file after `hunks`. Unlike `apply_hunks`, this can take a BOM away."""
    if text.has_bom and _quotes_bom(hunks):
        return replace(text, has_bom=False).encode(_apply(BOM + text.content, hunks))
    content = apply_hunks(text.content, hunks)
    return text.encode(content.removeprefix(BOM) if text.has_bom else content)


def apply_hunks(content: str, hunks: Sequence[Hunk]) -> str:
    if _quotes_bom(hunks):
        return _apply(BOM + content, hunks).removeprefix(BOM)
    return _apply(content, hunks)


def _quotes_bom(hunks: Sequence[Hunk]) -> bool:
    return any((hunk.old_start or 1) == 1 and hunk.old and hunk.old[0].startswith(BOM) for hunk in hunks[:2])


def _apply(content: str, hunks: Sequence[Hunk]) -> str:
    # A diff that holds a CR knows about line ends, and is taken at its word.
    literal = any(line.endswith(CRLF) for hunk in hunks for line in hunk.lines)
    lines = split_lines(content)
    target = _Target(content, lines) if literal or CRLF not in content else _Target.of(with_lf(content))
    result: list[str] = []
    done = 0
    for number, hunk in enumerate(hunks, 1):
        try:
            start = target.place(hunk, done)
        except Failure as failure:
            stated = "" if hunk.old_start is None else f" (at line {hunk.old_start})"
            failure.message = f"Hunk {number} of {len(hunks)}{stated} {failure.message}"
            raise
        result += lines[done:start]
        done = _rewrite(hunk, lines, start, result, literal)
    result += lines[done:]
    if result and content and not content.endswith(LF) and not any(hunk.ends_file for hunk in hunks):
        result[-1] = without_ending(result[-1])
    return "".join(result)


def _rewrite(hunk: Hunk, lines: list[str], position: int, result: list[str], literal: bool) -> int:
    """Add the hunk's new side to `result`, and return the index of the first line after its old side."""
    removed = 0
    for mark, group in groupby(hunk.lines, key=lambda line: line[0]):
        texts = [line[1:] for line in group]
        if mark == "+":
            for index, text in enumerate(texts):
                # An added line ends like the one that it replaces, or else like the one above.
                ending = _ending_at(lines, position - max(1, removed - index))
                if result and not result[-1].endswith(LF):
                    result[-1] += ending
                result.append(text if literal else text.replace(LF, ending))
            continue
        if mark == " ":
            result += lines[position : position + len(texts)]
        removed = len(texts) if mark == "-" else 0
        position += len(texts)
    return position


def _ending_at(lines: list[str], index: int) -> str:
    neighbours = lines[max(0, index - 1) : max(0, index) + 1]
    return next(filter(None, map(ending_of, reversed(neighbours))), LF)


class _Target:
    """A text in which hunks are looked for, as whole lines."""

    def __init__(self, content: str, lines: list[str]) -> None:
        self._content = content
        self._lines = lines
        self._drift = 0

    @classmethod
    def of(cls, content: str) -> "_Target":
        return cls(content, split_lines(content))

    def place(self, hunk: Hunk, earliest: int) -> int:
        """Return the index of the line where `hunk` starts."""
        latest = len(self._lines) - len(hunk.old)
        stated = None if hunk.old_start is None else hunk.old_start - bool(hunk.old)
        if hunk.ends_file:
            places = [latest] if latest >= earliest and self._fits(hunk, latest) else []
        elif not hunk.old:
            places = [self._insertion_point(stated, earliest)]
        elif stated is not None and stated >= earliest and self._fits(hunk, stated):
            places = [stated]
        elif stated is not None and earliest <= stated + self._drift < len(self._lines):
            places = self._nearest(hunk, earliest, stated + self._drift)
        else:
            places = self._anywhere(hunk, earliest)
        if not places:
            raise Failure(
                Code.INVALID_INPUT,
                f"does not apply. {self._why_not(hunk, earliest, stated)}",
                "Read the file, and write the hunk against what it holds now.",
            )
        if len(places) > 1:
            raise Failure(
                Code.INVALID_INPUT,
                f"fits in several places: lines {listed(place + 1 for place in places)}.",
                "Give it more context, or its true line number.",
            )
        if stated is not None:
            self._drift = places[0] - stated
        return places[0]

    def _fits(self, hunk: Hunk, index: int) -> bool:
        lines = self._lines[index : index + len(hunk.old)]
        return lines == hunk.old or (bool(lines) and [*lines[:-1], lines[-1] + LF] == hunk.old)

    def _insertion_point(self, stated: int | None, earliest: int) -> int:
        if not self._lines:
            return 0
        if stated is not None and earliest <= stated + self._drift <= len(self._lines):
            return stated + self._drift
        raise Failure(
            Code.INVALID_INPUT,
            f"has no context, and no usable line number in a file of {len(self._lines)} lines.",
            "Add a few unchanged lines, to show where the new ones go.",
        )

    def _nearest(self, hunk: Hunk, earliest: int, expected: int) -> list[int]:
        """Look in ever wider circles, so that the cost follows the distance and not the file's size."""
        radius = len(hunk.old)
        while True:
            first, last = max(earliest, expected - radius), min(len(self._lines), expected + radius)
            text, part, origin = self._section(hunk, first, last)
            middle = self._offsets[expected] - origin
            before = text[: middle + len(part)][::-1].find(part[::-1])
            after = text.find(part, middle)
            hits = [min(middle, len(text) - len(part)) - before] * (before >= 0) + [after] * (after >= 0)
            if places := sorted({self._index(origin + hit) for hit in hits}):
                least = min(abs(place - expected) for place in places)
                return [place for place in places if abs(place - expected) == least]
            if (first, last) == (earliest, len(self._lines)):
                return []
            radius *= 4

    def _section(self, hunk: Hunk, first: int, last: int) -> tuple[str, str, int]:
        """Return the text that holds the matches starting from line `first` to `last`, and its offset."""
        origin, end = self._offsets[first], self._offsets[min(len(self._lines), last + len(hunk.old))]
        open_end = end == len(self._content)
        return self._framed[origin : None if open_end else end + 1], _framed(hunk.old), origin

    def _anywhere(self, hunk: Hunk, earliest: int) -> list[int]:
        # With a line that the file has only once, the rest of the file can't hold a second match.
        limit = 1 if any(self._counts[line] == 1 for line in hunk.old) else 5
        hits = occurrences(self._framed, _framed(hunk.old), self._offsets[earliest])
        return [self._index(hit) for hit in islice(hits, limit)]

    def _why_not(self, hunk: Hunk, earliest: int, stated: int | None) -> str:
        old = "".join(hunk.old)
        if hunk.ends_file and _framed(hunk.old) in self._framed:
            return 'It has a "No newline at end of file" line that does not agree with the end of the file.'
        if earliest and (places := self._anywhere(hunk, 0)):
            return f"It fits at line {places[0] + 1}, but hunks must be in order and must not overlap."
        note = ""
        if len(hunk.new) > 1 and _framed(hunk.new) in self._framed:
            note = "The file seems to have this change already. "
        for index in (stated, self._index_if_any(with_lf(old))):
            if index is not None and 0 <= index < len(self._lines) and self._resembles(hunk, index):
                return note + describe_difference(self._content, self._offsets[index], old)
        return note + describe_miss(self._content, old)

    def _index_if_any(self, text: str) -> int | None:
        """Return the line where `text` starts, if only a line end or the start of a line is amiss."""
        content = with_lf(self._content)
        return content.count(LF, 0, at) if (at := content.find(text)) >= 0 else None

    def _resembles(self, hunk: Hunk, index: int) -> bool:
        pairs = zip(hunk.old, self._lines[index : index + len(hunk.old)], strict=False)
        return 2 * sum(theirs.rstrip().endswith(mine.strip()) for mine, theirs in pairs) > len(hunk.old)

    def _index(self, offset: int) -> int:
        return bisect_left(self._offsets, offset)

    @cached_property
    def _framed(self) -> str:
        return _framed([self._content])

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._lines), initial=0))

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self._lines)


def _framed(lines: list[str]) -> str:
    """With a line end on both sides, only whole lines match, and a missing final newline is forgiven."""
    text = LF + "".join(lines)
    return text if text.endswith(LF) else text + LF
