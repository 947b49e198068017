"""Parsers run in worker processes, so one that crashes, hangs or swells costs a single file."""

import os
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.workers import Pool, WorkerDied

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

PARSERS = min(4, os.cpu_count() or 1)
"""How many files can be parsed at once."""

_MEMORY = 2 * 2**30
_BASE_SECONDS = 10
_GRACE_SECONDS = 5
"""Half a parse is worth nothing, so one that has begun may run this long whatever the call's deadline."""
_SECONDS_PER_BYTE = 5 / 2**20

_pool = Pool(PARSERS, memory=_MEMORY)


class ParserLost(Failure):
    """The parser crashed or used up its own time. A busy machine can cause either, so a retry may work."""


def run_parser(job: Job, size: int, parse: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Call `parse` in a worker, allowing it time in proportion to the `size` of its input."""
    allowance = _BASE_SECONDS + size * _SECONDS_PER_BYTE
    seconds = min(allowance, max(job.seconds_left, _GRACE_SECONDS))
    try:
        return _pool.submit(parse, *arguments).result(job, seconds)
    except TimeoutError:
        if seconds < allowance:
            raise Failure(
                Code.TIMEOUT, "The call ran out of time while parsing this file.", "Raise --timeout."
            ) from None
        raise ParserLost(
            Code.TIMEOUT, f"The parser was stopped after {seconds:.0f} s on this file."
        ) from None
    except MemoryError:
        raise Failure(
            Code.TOO_LARGE, f"Parsing this file takes more than {_MEMORY // 2**30} GiB of memory."
        ) from None
    except WorkerDied:
        raise ParserLost(
            Code.UNKNOWN, "The parser crashed on this file: it is damaged, or needs too much memory."
        ) from None
