"""A text search from start to end: small jobs in this thread, big ones spread over worker processes."""

from __future__ import annotations

import io
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from filesystem_mcp.documents.files import as_document
from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import stamp_of
from filesystem_mcp.search.hits import Hit, HitFinder, Request
from filesystem_mcp.search.index.indexes import Indexes
from filesystem_mcp.search.scan import Batch, Findings, scan, scan_in_worker
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Position, Run, Walker
from filesystem_mcp.text.decoding import UTF8, BinaryFile, Decoder
from filesystem_mcp.text.seeking import Seeker
from filesystem_mcp.text.slicing import shortened
from filesystem_mcp.workers import Pool, Task, WorkerDied

_MAX_WORKERS = 8
_FILES_BEFORE_WORKERS = 500
_MIN_BATCH, _MAX_BATCH = 60, 800
_BATCHES_TO_GO = 20
_MAX_AHEAD = 8
_MAX_NOTE_LENGTH = 200


class Found(NamedTuple):
    location: Location
    position: Position
    hit: Hit
    where: str = ""
    """The page, slide or sheet and row, in a document."""


class Reached(NamedTuple):
    """Everything before this has been reported, so a search may stop here and be resumed."""

    position: Position
    line: int = 1

    def is_after(self, other: Reached) -> bool:
        return (self.position.order, self.line) > (other.position.order, other.line)


class Searcher:
    """What searches share: the workers, the indexes and the documents' text."""

    def __init__(self, documents: DocumentReader, *, indexed: bool) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.pool = Pool(min(cores or 1, _MAX_WORKERS))
        self.indexes = Indexes(self.pool, enabled=indexed)
        self.documents = documents


class Search:
    def __init__(self, searcher: Searcher, request: Request, walker: Walker) -> None:
        self._searcher, self._request, self._walker = searcher, request, walker
        self._finder = HitFinder(request)
        self._files_read = 0
        self.page_filled = 0.0
        """From 0 to 1, for the caller to keep up to date."""

    @property
    def files_scanned(self) -> int:
        return self._files_read + self._walker.files_ruled_out

    @cached_property
    def _utf8_finder(self) -> HitFinder:
        return HitFinder(replace(self._request, decoder=Decoder(forced=UTF8)))

    def in_file(self, location: Location, position: Position, line: int = 1) -> Generator[Found | Reached]:
        """Search one file of any size or kind. Raises if it can't be searched."""
        job = self._walker.job
        with self._walker.trail.open(location) as file:
            if document := as_document(self._searcher.documents, location.name, file, job):
                seeker = Seeker(io.BytesIO(document.text.encode()), Decoder(forced=UTF8), job, None)
                if document.text and document.notes:  # such as that some pages are scans
                    notes = shortened("; ".join(document.notes), _MAX_NOTE_LENGTH)
                    self._walker.skipped.add(
                        Reason.IN_PART, 1, f"{self._walker.sandbox.show(location)}: {notes}"
                    )
            else:
                seeker = Seeker(file, self._request.decoder, job, None, stamp_of(file.status))
            wide = seeker.reader.wide_encoding
            finder = self._utf8_finder if document or wide else self._finder
            self._files_read += 1
            for hit in finder.hits(seeker.blocks(max(line - self._request.context, 1)), line):
                if isinstance(hit, Hit):
                    where = document.where(hit.line) if document else ""
                    yield Found(location, position, hit._replace(encoding=wide) if wide else hit, where)
                else:
                    job.advance()
                    yield Reached(position, hit)

    def in_trees(self, starts: Sequence[Location], resume: Reached) -> Generator[Found | Reached]:
        pool = self._searcher.pool
        queued: deque[tuple[list[Run], Task[Findings]]] = deque()
        seen, files_here = 0, 2 * _MIN_BATCH if pool.is_running else _FILES_BEFORE_WORKERS
        runs = self._runs(starts, resume.position)
        try:
            for batch in _batches(runs, self._batch_size):
                first = batch[0]
                if resume.line > 1 and first.files and first.position(first.files[0]) == resume.position:
                    yield from self._in_walked_file(first, first.files[0], resume.line)
                    batch[0] = first._replace(files=first.files[1:])
                    if len(batch) == 1 and not batch[0].files:
                        continue
                seen += sum(len(run.files) for run in batch)
                if seen <= files_here:
                    yield from self._report(batch, self._scan_here(batch))
                    continue
                queued.append((batch, pool.submit(scan_in_worker, self._request, _portable(batch))))
                # The walk runs well ahead, unless the page is about to fill, so a huge folder stalls nobody.
                ahead = pool.size * (_MAX_AHEAD if self._batch_size(seen) == _MAX_BATCH else 1) + 1
                while queued and (len(queued) > ahead or queued[0][1].future.done()):
                    yield from self._collect(*queued.popleft())
            while queued:
                yield from self._collect(*queued.popleft())
        finally:
            runs.close()
            for _, task in queued:
                task.abandon()

    def _batch_size(self, done: int) -> int:
        """Batches that are under way when a page fills are wasted, so they shrink as that comes near."""
        files_to_go = done * (1 - self.page_filled) / max(self.page_filled, 0.5)
        return int(min(max(files_to_go / _BATCHES_TO_GO, _MIN_BATCH), _MAX_BATCH))

    def _runs(self, starts: Sequence[Location], resume: Position) -> Generator[Run]:
        walker, indexes = self._walker, self._searcher.indexes
        for index, start in enumerate(starts[resume.start :], resume.start):
            holds_another = any(other != start and other.is_within(start) for other in starts)
            with nullcontext() if holds_another else indexes.shortening(walker, start, self._request):
                yield from walker.runs_of(starts, index, resume)

    def _scan_here(self, batch: list[Run]) -> Findings:
        return scan(self._finder, self._walker.trail, _portable(batch))

    def _collect(self, batch: list[Run], task: Task[Findings]) -> Iterator[Found | Reached]:
        try:
            findings = task.result(self._walker.job)
        except (WorkerDied, OSError):
            findings = self._scan_here(batch)
        return self._report(batch, findings)

    def _report(self, batch: list[Run], findings: Findings) -> Iterator[Found | Reached]:
        files = sum(len(run.files) for run in batch)
        self._walker.skipped.add(Reason.BINARY, findings.binaries)
        self._files_read += files - findings.binaries - sum(found.hits is None for found in findings.files)
        for index, name, hits in findings.files:
            run = batch[index]
            if hits is None:
                yield from self._in_walked_file(run, name)
            else:
                location, position = run.folder.join(name), run.position(name)
                yield from (Found(location, position, hit) for hit in hits)
        self._walker.job.advance(files)
        yield Reached(batch[-1].end)

    def _in_walked_file(self, run: Run, name: str, line: int = 1) -> Iterator[Found | Reached]:
        """One file that can't be searched costs that file."""
        location, skipped = run.folder.join(name), self._walker.skipped
        try:
            yield from self.in_file(location, run.position(name), line)
        except OSError as error:
            self._walker.skip(location, error)
        except BinaryFile:
            skipped.add(Reason.BINARY)
        except Failure as failure:
            if failure.code is Code.TIMEOUT:  # the next page can give this document all of its time
                yield Reached(run.position(name), line)
            reason = Reason.TOO_LARGE if failure.code is Code.TOO_LARGE else Reason.UNREADABLE
            skipped.add(reason, 1, f"{self._walker.sandbox.show(location)}: {failure.message}")
        yield Reached(run.position(name + "\0"))


def _batches(runs: Iterable[Run], size_after: Callable[[int], int]) -> Iterator[list[Run]]:
    """Regroup runs, a folder costing as much as a file."""
    batch: list[Run] = []
    room, total = _MIN_BATCH, 0
    for run in runs:
        if batch and not batch[-1].files:
            batch.pop()  # only a batch's last run is needed to say how far it reaches
        done = 0
        while done < max(len(run.files), 1):
            batch.append(
                run
                if len(run.files) <= room and not done
                else run._replace(files=run.files[done : done + room])
            )
            cost = max(len(batch[-1].files), 1)
            done, room, total = done + cost, room - cost, total + cost
            if not room:
                yield batch
                batch, room = [], size_after(total)
    if batch:
        yield batch


def _portable(batch: list[Run]) -> Batch:
    return [(run.folder, run.files) for run in batch]
