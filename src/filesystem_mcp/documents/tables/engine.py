"""The server's side of a query: stream the files to a worker, and wait for its answer."""

from __future__ import annotations

import queue
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, TypeVar

from filesystem_mcp.documents.tables import worker
from filesystem_mcp.documents.tables.results import Result, Table
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.workers import Pool, Task, WorkerDied

T = TypeVar("T")

MAX_INPUT_SIZE = 2**29
_QUERIES_AT_ONCE = 2
_CHUNK_SIZE = 2**20
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Source:
    name: str
    """The file's name as shown, such as `exports/items.csv`."""
    file: BinaryIO
    """Open, at offset 0."""
    size: int


class QueryEngine:
    """Thread-safe. `memory` bounds one query's tables and working space; its process gets twice that."""

    def __init__(self, memory: int = 2**31) -> None:
        self._memory = memory
        # A file arrives in many tasks that must reach one process, so each worker is a pool of its own.
        self._idle: queue.LifoQueue[Pool] = queue.LifoQueue()
        for _ in range(_QUERIES_AT_ONCE):
            self._idle.put(Pool(1, memory=2 * max(memory, MAX_INPUT_SIZE)))

    def run(
        self, sources: Sequence[Source], sql: str, decoder: Decoder, job: Job, *, skip: int, limit: int
    ) -> Result:
        """Run one SELECT and return up to `limit` rows after the first `skip`, in a repeatable order."""
        return self._ask(
            sources, decoder, job, lambda pool, it: pool.submit(worker.run, it, sql, skip, limit)
        )

    def describe(self, sources: Sequence[Source], decoder: Decoder, job: Job) -> list[Table]:
        return self._ask(sources, decoder, job, lambda pool, it: pool.submit(worker.describe, it))

    def _ask(
        self,
        sources: Sequence[Source],
        decoder: Decoder,
        job: Job,
        submit: Callable[[Pool, worker.Request], Task[T]],
    ) -> T:
        _check_size(sum(source.size for source in sources))
        try:
            with self._reserve(job) as pool:
                request = worker.Request(_upload(sources, pool, job), decoder, self._memory)
                return submit(pool, request).result(job, _seconds_left(job))
        except TimeoutError:
            raise Failure(
                Code.TIMEOUT,
                f"The query did not finish in {job.seconds:g} s.",
                "Check that each join has a condition, or start the server with a longer --timeout.",
            ) from None
        except (MemoryError, WorkerDied) as error:
            cause = "ran out of memory" if isinstance(error, MemoryError) else "ran out of memory or crashed"
            raise Failure(
                Code.TOO_LARGE,
                f"The query {cause}; it may use {self._memory // 2**20:,} MiB.",
                "Name fewer columns or files, and check that each join has a condition.",
            ) from None

    @contextmanager
    def _reserve(self, job: Job) -> Iterator[Pool]:
        pool = None
        while pool is None:
            job.check()
            with suppress(queue.Empty):
                pool = self._idle.get(timeout=min(_POLL_SECONDS, _seconds_left(job)))
        try:
            yield pool
        finally:
            pool.submit(worker.forget)
            self._idle.put(pool)


def _upload(sources: Sequence[Source], pool: Pool, job: Job) -> list[tuple[str, int]]:
    """Send the files through the worker's pipe, so that no copy is on disk or whole in this process."""
    files: list[tuple[str, int]] = []
    total = 0
    in_flight: Task[None] | None = None
    for index, source in enumerate(sources):
        start = total
        while chunk := source.file.read(_CHUNK_SIZE):
            job.check()
            total += len(chunk)
            _check_size(total)  # the file may be growing
            previous, in_flight = in_flight, pool.submit(worker.receive, index, chunk)
            if previous:
                previous.result(job, _seconds_left(job))
        files.append((source.name, total - start))
    return files


def _seconds_left(job: Job) -> float:
    if (seconds := job.seconds_left) <= 0:
        raise TimeoutError
    return seconds


def _check_size(size: int) -> None:
    if size > MAX_INPUT_SIZE:
        raise Failure(
            Code.TOO_LARGE,
            f"These files hold {size / 2**20:,.0f} MiB; a query reads up to {MAX_INPUT_SIZE // 2**20} MiB.",
            "Query fewer files, or find the rows with search_text.",
        )
