"""The way in: reads documents and images in worker processes, and remembers documents' text."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace

from cachetools import TLRUCache

from filesystem_mcp.documents import images
from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE, document_format
from filesystem_mcp.documents.isolation import ParserLost, run_parser
from filesystem_mcp.documents.parsers import parse
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job

_CACHE_BYTES = 256 * 2**20
_SECONDS_BEFORE_RETRY = 300
"""How long a crash or a hang is remembered, so that each search needn't wait for it again."""

_Outcome = Document | Failure


class DocumentReader:
    """One per server. Safe to call from several threads, which then parse in parallel."""

    def __init__(self, cache_bytes: int = _CACHE_BYTES) -> None:
        self._cache: TLRUCache[Hashable, _Outcome] = TLRUCache(cache_bytes, _expiry, getsizeof=_weight)
        self._lock = threading.Lock()

    def read(self, name: str, stamp: Hashable, size: int, load: Callable[[], bytes], job: Job) -> Document:
        """Return the document called `name`. `load` is called only if this `stamp` of it isn't cached."""
        with self._lock:
            outcome = self._cache.get((name, stamp))
        if outcome is None:
            outcome = _parse(name, size, load, job)
            with self._lock:
                if _weight(outcome) <= self._cache.maxsize:
                    self._cache[name, stamp] = outcome
        if isinstance(outcome, Failure):
            raise replace(outcome)  # a copy, because callers write a path into it
        return outcome

    def image(self, data: bytes, job: Job) -> images.Image:
        return run_parser(job, len(data), images.fit, data)

    def image_facts(self, data: bytes, job: Job) -> dict[str, int | str]:
        return run_parser(job, len(data), images.facts, data)


def _parse(name: str, size: int, load: Callable[[], bytes], job: Job) -> _Outcome:
    """Return what is worth remembering about the file. What is only true of this call is raised."""
    named_format = document_format(name)
    if named_format is None:
        raise Failure(Code.INVALID_INPUT, "This is not a PDF, Word, PowerPoint or spreadsheet file.")
    if size > MAX_DOCUMENT_SIZE:
        raise Failure(
            Code.TOO_LARGE,
            f"This document is {size / 2**20:.1f} MiB; the limit is {MAX_DOCUMENT_SIZE // 2**20} MiB.",
            "Split it, or export the part that you need.",
        )
    data = load()
    try:
        return run_parser(job, len(data), parse, named_format, data)
    except Failure as failure:
        if failure.code is Code.TIMEOUT and not isinstance(failure, ParserLost):
            raise
        return replace(failure)  # without the traceback, which holds on to the file's bytes


def _expiry(_key: Hashable, outcome: _Outcome, now: float) -> float:
    return now + _SECONDS_BEFORE_RETRY if isinstance(outcome, ParserLost) else math.inf


def _weight(outcome: _Outcome) -> int:
    """Estimate the bytes that an entry holds."""
    overhead = 1000
    if isinstance(outcome, Failure):
        return overhead
    rows = sum(sys.getsizeof(part.rows) for part in outcome.parts)
    return overhead + sys.getsizeof(outcome.text) + rows + 300 * (len(outcome.parts) + len(outcome.outline))
