"""Replacing text that the caller quotes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.text.blanks import Squeezed, refitted
from filesystem_mcp.text.line_ends import CRLF, LF, ending_of, respelled, with_lf, without_ending
from filesystem_mcp.text.misses import describe_miss, listed, occurrences

_MAX_COUNTED = 1000
_MAX_LISTED = 5


@dataclass(frozen=True, slots=True)
class Edit:
    old: str
    new: str
    replace_all: bool = False


def apply_edit(
    content: str,
    edit: Edit,
    *,
    ignore_whitespace: bool = False,
    job: Job | None = None,
    max_size: float = math.inf,
) -> str:
    job = job or Job()
    if not edit.old:
        raise Failure(
            Code.INVALID_INPUT,
            "oldText is empty.",
            "Quote the text to replace. To insert, quote a neighbouring line and repeat it in newText.",
        )
    replacements: Iterable[tuple[int, int, str]] = _exact(content, edit) or _at_open_end(content, edit)
    if not replacements and ignore_whitespace and not edit.old.isspace():
        replacements = _loose(content, edit)
    parts: list[str] = []
    done, size = 0, len(content)
    for start, end, new in replacements:
        job.check()
        parts += (content[done:start], respelled(new, content, start, end))
        done, size = end, size + len(parts[-1]) - (end - start)
        if size > max_size:
            raise Failure(Code.TOO_LARGE, f"The edit would grow the file past {max_size:,} bytes.")
    if not parts:
        raise Failure(
            Code.INVALID_INPUT,
            f"oldText was not found. {describe_miss(content, edit.old)}",
            "Copy oldText from the file as it is now.",
        )
    parts.append(content[done:])
    return _with_final_newline_of(content, "".join(parts))


def _exact(content: str, edit: Edit) -> list[tuple[int, int, str]]:
    old = with_lf(edit.old)
    if LF not in old or "\r" not in content:
        return [(at, at + len(old), edit.new) for at in _places(content, old, edit, content, 0)]
    start, end = _region(content, old)
    text = with_lf(content[start:end])
    edges = (edge for at in _places(text, old, edit, content, start) for edge in (at, at + len(old)))
    offsets = _offsets_with_crlf(content, start, edges)
    return [(left, right, edit.new) for left, right in zip(offsets, offsets, strict=True)]


def _at_open_end(content: str, edit: Edit) -> list[tuple[int, int, str]]:
    """Callers end the last line that they quote, even where the file doesn't."""
    old = with_lf(edit.old)[:-1]
    start = max(0, len(content) - 2 * len(old) - 1)
    tail = with_lf(content[start:])
    if content.endswith(LF) or not (old and edit.old.endswith(LF) and tail.endswith(old)):
        return []
    (left,) = _offsets_with_crlf(content, start, [len(tail) - len(old)])
    return [(left, len(content), without_ending(edit.new))]


def _loose(content: str, edit: Edit) -> Iterator[tuple[int, int, str]]:
    squeezed = Squeezed(content)
    part = squeezed.best_form_of(edit.old)
    places = list(islice(squeezed.find(part), None if edit.replace_all else _MAX_COUNTED))
    if len(places) > 1 and not edit.replace_all:
        starts = [start for start, _ in squeezed.spans(places[:_MAX_LISTED], 1)]
        raise _ambiguous(len(places), [content.count(LF, 0, start) + 1 for start in starts])
    size = len(part.strip())
    apart: list[int] = []
    for place in places:
        if not apart or place >= apart[-1] + size:
            apart.append(place)
    old, new = with_lf(edit.old), with_lf(edit.new)
    return (refitted(content, start, end, old, new) for start, end in squeezed.spans(apart, size))


def _places(text: str, old: str, edit: Edit, content: str, origin: int) -> list[int]:
    """Return where to replace `old` in `text`, which stands for `content` from `origin` on."""
    if edit.replace_all:
        places = []
        end = 0
        while (start := text.find(old, end)) >= 0:
            places.append(start)
            end = start + len(old)
        return places
    places = list(islice(occurrences(text, old), _MAX_COUNTED))
    if len(places) > 1:
        first_line = content.count(LF, 0, origin) + 1
        lines = [first_line + text.count(LF, 0, place) for place in places[:_MAX_LISTED]]
        raise _ambiguous(max(len(places), text.count(old)), lines)
    return places


def _ambiguous(count: int, lines: list[int]) -> Failure:
    return Failure(
        Code.INVALID_INPUT,
        f"oldText matches {'at least ' * (count >= _MAX_COUNTED)}{count} times, "
        f"{'first ' * (count > len(lines))}at line{'s' * (len(set(lines)) > 1)} {listed(lines)}.",
        "Quote more of the surrounding text, so that it matches once.",
    )


def _region(content: str, old: str) -> tuple[int, int]:
    """Return a range that holds every match, to spare converting the line ends of a whole large file."""
    places = list(islice(occurrences(content, max(old.split(LF), key=len)[:200]), _MAX_COUNTED))
    if not places:
        return 0, 0
    margin = 2 * len(old) + 1
    return max(0, places[0] - margin), places[-1] + margin if len(places) < _MAX_COUNTED else len(content)


def _offsets_with_crlf(content: str, origin: int, offsets: Iterable[int]) -> Iterator[int]:
    """Turn rising offsets in `with_lf(content[origin:])` into offsets in `content`."""
    position, reached = origin, 0
    for offset in offsets:
        ahead, reached = offset - reached, offset
        while ahead:
            position, ahead = position + ahead, content.count(CRLF, position, position + ahead + 1)
        yield position


def _with_final_newline_of(content: str, edited: str) -> str:
    if not edited or content.endswith(LF) == edited.endswith(LF):
        return edited
    kept = edited + ending_of(content) if content.endswith(LF) else without_ending(edited)
    return edited if kept == content else kept  # an edit that does nothing else was meant to change it
