"""What two texts have in common: exactly when that is cheap, and well enough when it is not."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import compress, islice

from filesystem_mcp.job import Job

Run = tuple[int, int, int]
"""Lines that both sides share: the index in the old side, the index in the new one, and how many."""

_MAX_CELLS = 64_000_000  # an exact alignment takes one bit for each pair of lines
_WINDOW = 2000
_MAX_WINDOWS = 1000
_MAX_ANCHORS = 50_000
_MAX_RUNS = 200_000


def split_lines(text: str) -> list[str]:
    """Return the lines with their ends. Only LF ends one. Equal lines share their memory."""
    seen: dict[str, str] = {}
    return [seen.setdefault(line, line) for line in StringIO(text, newline="\n")]


def common_prefix(one: str, other: str) -> int:
    limit, size, step = min(len(one), len(other)), 0, 1 << 16
    while step:
        while size + step <= limit and one.startswith(other[size : size + step], size):
            size += step
        step //= 2
    return size


def common_suffix(one: str, other: str, limit: int) -> int:
    size, step = 0, 1 << 16
    while step:
        while size + step <= limit and one.endswith(other[-size - step : -size or None], 0, len(one) - size):
            size += step
        step //= 2
    return size


def common_runs(old: Sequence[str], new: Sequence[str], job: Job | None = None) -> list[Run]:
    """Return the shared runs of lines in order, closed by an empty run at the end of both sides."""
    job = job or Job()
    runs = _exact_runs(old, new) if len(old) * len(new) <= _MAX_CELLS else _large_runs(old, new, job)
    return [*islice(runs, _MAX_RUNS), (len(old), len(new), 0)]


def _exact_runs(old: Sequence[str], new: Sequence[str]) -> Iterator[Run]:
    from rapidfuzz.distance import Indel

    if old and new:
        for block in Indel.editops(old, new).as_matching_blocks()[:-1]:
            yield block.a, block.b, block.size


def _large_runs(old: Sequence[str], new: Sequence[str], job: Job) -> Iterator[Run]:
    """Patience diff: lines that each side has once cut the work into gaps, which are aligned apart."""
    i = j = 0
    effort = _MAX_CELLS + _MAX_WINDOWS * _WINDOW**2
    for anchor in (*_anchors(old, new, job), (len(old), len(new), 0)):
        old_end, new_end, size = anchor
        while i < old_end and j < new_end and effort > 0:
            job.check()
            whole = (old_end - i) * (new_end - j) <= _MAX_CELLS
            left = old[i : old_end if whole else min(old_end, i + _WINDOW)]
            right = new[j : new_end if whole else min(new_end, j + _WINDOW)]
            if left == right:
                runs = [(0, 0, len(left))]
            else:
                effort -= len(left) * len(right)
                runs = list(_exact_runs(left, right))
            if not whole:  # the far half of a window is aligned without sight of what follows
                runs = [run for run in runs if max(run[:2]) < _WINDOW // 2] or runs[:1]
            yield from ((i + a, j + b, length) for a, b, length in runs)
            a, b, length = runs[-1] if runs and not whole else (len(left), len(right), 0)
            i, j = i + a + length, j + b + length
        if size:
            yield anchor
        i, j = old_end + size, new_end + size


def _anchors(old: Sequence[str], new: Sequence[str], job: Job) -> Iterator[Run]:
    """Yield runs that grow from the longest series of unique lines that keep their order."""
    sample = set(old[:: len(old) // _MAX_ANCHORS + 1])
    in_old, in_new = (Counter(filter(sample.__contains__, side)) for side in (old, new))
    unique = {line for line, count in in_new.items() if count == 1 == in_old[line]}
    job.check()
    place = {new[j]: j for j in compress(range(len(new)), map(unique.__contains__, new))}
    sources = list(compress(range(len(old)), map(unique.__contains__, old)))
    targets = [place[old[i]] for i in sources]
    job.check()
    old_end = new_end = 0
    for index in _longest_rise(targets):
        i, j = sources[index], targets[index]
        if i >= old_end and j >= new_end:
            old_end, new_end = i, j
            while old_end < len(old) and new_end < len(new) and old[old_end] == new[new_end]:
                old_end, new_end = old_end + 1, new_end + 1
            yield i, j, old_end - i


def _longest_rise(values: list[int]) -> list[int]:
    """Return the indexes of a longest increasing subsequence."""
    tops: list[int] = []
    piles = []
    for value in values:
        pile = bisect_left(tops, value)
        tops[pile : pile + 1] = (value,)
        piles.append(pile)
    chosen: list[int] = []
    for index in reversed(range(len(values))):
        if piles[index] == len(tops) - len(chosen) - 1:
            chosen.append(index)
    return chosen[::-1]
