"""Whether search_text finds exactly what ripgrep finds, and at what cost."""

from collections.abc import Iterator
from functools import partial

from benchmarks import samples
from benchmarks.bench import WHOLE_REPLIES, Bench
from benchmarks.searching import Query, line_difference, linux
from benchmarks.table import Row
from benchmarks.timing import Contender, memory_added, race

_regex = partial(Query, regex=True, cased=True)

QUERIES = (
    # Literals, from rare to common
    Query("sched_setattr_nocheck", cased=True),
    Query("Linus Torvalds"),
    Query("[i++] = (", cased=True),
    Query("fixme"),
    Query("FIXME", cased=True),
    Query("spin_lock_irqsave", cased=True),
    Query("export_symbol_gpl"),
    Query("SPDX-License-Identifier", cased=True),
    # Whole words
    Query("jiffies", cased=True, word=True),
    Query("oops", word=True),
    _regex("k[mz]alloc_node", word=True),
    # Alternations
    _regex("ERR_SYS|PME_TURN_OFF|LINK_REQ_RST|CFG_BME_EVT"),
    Query("deadlock|livelock|starvation", regex=True),
    _regex(r"(get|put)_unaligned_(be|le)(16|64)\("),
    # Classes and repeats
    _regex(r"[A-Z]+_SUSPEND\b"),
    _regex(r"CVE-\d{4}-\d+"),
    Query(r"[a-z.]+@kernel\.org", regex=True),
    _regex(r"mutex_lock\(.*\[.*\]"),
    # Anchors
    _regex(r"^#include <linux/(kvm|bpf)\w*\.h>$"),
    _regex(r"^\s+goto retry;"),
    _regex(r"\) \{ \}$"),
    # No literal at all
    _regex("[0-9a-f]{40}"),
    _regex("^[A-Z]{12,}[ :]"),
    _regex("[a-z]{25}"),
    # Beyond ASCII
    Query("µs", cased=True),
    Query("BJÖRN"),
    Query("内存"),
    Query("©"),
    _regex(r"\p{Greek}"),
    Query("j(ü|é)r(gen|ôme)", regex=True),
)


def queries(bench: Bench) -> Iterator[Row]:
    """30 queries on the Linux tree with no index, all pages joined and compared with ripgrep's lines"""
    tree = linux(bench.cache)
    server = bench.ours(tree.root, "--no-index", *WHOLE_REPLIES)
    tree.search(server, QUERIES[0]).run()  # fills the page cache and starts the workers
    for query in QUERIES:
        contenders = [tree.ripgrep(bench.cache, query), tree.search(server, query)]
        ripgrep, ours = race(contenders, bench.rounds, difference=line_difference)
        yield Row(str(query), ours, ripgrep, at_most=2)


def log(bench: Bench) -> Iterator[Row]:
    """memory that searching a 1 GB log adds"""
    server = bench.ours(samples.logs(bench.cache))
    for work, pattern, lines in (
        ("one line matches", "FATAL", 1),
        ("1,000 lines match", "request 00042", 1000),
    ):
        search = Contender(
            "ours",
            partial(server.pages, "search_text", path="1000.log", searchPattern=pattern),
            lambda pages: sum(len(page["matches"]) for page in pages),
        )
        yield Row(work, memory_added(server, search, expected=lines), at_most=100)
