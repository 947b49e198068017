"""Replacing text that the caller quotes."""

import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.text.blanks import Squeezed, refitted
from filesystem_mcp.text.line_ends import CRLF, LF, ending_of, respelled, with_lf, without_ending
from filesystem_mcp.text.misses import describe_miss, listed, occurrences

_MAX_COUNTED = 1000
_MAX_LISTED = 5
_LINE_NUMBER = re.compile(r"^\d+: ", re.MULTILINE)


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
    if edit.replace_all and LF not in edit.new and _is_verbatim(content, edit) and edit.old in content:
        _check_size(len(content) + content.count(edit.old) * (len(edit.new) - len(edit.old)), max_size)
        return _with_final_newline_of(content, content.replace(edit.old, edit.new))
    result, done = io.StringIO(newline=""), 0
    for start, end, new in _replacements(content, edit, ignore_whitespace):
        job.check()
        result.write(content[done:start] + respelled(new, content, start, end))
        done = end
        _check_size(result.tell() + len(content) - done, max_size)
    if not done:
        raise _not_found(content, edit.old)
    return _with_final_newline_of(content, result.getvalue() + content[done:])


def _not_found(content: str, old: str) -> Failure:
    bare = with_lf(_LINE_NUMBER.sub("", old))
    is_numbered = _LINE_NUMBER.match(old) and bare.strip() and bare in with_lf(content)
    reason = (
        "It starts with a line number, which isn't in the file."
        if is_numbered
        else describe_miss(content, old)
    )
    return Failure(
        Code.INVALID_INPUT, f"oldText was not found. {reason}", "Copy oldText from the file as it is now."
    )


def _check_size(size: int, max_size: float) -> None:
    if size > max_size:
        raise Failure(Code.TOO_LARGE, f"The edit would grow the file past {max_size:,} bytes.")


def _is_verbatim(content: str, edit: Edit) -> bool:
    """Whether line ends play no part in finding the old text."""
    return LF not in edit.old or ("\r" not in content and "\r" not in edit.old)


def _replacements(content: str, edit: Edit, ignore_whitespace: bool) -> Iterable[tuple[int, int, str]]:
    """Return ranges with their new text, one at a time: there may be millions."""
    exact = _exact(content, edit)
    if first := next(exact, None):
        return chain([first], exact)
    at_end = _at_open_end(content, edit)
    return _loose(content, edit) if ignore_whitespace and not (at_end or edit.old.isspace()) else at_end


def _exact(content: str, edit: Edit) -> Iterator[tuple[int, int, str]]:
    old = with_lf(edit.old)
    if _is_verbatim(content, edit):
        return ((at, at + len(old), edit.new) for at in _places(content, old, edit, content, 0))
    start, end = _region(content, old)
    text = with_lf(content[start:end])
    edges = (edge for at in _places(text, old, edit, content, start) for edge in (at, at + len(old)))
    offsets = _offsets_with_crlf(content, start, edges)
    return ((left, right, edit.new) for left, right in zip(offsets, offsets, strict=True))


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
    if not edit.replace_all and len(places := list(islice(squeezed.find(part), _MAX_COUNTED))) > 1:
        starts = [start for start, _ in squeezed.spans(places[:_MAX_LISTED], 1)]
        raise _ambiguous(len(places), [content.count(LF, 0, start) + 1 for start in starts])
    size = len(part.strip())
    spans = squeezed.spans(squeezed.find(part, step=size), size)
    old, new = with_lf(edit.old), with_lf(edit.new)
    return (refitted(content, start, end, old, new) for start, end in spans)


def _places(text: str, old: str, edit: Edit, content: str, origin: int) -> Iterable[int]:
    """Return where to replace `old` in `text`, which stands for `content` from `origin` on."""
    if edit.replace_all:
        return occurrences(text, old, step=len(old))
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
