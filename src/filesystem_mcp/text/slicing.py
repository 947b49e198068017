"""A range of lines, cut to a budget of characters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from filesystem_mcp.text.decoding import UTF8
from filesystem_mcp.text.lines import Block


@dataclass(slots=True)
class Slice:
    lines: list[str] = field(default_factory=list)
    encoding: str = UTF8
    more: bool = False
    """Whether the file goes on after the last character here."""
    cut_at: tuple[int, int] | None = None
    """The line and column at which the budget ran out."""


def take_lines(
    blocks: Iterable[Block], first: int, last: int | None, *, budget: int, column: int = 0, margin: int = 0
) -> Slice:
    """Return lines `first` to `last`, less `column` characters of the first. Each costs `margin` extra.

    Only a line that exceeds the budget alone is cut in the middle.
    """
    taken = Slice()
    skip = column
    for number, piece, block in _pieces(blocks, first):
        if last is not None and number > last:
            taken.more = True
            break
        if block.encoding != UTF8:
            taken.encoding = block.encoding
        if number == first:
            piece, skip = piece[skip:], max(skip - len(piece), 0)
        if number - first == len(taken.lines):
            budget = budget - margin - 1 if taken.lines else max(budget - margin, 1)
            taken.lines.append("")
        if len(piece) > budget:
            taken.more = True
            if number > first:
                taken.lines.pop()
                taken.cut_at = (number, 0)
            else:
                taken.lines[0] += piece[:budget]
                taken.cut_at = (number, column + len(taken.lines[0]))
            break
        taken.lines[-1] += piece
        budget -= len(piece)
    return taken


def _pieces(blocks: Iterable[Block], first: int) -> Iterator[tuple[int, str, Block]]:
    for block in blocks:
        skipped = max(first - block.first_line, 0)
        for number, piece in enumerate(block.lines[skipped:], block.first_line + skipped):
            yield number, piece, block


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def count_lines(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def within(spans: Iterable[range], first: int, last: int) -> list[range]:
    return [kept for span in spans if (kept := range(max(span.start, first), min(span.stop, last + 1)))]


def first_lines(spans: Iterable[range], count: int) -> list[range]:
    kept = []
    for span in spans:
        if part := span[:count]:
            kept.append(part)
            count -= len(part)
    return kept


def last_lines(spans: Sequence[range], count: int) -> list[range]:
    return [span[::-1] for span in reversed(first_lines((span[::-1] for span in reversed(spans)), count))]
