"""Whether anything grows faster than its job. Each case makes its contender at a given size."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import samples
from benchmarks.bench import Bench
from benchmarks.client import Json, Server, text_of
from benchmarks.sections.writes import edit
from benchmarks.table import Row
from benchmarks.timing import Contender, race

# What ten times the input may cost, with room for noise.
_LINEAR, _CONSTANT = 12, 2
_MB = 1_000_000
_TEXT = samples.source(500)


@dataclass(frozen=True)
class _Cases:
    """Each contender's result is whether it did its job."""

    server: Server
    root: Path
    logs: Path
    is_native: bool

    def edit(self, megabytes: int) -> Contender:
        tool = "edit" if self.is_native else "edit_file"
        return edit(self.server, tool, self.root / "edited.txt", megabytes * _MB)

    def tail(self, megabytes: int) -> Contender:
        tool = "read" if self.is_native else "read_text_file"
        return self._call(
            tool,
            {"path": str(self.logs / f"{megabytes}.log"), "tail": 100},
            lambda reply: text_of(reply).split("\n")[99] == samples.LOG_END,
        )

    def diff_alike(self, megabytes: int) -> Contender:
        text = samples.source(megabytes * _MB)
        return self._diff(text, text.replace("000 = ", "000 := "), text.count("000 = "))

    def diff_unlike(self, megabytes: int) -> Contender:
        text = samples.source(megabytes * _MB)
        return self._diff(text, samples.source(len(text), "other"), text.count("\n"))

    def copy(self, count: int) -> Contender:
        source, copy = self.root / f"source{count}", self.root / "copy"
        samples.fill(source, count, _TEXT)
        return self._call(
            "move",
            {"moves": [{"source": str(source), "destination": str(copy)}], "copy": True},
            lambda _: samples.count_holding(copy, _TEXT) == count,
            partial(shutil.rmtree, copy, ignore_errors=True),
        )

    def delete(self, count: int) -> Contender:
        folder = self.root / "doomed"
        return self._call(
            "delete",
            {"paths": [str(folder)], "recursive": True, "confirm": True},
            lambda _: not folder.exists(),
            partial(samples.fill, folder, count, _TEXT),
        )

    def undo_delete(self, count: int) -> Contender:
        return self._undo(
            self.delete(count), lambda: samples.count_holding(self.root / "doomed", _TEXT) == count
        )

    def undo_edit(self, megabytes: int) -> Contender:
        return self._undo(self.edit(megabytes), lambda: "old_name" in (self.root / "edited.txt").read_text())

    def last_page(self, count: int) -> Contender:
        folder = self.root / f"paged{count}"
        last = samples.fill(folder, count // 100, samples.source(5_000))[-1]
        arguments = {"path": str(folder), "searchPattern": "compute", "maxResults": 250}
        cursor = self.server.pages("search_text", **arguments)[-2]["nextCursor"]
        return self._call(
            "search_text",
            arguments | {"cursor": cursor},
            lambda reply: (
                len(found := reply["_meta"]["matches"]) == 250 and folder / found[-1]["file"] == last
            ),
        )

    def _diff(self, old: str, new: str, changed: int) -> Contender:
        a, b = self.root / f"old{len(old)}.txt", self.root / f"new{len(old)}.txt"
        samples.write(a, old)
        samples.write(b, new)
        return self._call(
            "diff",
            {"a": str(a), "b": str(b)},
            lambda reply: reply["_meta"]["linesAdded"] == reply["_meta"]["linesRemoved"] == changed,
        )

    def _undo(self, change: Contender, is_restored: Callable[[], bool]) -> Contender:
        arguments: Json = {}

        def prepare() -> None:
            change.prepare()
            arguments["id"] = change.run()["_meta"]["undoId"]

        return self._call("undo", arguments, lambda _: is_restored(), prepare)

    def _call(
        self,
        tool: str,
        arguments: Json,
        is_right: Callable[[Json], bool],
        prepare: Callable[[], object] = lambda: None,
    ) -> Contender:
        return Contender(self.server.name, lambda: self.server.call(tool, **arguments), is_right, prepare)


_IN_BOTH_SETS = (
    ("edit in {:,} MB", _Cases.edit, 10, _LINEAR),
    ("tail of {:,} MB", _Cases.tail, 1000, _CONSTANT),
)
_NATIVE_ONLY = (
    ("diff of {:,} MB, one line in 1,000 changed", _Cases.diff_alike, 10, _LINEAR),
    ("diff of {:,} MB, wholly different", _Cases.diff_unlike, 10, _LINEAR),
    ("copy of {:,} files", _Cases.copy, 10_000, _LINEAR),
    ("delete of {:,} files", _Cases.delete, 10_000, _LINEAR),
    ("undo of a delete of {:,} files", _Cases.undo_delete, 10_000, _LINEAR),
    ("undo of an edit in {:,} MB", _Cases.undo_edit, 10, _LINEAR),
    ("last page of {:,} results", _Cases.last_page, 100_000, _CONSTANT),
)


def growth(bench: Bench) -> Iterator[Row]:
    """each operation beside itself at a tenth of the size"""
    root, logs = bench.folder("root"), samples.logs(bench.cache)
    for tools, transport in product(("native", "reference"), ("stdio", "HTTP")):
        server = bench.ours(root, str(logs), "--tools", tools, "--no-index", http=transport == "HTTP")
        cases = _Cases(server, root, logs, is_native=tools == "native")
        for work, make, size, limit in _IN_BOTH_SETS + _NATIVE_ONLY * cases.is_native:
            contenders = [replace(make(cases, size // 10), name="a tenth"), make(cases, size)]
            rounds = bench.rounds * (10 if limit == _CONSTANT else 1)
            small, large = race(contenders, rounds, expected=True)
            large.gave_up = large.gave_up or small.gave_up  # both are ours
            yield Row(f"{work.format(size)} ({tools}, {transport})", large, small, at_most=limit)
        server.stop()
