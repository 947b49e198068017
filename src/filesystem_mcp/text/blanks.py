"""Matching text whose blanks differ from the file's, and indenting its replacement to fit."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from filesystem_mcp.text.alignment import common_runs
from filesystem_mcp.text.line_ends import with_lf
from filesystem_mcp.text.misses import occurrences

_TAB_WIDTH = 4
_REACH = 2000  # how far from a match its line's start and the file's habits are looked for
_WORD = re.compile(r"\S+")
_REST_OF_LINE = re.compile(r"[^\S\n]*(?:\n|\Z)")
_INDENT = re.compile(r"^[ \t]*(?=\S)", re.MULTILINE)


class Squeezed:
    """A text without its indentation and blank lines, and with one space between words."""

    def __init__(self, content: str) -> None:
        self._content = content
        self._text = f"\n{_squeeze(content)}\n"

    def best_form_of(self, old: str) -> str:
        """Return what to look for: whole lines if there are such, else as much as `old` implies."""
        core = _squeeze(old)
        if f"\n{core}\n" in self._text:
            return f"\n{core}\n"
        before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
        lefts, rights = (("\n" if "\n" in edge else "\n ") if edge else [""] for edge in (before, after))
        forms = [left + core + right for left in lefts for right in rights]
        found = [form for form in forms if form in self._text]
        return core if len(found) > 1 else (found or forms)[0]

    def find(self, form: str, step: int = 1) -> Iterator[int]:
        return (place + form[0].isspace() for place in occurrences(self._text, form, step=step))

    def spans(self, places: Iterable[int], size: int) -> Iterator[tuple[int, int]]:
        """Return the ranges of the original text that ranges of this one, in order and apart, stand for."""
        offsets = self._offsets(edge for place in places for edge in (place, place + size - 1))
        return ((first, last + 1) for first, last in zip(offsets, offsets, strict=True))

    def _offsets(self, places: Iterable[int]) -> Iterator[int]:
        """Both texts have the same words, so a place is carried over as a word and an offset in it."""
        words = _WORD.finditer(self._content)
        reached = shift = 0
        for place in places:
            if passed := sum(self._text.count(blank, reached, place) for blank in " \n"):
                word_start = max(self._text.rfind(blank, reached, place) for blank in " \n") + 1
                shift = next(islice(words, passed - 1, None)).start() - word_start
            reached = place
            yield place + shift


def _squeeze(text: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


class _Line(NamedTuple):
    gap: str
    """The blank lines above."""
    indent: str
    text: str

    @property
    def width(self) -> int:
        return _width(self.indent)


def refitted(content: str, start: int, end: int, old: str, new: str) -> tuple[int, int, str]:
    """Return the range to replace and its new text, where `old` loosely matches `content[start:end]`."""
    before = content[max(0, start - _REACH) : start]
    lead = before.rpartition("\n")[2]
    indent = lead[: len(lead) - len(lead.lstrip())]
    starts_line = lead == indent
    rest = _REST_OF_LINE.match(content, end)
    if starts_line:
        start -= len(indent)
    if not new.strip():
        return start, rest.end() if rest and starts_line else end, "\n" * (new.count("\n") * bool(rest))

    found = _lines(with_lf(content[start:end] if starts_line else indent + content[start:end]))
    given, wanted = _lines(old), _lines(new)
    indenter = _Indenter(given, found, wanted, before + content[start : end + _REACH])
    rows = []
    for index, (line, (source, paired)) in enumerate(zip(wanted, _sources(given, wanted), strict=True)):
        same_gap = paired and source and line.gap == given[source].gap
        gap = line.gap[len(given[0].gap) :] if index == 0 else found[source].gap if same_gap else line.gap
        text = found[source].text if paired and line.text == given[source].text else line.text
        fitted = indenter.indent(line, source, first=index == 0) if index or starts_line else ""
        rows.append(gap + fitted + text)
    # The file's own line end stays, and stands for the first one that the caller gave.
    extra_lines = _trailing_newlines(new) - max(_trailing_newlines(old), bool(rest))
    return start, end, "\n".join(rows).rstrip() + "\n" * extra_lines


def _lines(text: str) -> list[_Line]:
    lines = []
    gap: list[str] = []
    for line in text.split("\n"):
        if words := line.lstrip():
            lines.append(_Line("".join(gap), line[: -len(words)], words))
            gap = []
        else:
            gap.append(line + "\n")
    return lines


def _trailing_newlines(text: str) -> int:
    return text.count("\n", len(text.rstrip()))


def _sources(given: list[_Line], wanted: list[_Line]) -> Iterator[tuple[int, bool]]:
    """For each new line, yield the old line that it stands for, or else the one that it follows."""
    i = j = 0
    for a, b, size in common_runs([line.text for line in given], [line.text for line in wanted]):
        for source in range(i, i + b - j):
            yield (source, True) if source < a else (max(0, a - 1), False)
        yield from ((source, True) for source in range(a, a + size))
        i, j = a + size, b + size


class _Indenter:
    """Translates the caller's indentation into the file's, going by the lines that matched."""

    def __init__(self, given: list[_Line], found: list[_Line], wanted: list[_Line], nearby: str) -> None:
        self._pairs = [(mine.width, theirs.indent) for mine, theirs in zip(given, found, strict=True)]
        # A quotation often starts at its first word and is true to the file from its second line on.
        self._trimmed = (
            len(given) > 1
            and not given[0].indent
            and all(mine.width == theirs.width for mine, theirs in zip(given[1:], found[1:], strict=True))
        )
        self._known = dict(reversed(self._pairs[self._trimmed :]))
        habits = [line.indent for line in found if line.indent] or list(filter(None, _INDENT.findall(nearby)))
        self._tabs = (habits or [line.indent for line in wanted if line.indent] or [""])[0].startswith("\t")
        own_step = _step(self._known)
        file_step = _step(map(_width, self._known.values()))
        if self._tabs:
            self._steps = own_step or _step(line.width for line in given + wanted) or _TAB_WIDTH, _TAB_WIDTH
        elif own_step and file_step:
            self._steps = own_step, file_step
        elif any("\t" in line.indent for line in wanted):
            self._steps = _TAB_WIDTH, _step(map(_width, _INDENT.findall(nearby))) or _TAB_WIDTH
        else:
            self._steps = 1, 1

    def indent(self, line: _Line, source: int, *, first: bool) -> str:
        width, indent = self._pairs[source]
        if line.width == width and (first or source or not self._trimmed):
            return indent
        if line.width in self._known:
            return self._known[line.width]
        base = max((known for known in self._known if known < line.width), default=min(self._known))
        levels, spaces = divmod(line.width - base, self._steps[0])
        width = max(0, _width(self._known[base]) + levels * self._steps[1] + spaces)
        return "\t" * (width // _TAB_WIDTH) + " " * (width % _TAB_WIDTH) if self._tabs else " " * width


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB_WIDTH))


def _step(widths: Iterable[int]) -> int:
    """Return the width of one level, or 0 if unknown. A single space aligns comments, and is no level."""
    return min((b - a for a, b in pairwise(sorted(set(widths))) if b - a > 1), default=0)
