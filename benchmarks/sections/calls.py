"""The small calls that make up most of a conversation, and the cost of having a server at all."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchmarks import samples
from benchmarks.bench import WHOLE_REPLIES, Bench
from benchmarks.client import Json, Server, text_of
from benchmarks.searching import Query, Tree
from benchmarks.table import Row
from benchmarks.timing import Contender, Measure, megabytes, race


def calls(bench: Bench) -> Iterator[Row]:
    """everyday calls"""
    root = bench.folder("root")
    stand_in = bench.ours(root, "--tools", "reference")
    servers = bench.ours(root, *WHOLE_REPLIES), stand_in, bench.j0hanz(root), bench.reference(root)

    def run(
        tools: dict[Server, str], read: Callable[[str], Any], expected: Any, **given: Any
    ) -> list[Measure]:
        def result(reply: Json) -> Any:
            return read(text_of(reply))

        contenders = [Contender(s.name, partial(s.call, tool, **given), result) for s, tool in tools.items()]
        return race(contenders, bench.quick_rounds, expected=expected)

    def tools(native: str, in_reference: str) -> dict[Server, str]:
        return dict(zip(servers, (native, in_reference) * 2, strict=True))

    text = samples.source(300_000)
    (file,) = samples.fill(root / "large", 1, text)
    measures = run(tools("read", "read_text_file"), str, text, path=str(file))
    yield from _rows("read 300 KB", measures, j0hanz=2, reference=2)

    text = samples.source(4_000)
    paths = list(map(str, samples.fill(root / "batch", 25, text)))
    measures = run(tools("read", "read_multiple_files"), lambda reply: reply.count(text), 25, paths=paths)
    yield from _rows("read 25 files of 4 KB", measures, j0hanz=2, reference=2)

    files = samples.fill(root / "listed", 150, "", per_folder=150)
    names, folder = [file.name for file in files], str(files[0].parent)
    measures = run(tools("list", "list_directory"), re.compile(r"file\d+\.txt").findall, names, path=folder)
    yield from _rows("list 150 entries", measures, j0hanz=2)

    text = samples.source(1_000)
    (file,) = samples.fill(root / "small", 1, text)
    sizes = re.compile(r'\bsize"?: ?(\d+)').findall
    measures = run(tools("stat", "get_file_info"), sizes, [str(len(text))], path=str(file))
    yield from _rows("stat", measures, j0hanz=1.2)

    measures = run(tools("read", "read_text_file") | {bench.bare(): "read"}, str, text, path=str(file))
    yield from _rows("read 1 KB", measures, j0hanz=1.2)

    pings = [Contender(server.name, server.ping) for server in servers]
    yield from _rows("ping, which the SDK answers by itself", race(pings, bench.quick_rounds, expected={}))

    tree = Tree("folder", root / "searched")
    samples.fill(tree.root, 100, samples.source(10_000))[50].write_text("one needle\n")
    searches = [tree.search(start(tree.root), Query("needle")) for start in (bench.ours, bench.j0hanz)]
    we, peer = race(searches, bench.quick_rounds // 5, expected={("part000/file00050.txt", 1): "one needle"})
    yield Row("search_text in 100 files of 10 KB", we, peer, faster=10)


def _rows(work: str, measures: list[Measure], **faster_than: float) -> Iterator[Row]:
    native, stand_in, *peers = measures
    yield from (Row(work, native, peer, faster=faster_than.get(peer.name)) for peer in peers)
    yield Row("the same, with `--tools reference`", stand_in, peers[1], faster=faster_than.get("reference"))


def start(bench: Bench) -> Iterator[Row]:
    """starting up, and sitting idle"""
    root = bench.folder("root")
    servers = bench.ours(root), bench.j0hanz(root), bench.bare(), bench.reference(root)
    contenders = [Contender(s.name, s.start, lambda reply: bool(reply["tools"]), s.stop) for s in servers]
    ours, j0hanz, bare, reference = race(contenders, bench.rounds * 2 + 1, expected=True)
    yield Row("start to tools/list", ours, j0hanz, at_most=1.4)
    yield Row("start to tools/list", ours, bare, at_most=1.1)
    yield Row("start to tools/list", ours, reference)

    ours, j0hanz, *others = (Measure(s.name, [megabytes(s, "rss")], "MB") for s in servers)
    yield Row("idle memory (resident)", ours, j0hanz, at_most=1)
    yield from (Row("idle memory (resident)", ours, other) for other in others)
