"""Writing unified diffs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from filesystem_mcp.job import Job
from filesystem_mcp.text.alignment import common_prefix, common_runs, common_suffix, split_lines

_NO_NEWLINE = "\n\\ No newline at end of file\n"


@dataclass(frozen=True, slots=True)
class Diff:
    hunks: str
    """Without file headers. Empty if the texts are equal."""
    added: int
    removed: int


class _Change(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def diff_texts(old: str, new: str, context: int = 3, job: Job | None = None) -> Diff:
    if old == new:
        return Diff("", 0, 0)
    # Only the lines from the first difference to the last, and their context, are split and compared.
    start = old.rfind("\n", 0, common_prefix(old, new)) + 1
    tail = common_suffix(old, new, min(len(old), len(new)) - start)
    if not (_starts_line(old, len(old) - tail) and _starts_line(new, len(new) - tail)):
        tail = len(old) - _line_after(old, len(old) - tail)
    old_lines, new_lines = (split_lines(text[start : len(text) - tail]) for text in (old, new))
    above, below = _surroundings(old, start, len(old) - tail, context)

    changes = []
    i = j = shift = len(above)
    for a, b, size in common_runs(old_lines, new_lines, job):
        if (i, j) != (a + shift, b + shift):
            changes.append(_Change(i, a + shift, j, b + shift))
        i, j = a + shift + size, b + shift + size
    for lines in (old_lines, new_lines):
        lines[:0] = above
        lines += below
    skipped = old.count("\n", 0, start) - shift
    return Diff(
        "".join(_hunk(group, old_lines, new_lines, context, skipped) for group in _groups(changes, context)),
        added=sum(change.new_end - change.new_start for change in changes),
        removed=sum(change.old_end - change.old_start for change in changes),
    )


def _starts_line(text: str, position: int) -> bool:
    return position == 0 or text[position - 1] == "\n"


def _line_after(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _surroundings(text: str, start: int, end: int, count: int) -> tuple[list[str], list[str]]:
    top, bottom = start, end
    for _ in range(count):
        if (top, bottom) == (0, len(text)):
            break
        top, bottom = text.rfind("\n", 0, max(0, top - 1)) + 1, _line_after(text, bottom)
    return split_lines(text[top:start]), split_lines(text[end:bottom])


def _groups(changes: list[_Change], context: int) -> Iterator[list[_Change]]:
    group: list[_Change] = []
    for change in changes:
        if group and change.old_start - group[-1].old_end > 2 * context:
            yield group
            group = []
        group.append(change)
    yield group


def _hunk(group: list[_Change], old: list[str], new: list[str], context: int, skipped: int) -> str:
    first, last = group[0], group[-1]
    above, below = min(context, first.old_start), min(context, len(old) - last.old_end)
    old_range = _range(skipped + first.old_start - above, skipped + last.old_end + below)
    new_range = _range(skipped + first.new_start - above, skipped + last.new_end + below)
    parts = [f"@@ -{old_range} +{new_range} @@\n"]
    done = first.old_start - above
    for change in group:
        parts.append(_marked(" ", old[done : change.old_start]))
        parts.append(_marked("-", old[change.old_start : change.old_end]))
        parts.append(_marked("+", new[change.new_start : change.new_end]))
        done = change.old_end
    parts.append(_marked(" ", old[done : done + below]))
    return "".join(parts)


def _range(start: int, end: int) -> str:
    """An empty range is named by the line before it."""
    count = end - start
    return str(end) if count == 1 else f"{start + 1 if count else start},{count}"


def _marked(mark: str, lines: list[str]) -> str:
    if not lines:
        return ""
    return mark + mark.join(lines) + ("" if lines[-1].endswith("\n") else _NO_NEWLINE)
