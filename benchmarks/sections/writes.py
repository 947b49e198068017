"""Changes beside the peers, which sync nothing and keep no history."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks import samples, supplies
from benchmarks.bench import Bench
from benchmarks.client import Server, complete
from benchmarks.table import Row
from benchmarks.timing import Contender, Measure, memory_added, race

_OLD, _NEW = "old_name", "brand_new_name"


def writes(bench: Bench) -> Iterator[Row]:
    """a rename across 1,000 files, and one small edit"""
    root = bench.folder("root")
    ours, j0hanz = bench.ours(root), bench.j0hanz(root)
    unsynced = bench.ours(root, LD_PRELOAD=str(supplies.eatmydata(bench.cache)))
    unsynced.name = "ours with syncs turned off"

    renames = [_rename(server, root / "project", 4_000) for server in (ours, j0hanz, unsynced)]
    we, peer, without_syncs = race(renames, bench.rounds, expected=1000)
    yield Row("rename in 1,000 files of 4 KB", we, peer, faster=2)
    yield Row(_sync_share(we, without_syncs), we, without_syncs)

    tools = {ours: "edit", j0hanz: "edit", bench.reference(root): "edit_file", unsynced: "edit"}
    edits = [edit(server, tool, root / "edited.txt", 4_000) for server, tool in tools.items()]
    we, *peers, without_syncs = race(edits, bench.quick_rounds // 2, expected=True)
    yield from (Row("one edit in a 4 KB file", we, peer) for peer in peers)
    yield Row(_sync_share(we, without_syncs), we, without_syncs)

    for size in (10_000, 100_000):
        added = memory_added(ours, _rename(ours, root / "project", size), expected=1000)
        yield Row(f"memory that a rename adds, in 1,000 files of {size // 1000} KB", added)


def edit(server: Server, tool: str, file: Path, size: int) -> Contender:
    """Change one line in the middle of a file. The result is whether just that happened."""
    half = samples.source(size // 2)
    before, after = (f"{half}{name}()\n{half}" for name in (_OLD, _NEW))
    return Contender(
        server.name,
        partial(server.call, tool, path=str(file), edits=[{"oldText": _OLD, "newText": _NEW}]),
        lambda _: file.read_text() == after,
        partial(samples.write, file, before),
    )


def _rename(server: Server, folder: Path, size: int) -> Contender:
    """The result is the number of files that came out right."""
    before = f"import {_OLD}\n{samples.source(size)}{_OLD}({_OLD})\n"
    after = before.replace(_OLD, _NEW)
    arguments = {"searchPattern": _OLD, "replacement": _NEW, "caseSensitive": True, "maxResults": 10_000}
    return Contender(
        server.name,
        lambda: complete(server.call("replace_text", path=str(folder), **arguments)["_meta"]),
        lambda _: samples.count_holding(folder, after),
        partial(samples.fill, folder, 1000, before),
    )


def _sync_share(synced: Measure, unsynced: Measure) -> str:
    if synced.gave_up or unsynced.gave_up:
        return "the same"
    return f"the same, of which syncs take {1 - unsynced.median / synced.median:.0%}"
