"""The prefilters and the index may only save time: with them, a search finds exactly what it does without."""

import mmap
import os
import random
import re
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox import fingerprints
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.search.hits import HitFinder, Request
from filesystem_mcp.search.index.indexes import MIN_FILES
from filesystem_mcp.search.index.signatures import Signatures, signature_of, usable
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.literals import required_by
from filesystem_mcp.text.matching import Query
from tests.support.client import PATIENCE, Server
from tests.support.files import linux_only, make, posix_only

TEXT = [
    "task",
    "TASK",
    "taſK",
    "mask",
    "é",
    "É",
    "Σς",
    " ",
    "\t",
    "\v",
    "\r\n",
    "\n",
    "42",
    "-",
    "_",
    ".",
    "a",
]
ATOMS = [
    *(
        "task",
        "Mask",
        "as",
        "é",
        "σ",
        "42",
        " ",
        "-",
        "a",
        r"\.",
        ".",
        "^",
        "$",
        "(?i)",
        "(?-i)",
        "(?s)",
        "{",
        "]",
    ),
    *(
        r"\d",
        r"\w",
        r"\W",
        r"\s",
        r"\S",
        r"\b",
        r"\B",
        r"\v",
        r"\x61",
        r"\141",
        r"\pL",
        r"\Qa.\E",
        r"\A",
        r"\z",
    ),
    *("[a-t]", "[^a]", r"[^\s]", r"[\s\d]", "[]a]", "[[:alpha:]]", r"[^\W]", "[|(]", r"[\]]"),
]
regexes = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds("{}{}".format, inner, inner)
        | st.builds("{}|{}".format, inner, inner)
        | st.builds("{}{})".format, st.sampled_from(["(", "(?:", "(?i:", "(?P<n>"]), inner)
        | st.builds(
            "{}{}".format, inner, st.sampled_from(["*", "+", "?", "{0}", "{2}", "{0,2}", "{1,}", "+?"])
        )
    ),
    max_leaves=5,
)
texts = st.lists(st.sampled_from(TEXT), max_size=8).map("".join)
queries = st.builds(Query, regexes, st.just(True), st.booleans(), st.booleans()) | st.builds(
    Query, texts.filter(bool), st.just(False), st.booleans(), st.booleans()
)


@settings(derandomize=True, max_examples=int(os.environ.get("EXAMPLES", 600)), deadline=None)
@given(queries)
def test_nothing_that_matches_is_ruled_out(query):
    try:
        plain, compiled = (HitFinder(Request(query, Decoder())) for _ in range(2))
    except Failure:
        return
    compiled.prefilter.may_match(bytes(1 << 19))  # enough to make it switch to its quicker test
    clauses, chance = usable(required_by(query).clauses), random.Random(repr(query))
    for _ in range(40):
        text = "".join(chance.choices(TEXT, k=chance.randrange(1, 6)))
        data = text.encode(chance.choice(["utf-8", "utf-8-sig", "cp1252"]), "ignore")
        if any(plain.hits_in_whole(data)):
            signatures = Signatures()
            signatures.add(7, signature_of(data))
            assert plain.prefilter.may_match(data), data
            assert compiled.prefilter.may_match(data), data
            assert list(signatures.possible(clauses)) == [7], data
            long = data + b"\n" + b"#" * 20_000 + b"\n" + data
            if compiled.prefilter.spots(long) is not None:  # so only some lines are tried
                assert list(compiled.hits_in_whole(long)) == list(plain.hits_in_whole(long)), data


WORDS = [
    "Straße",
    "taſk_force",
    "task_force",
    "ΟΔΟΣ οδος",
    "café crème",
    "kelvin",
    "\u212aelvin",
    "plain words",
]
QUERIES = [
    {"searchPattern": "TASK_FORCE"},
    {"searchPattern": "task_force", "caseSensitive": True, "wholeWord": True},
    {"searchPattern": "KELVIN", "output": "counts"},
    {"searchPattern": "CAFÉ CRÈME"},
    {"searchPattern": "οδοσ"},
    {"searchPattern": r"stra.e|plain\s+words$", "isRegex": True, "context": 1},
    {"searchPattern": "freshly written"},
    {"searchPattern": "freshly written", "path": "tree"},
]


def mebibytes_once_indexed(server, root):
    if sys.platform == "linux" and b"tmpfs" in subprocess.check_output(["stat", "-f", "--format=%T", root]):
        pytest.skip("there is no index on tmpfs")
    deadline = time.monotonic() + PATIENCE
    while not (logged := re.search(r"Indexed .*\((\d+) MiB", server.log)):
        assert time.monotonic() < deadline, server.log
        time.sleep(0.1)
    return int(logged[1])


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    base, chance = tmp_path_factory.mktemp("indexed"), random.Random(3)
    root, files = base / "root", {"root/tree/d1/.gitignore": "*.skip\n", "root/.git/info/exclude": "*.bak\n"}
    for number in range(MIN_FILES + 500):
        text = f"filler {number}\n" + chance.choice(WORDS) * (chance.random() < 0.05)
        encoding = chance.choice(["utf-8"] * 20 + ["utf-8-sig", "cp1252", "utf-16"])
        files[f"root/tree/d{number % 9}/e{number % 31}/f{number}"] = text.encode(encoding, "ignore")
    files |= {f"root/tree/d1/e1/x.{kind}": "freshly written" for kind in ("skip", "bak")}
    make(base, files | {"root/tree/d2/e2/image": b"\0kelvin", "root/tree/d2/e3/.env": "", "home/": ""})
    with Server(root, home=base / "home") as server, Server(root, "--no-index", home=base / "home") as plain:
        for either in (server, plain):
            either.ok("search_text", searchPattern="nothing like it")
        mebibytes_once_indexed(server, root)
        yield root, server, plain
        assert "Indexed" not in plain.log


@pytest.mark.skipif(
    sys.platform != "linux" or not os.path.exists("/proc/self/io"), reason="needs Linux's count of reads"
)
def test_the_index_spares_most_reads(indexed):
    import psutil

    def reads_for_a_search(server):
        server.ok("search_text", searchPattern="nothing like it")
        processes = [psutil.Process(server.process.pid), *psutil.Process(server.process.pid).children()]
        before = sum(process.io_counters().read_count for process in processes)
        server.ok("search_text", searchPattern="nothing like it")
        return sum(process.io_counters().read_count for process in processes) - before

    _, server, plain = indexed
    assert reads_for_a_search(server) < reads_for_a_search(plain) * 0.7


def rewrite_in_disguise(root):
    path = root / "tree/d0/e0/f2232"
    before = path.stat()
    path.write_bytes(b"kelvin".ljust(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def write_through_a_link_outside(root):
    os.link(root / "tree/d1/e1/f1", root.parent / "other name")
    (root.parent / "other name").write_text("freshly written")


def swap_folders(root):
    for old, new in (("d3", "spare"), ("d4", "d3"), ("spare", "d4")):
        (root / "tree" / old).rename(root / "tree" / new)


CHANGES = {
    "none": lambda root: None,
    "same size and mtime": rewrite_in_disguise,
    "hard link": write_through_a_link_outside,
    "new file": lambda root: make(root, {"tree/d5/e5/new": "freshly written"}),
    "new folders": lambda root: make(root, {"tree/d6/e6/a/b/new": "freshly written"}),
    "binary turns text": lambda root: make(root, {"tree/d2/e2/image": "kelvin"}),
    "ignore file edited": lambda root: make(root, {"tree/d1/.gitignore": "e2/\n"}),
    "exclude file edited": lambda root: make(root, {".git/info/exclude": "f1?\n"}),
    "file removed": lambda root: (root / "tree/d8/e8/f8").unlink(),
    "folders swapped": swap_folders,
    "folder removed": lambda root: shutil.rmtree(root / "tree/d7"),
}


@posix_only
@pytest.mark.parametrize("change", CHANGES)
def test_an_indexed_search_gives_the_same_reply(indexed, change):
    root, server, plain = indexed
    CHANGES[change](root)
    for query in QUERIES:
        assert server.ok("search_text", **query).raw == plain.ok("search_text", **query).raw, query


@posix_only
def test_the_index_of_one_huge_folder_stays_within_its_size(start, root):
    make(root, {"a": random.Random(4).randbytes(300_000).replace(b"\0", b" "), "z": "the last file"})
    for number in range(MIN_FILES):
        os.link(root / "a", root / f"a{number}")
    server = start(root)
    server.ok("search_text", searchPattern="nothing like it")
    assert mebibytes_once_indexed(server, root) <= 120
    assert server.ok("search_text", searchPattern="the last file").lines == ["z:1: the last file"]


@posix_only
@pytest.mark.parametrize("has_statx", [True, False])
def test_a_fingerprint_changes_with_its_entry_alone(root, monkeypatch, has_statx):
    if not has_statx:
        monkeypatch.setattr(fingerprints, "_statx", lambda: None)
    names = ["kept", "grown", "replaced", "removed"]
    make(root, dict.fromkeys([*names, "spare"], "text"))

    def taken():
        with Trail() as trail:
            folder = trail.folder(Location.of(str(root)))
            return list(fingerprints.fingerprints(folder, list(map(os.fsencode, names))))

    before = taken()
    make(root, {"grown": "more text"})
    (root / "spare").replace(root / "replaced")
    (root / "removed").unlink()
    assert [old == new for old, new in zip(before, taken(), strict=True)] == [True, False, False, False]


@linux_only
def test_a_write_through_a_memory_map_is_found(start, root):
    make(root, {f"f{number}": "filler" for number in range(MIN_FILES)} | {"mapped": " " * 100})
    server = start(root)
    with (root / "mapped").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped.write(b"early ")
        server.ok("search_text", searchPattern="nothing like it")
        mebibytes_once_indexed(server, root)
        mapped.write(b"freshly written")
    assert server.ok("search_text", searchPattern="freshly written", output="files").lines == ["mapped"]
