"""One search's use of an index: what it may pass over, checked against the disk just in time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence

from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.search.index.stamps import changes_in
from filesystem_mcp.search.index.tree import TreeIndex
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Visit, Walker
from filesystem_mcp.text.literals import AnyOf
from filesystem_mcp.workers import Pool, Task, WorkerDied

_Changes = list[tuple[int, list[int]]]


class Lookup:
    def __init__(
        self, index: TreeIndex, clauses: Sequence[AnyOf], start: Location, walker: Walker, pool: Pool
    ) -> None:
        self._index, self._walker, self._pool = index, walker, pool
        possible = list(index.signatures.possible(clauses))
        self._wanted = {*possible, *index.unknown_files}
        """The files that must be read."""
        firsts = [folder.first_file for folder in index.folders]
        holders = {bisect_right(firsts, number) - 1 for number in self._wanted}
        self._to_visit = sorted(holders.union(index.unknown_folders))
        self._shard_starts = [shard.first_folder for shard in index.shards]
        self._last_shard = self._shard_of(index.folders[index.numbers[start]].end - 1)
        self._tasks: dict[int, Task[_Changes]] = {}
        self._checked: set[int] = set()
        self.share_wanted = len(possible) / max(index.file_count, 1)
        self.stale_files = 0

    def close(self) -> None:
        for task in self._tasks.values():
            task.abandon()

    def narrow(self, folder: Location, files: list[str]) -> list[str]:
        number = self._index.numbers.get(folder)
        if number is None:
            self.stale_files += len(files)
            return files
        self._check(self._shard_of(number))
        record = self._index.folders[number]
        known = {name: n for n, name in enumerate(record.files, record.first_file) if n not in self._wanted}
        ruled_out = [known[name] for name in files if name in known]
        binaries = len(self._index.binaries.intersection(ruled_out))
        self._walker.skipped.add(Reason.BINARY, binaries)
        self._walker.files_ruled_out += len(ruled_out) - binaries
        self.stale_files += max(len(files) - len(record.files), 0)
        return [name for name in files if name not in known]

    def passes_over(self, visit: Visit) -> bool:
        first = self._index.numbers.get(visit.location)
        if first is None or self._index.folders[first].rules != visit.rules:
            return False
        end = self._index.folders[first].end
        for shard in range(self._shard_of(first), self._shard_of(end - 1) + 1):
            if self._must_visit(first, end):
                return False
            self._check(shard)
        if self._must_visit(first, end):
            return False
        for record in self._index.folders[first:end]:
            self._walker.files_ruled_out += len(record.files)
            if record.skipped:
                self._walker.files_ruled_out -= record.skipped[Reason.BINARY]
                self._walker.skipped.counts.update(record.skipped)
        return True

    def _must_visit(self, first: int, end: int) -> bool:
        return bisect_left(self._to_visit, first) < bisect_left(self._to_visit, end)

    def _shard_of(self, folder: int) -> int:
        return bisect_right(self._shard_starts, folder) - 1

    def _check(self, shard: int) -> None:
        """Learn what has changed in one shard, and keep the workers busy with those that follow."""
        if shard in self._checked:
            return
        shards = self._index.shards
        for ahead in range(shard, min(shard + 2 * self._pool.size, self._last_shard) + 1):
            if ahead not in self._tasks and ahead not in self._checked:
                self._tasks[ahead] = self._pool.submit(changes_in, shards[ahead].payload)
        try:
            changes = self._tasks.pop(shard).result(self._walker.job)
        except WorkerDied:
            changes = changes_in(shards[shard].payload)
        self._checked.add(shard)
        for offset, positions in changes:
            number = shards[shard].first_folder + offset
            record = self._index.folders[number]
            insort(self._to_visit, number)
            self._wanted.update(
                record.first_file + at - record.watched for at in positions if at >= record.watched
            )
            self.stale_files += len(positions)
