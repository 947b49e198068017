"""Work on whole trees: C sources with ignore rules, and a node_modules of tiny files and minified bundles."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.bench import WHOLE_REPLIES, Bench
from benchmarks.client import GaveUp, Server, text_of
from benchmarks.searching import Query, Tree, line_difference, linux, node_modules
from benchmarks.table import Row
from benchmarks.timing import Contender, Measure, megabytes, race

_INDEX_PATIENCE = 90
_LINUX_QUERIES = (
    Query("kvm_vcpu_halt"),
    Query("copy_from_user_nofault", cased=True),
    Query(r"tcp_\w+_cwnd\(", regex=True, cased=True),
    Query("ext4_(journal|orphan)_(stop|add)", regex=True),
)
_NODE_QUERIES = (
    Query("getOwnPropertyDescriptors"),
    Query("ChunkLoadError", cased=True),
    Query(r"class \w+Loader extends", regex=True, cased=True),
    Query("(debounce|throttle)Time", regex=True),
)


def search(bench: Bench) -> Iterator[Row]:
    """search_text in a whole tree, without the index and with it"""
    yield from _search(bench, linux(bench.cache), _LINUX_QUERIES)
    yield from _search(bench, node_modules(bench.cache), _NODE_QUERIES)


def _search(bench: Bench, tree: Tree, queries: Sequence[Query]) -> Iterator[Row]:
    def beside_ripgrep(query: Query, *others: Contender) -> list[Measure]:
        return race([tree.ripgrep(bench.cache, query), *others], bench.rounds, difference=line_difference)

    first = queries[0]
    tree.ripgrep(bench.cache, first).run()  # fills the page cache
    plain, j0hanz = bench.ours(tree.root, "--no-index", *WHOLE_REPLIES), bench.j0hanz(tree.root)
    ripgrep, fresh, peer = beside_ripgrep(
        first,
        replace(tree.search(plain, first), prepare=plain.start),
        replace(tree, include_ignored=True).search(j0hanz, first),  # Linux's rules would hide every file
    )
    j0hanz.stop()
    yield Row(f"{tree.name}, a fresh server's first search: {first}", fresh, ripgrep, at_most=1.25)
    yield Row("the same", fresh, peer)

    indexed = bench.ours(tree.root, *WHOLE_REPLIES)
    waiting = Contender("ours", lambda: _await_index(indexed), prepare=tree.search(indexed, first).run)
    (build,) = race([waiting], 1)
    yield Row(f"{tree.name}: building the index", build, at_most=30)
    for query in queries:
        ripgrep, without, with_index = beside_ripgrep(
            query, tree.search(plain, query), tree.search(indexed, query)
        )
        with_index.gave_up = with_index.gave_up or build.gave_up
        yield Row(f"{tree.name}, no index: {query}", without, ripgrep, at_most=1.25)
        yield Row(f"{tree.name}, indexed: {query}", with_index, ripgrep, faster=3)
    added = replace(build, samples=[megabytes(indexed) - megabytes(plain)], unit="MB")
    yield Row(f"{tree.name}: memory that the index adds, in all processes", added, at_most=150)
    plain.stop()
    indexed.stop()


def _await_index(server: Server) -> None:
    deadline = time.monotonic() + _INDEX_PATIENCE
    while "Indexed" not in server.log:
        if time.monotonic() > deadline:
            raise GaveUp(f"no index after {_INDEX_PATIENCE} s")
        time.sleep(0.05)


def find(bench: Bench) -> Iterator[Row]:
    """find_files in a whole tree"""
    yield from _find(bench, linux(bench.cache), "**/*.rs")
    yield from _find(bench, node_modules(bench.cache), "**/LICENSE")


def _find(bench: Bench, tree: Tree, glob: str) -> Iterator[Row]:
    def find_files(server: Server, *, include_ignored: bool = True) -> Contender:
        arguments = {"pattern": glob, "includeIgnored": include_ignored, "maxResults": 10_000}
        return Contender(
            server.name,
            lambda: server.pages("find_files", **arguments),
            lambda pages: {found["path"] for page in pages for found in page["results"]},
        )

    def search_files(server: Server) -> Contender:
        return Contender(
            server.name,
            lambda: server.call("search_files", path=str(tree.root), pattern=glob),
            lambda reply: {os.path.relpath(path, tree.root) for path in text_of(reply).splitlines()},
        )

    # The peers apply no ignore rules here: one has none, and with Linux's the other finds nothing.
    root, server = tree.root, bench.ours(tree.root, "--no-index")
    contenders = [find_files(server), find_files(bench.j0hanz(root)), search_files(bench.reference(root))]
    if not tree.include_ignored:
        contenders.append(find_files(server, include_ignored=False))
    expected = {str(path.relative_to(root)) for path in root.glob(glob)}
    ours, j0hanz, reference, *with_rules = race(contenders, bench.rounds, expected=expected)
    for note, measure in zip(("", ", we alone applying ignore rules"), (ours, *with_rules), strict=False):
        yield Row(f"{tree.name}: `{glob}`{note}", measure, j0hanz, faster=4)
        yield Row("the same", measure, reference, faster=20)
