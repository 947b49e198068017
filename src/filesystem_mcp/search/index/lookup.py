"""One search's use of an index: what it may pass over, checked against the disk just in time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from filesystem_mcp.sandbox.handles import Listing
from filesystem_mcp.search.ignore import IgnoreRules
from filesystem_mcp.search.index.stamps import changes_in
from filesystem_mcp.search.index.tree import ENTRIES_PER_SHARD, IndexedFolder, TreeIndex
from filesystem_mcp.search.skipped import Reason
from filesystem_mcp.search.walk import Visit, Walker
from filesystem_mcp.workers import Pool, Task, WorkerDied


class Lookup:
    """For a walk of the entries in `scope`. `possible` are the files whose signatures allow a match."""

    def __init__(
        self, index: TreeIndex, possible: Sequence[int], scope: range, walker: Walker, pool: Pool
    ) -> None:
        self._index, self._walker, self._pool = index, walker, pool
        self._wanted = sorted({*possible, *index.unknown})
        """The files that must be read, and the folders that must be listed."""
        self._binaries = sorted(index.binaries)
        self._last_shard = _shards_of(scope)[-1]
        self._tasks: dict[int, Task[list[int]]] = {}
        self._checked: set[int] = set()
        self.stale_entries = 0

    def close(self) -> None:
        for task in self._tasks.values():
            task.abandon()

    def passes_over(self, visit: Visit) -> bool:
        index = self._index
        number = index.numbers.get(visit.location)
        if number is None or (folder := index.folders[number]).parent_rules != visit.rules:
            return False
        entries = index.entries_beneath(folder)
        if self._wants_any(entries):
            return False
        beneath = index.folders[number : folder.end]
        for skipped in filter(None, (each.skipped for each in beneath)):
            self._walker.skipped.counts.update(skipped)
        self._rule_out(sum(len(each.files) for each in beneath), _count(self._binaries, entries))
        return True

    def listing(self, visit: Visit) -> tuple[Listing, IgnoreRules]:
        number = self._index.numbers.get(visit.location)
        if number is None:
            listing, rules = self._walker.list(visit)
            self.stale_entries += len(listing.files)
            return listing, rules
        folder = self._index.folders[number]
        if folder.parent_rules != visit.rules or self._wants_any(folder.own_entries):
            listing, rules = self._walker.list(visit)
            return listing._replace(files=self._narrow(folder, listing.files)), rules
        wanted, first = self._wanted_files(folder), folder.file_entries.start
        binaries = _count(self._binaries, folder.file_entries) - len(
            self._index.binaries.intersection(wanted)
        )
        self._rule_out(len(folder.files) - len(wanted), binaries)
        if folder.skipped:
            self._walker.skipped.counts.update(folder.skipped)
        return Listing(folder.subfolders, [folder.files[entry - first] for entry in wanted], []), folder.rules

    def _narrow(self, folder: IndexedFolder, files: list[str]) -> list[str]:
        """Return those of a folder's present files that must be read."""
        wanted = set(self._wanted_files(folder))
        unwanted = {
            name: entry
            for name, entry in zip(folder.files, folder.file_entries, strict=True)
            if entry not in wanted
        }
        ruled_out = [unwanted[name] for name in files if name in unwanted]
        self._rule_out(len(ruled_out), len(self._index.binaries.intersection(ruled_out)))
        self.stale_entries += max(len(files) - len(folder.files), 0)
        return [name for name in files if name not in unwanted]

    def _rule_out(self, files: int, binaries_among_them: int) -> None:
        self._walker.files_ruled_out += files - binaries_among_them
        self._walker.skipped.add(Reason.BINARY, binaries_among_them)

    def _wanted_files(self, folder: IndexedFolder) -> list[int]:
        for shard in _shards_of(folder.file_entries):
            self._check(shard)
        return self._wanted[_among(self._wanted, folder.file_entries)]

    def _wants_any(self, entries: range) -> bool:
        for shard in _shards_of(entries):
            if _count(self._wanted, entries):
                break
            self._check(shard)
        return bool(_count(self._wanted, entries))

    def _check(self, shard: int) -> None:
        """Learn what has changed in one shard, and keep the workers busy with those that follow."""
        if shard in self._checked:
            return
        shards = self._index.shards
        for ahead in range(shard, min(shard + 4 * self._pool.size, self._last_shard) + 1):
            if ahead not in self._tasks and ahead not in self._checked:
                self._tasks[ahead] = self._pool.submit(changes_in, shards[ahead])
        try:
            offsets = self._tasks.pop(shard).result(self._walker.job)
        except (WorkerDied, OSError):
            offsets = changes_in(shards[shard])
        self._checked.add(shard)
        entries = range(shard * ENTRIES_PER_SHARD, (shard + 1) * ENTRIES_PER_SHARD)
        among = _among(self._wanted, entries)
        self._wanted[among] = sorted({*self._wanted[among], *(entries[offset] for offset in offsets)})
        self.stale_entries += len(offsets)


def _shards_of(entries: range) -> range:
    return (
        range(entries[0] // ENTRIES_PER_SHARD, entries[-1] // ENTRIES_PER_SHARD + 1) if entries else range(0)
    )


def _among(ordered: list[int], entries: range) -> slice:
    return slice(bisect_left(ordered, entries.start), bisect_left(ordered, entries.stop))


def _count(ordered: list[int], entries: range) -> int:
    return bisect_left(ordered, entries.stop) - bisect_left(ordered, entries.start)
