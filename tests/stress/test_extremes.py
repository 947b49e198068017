"""Inputs at the edge of what is allowed, each as small as still shows the point."""

import os
import tracemalloc

import psutil
import pytest

from filesystem_mcp.errors import Failure
from filesystem_mcp.job import Job
from filesystem_mcp.text.edits import Edit, apply_edit
from filesystem_mcp.text.matching import Query
from filesystem_mcp.text.replacing import Replacer
from tests.documents.samples import word
from tests.support.files import linux_only, make


@pytest.fixture
def peak():
    """Returns the most bytes that Python has held at once."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize(
    ("unit", "old", "new", "expected"),
    [("a", "a", "b", "b"), ("a\n", "a", "\n", "\n\n"), ("a\r\n", "a\n", "b\n", "b\r\n")],
)
def test_replace_all_holds_no_list_of_its_matches(peak, unit, old, new, expected):
    count = 20_000
    assert apply_edit(unit * count, Edit(old, new, replace_all=True)) == expected * count
    assert peak() < 100 * count


def test_one_huge_replacement_is_refused_before_it_is_built(peak):
    replacer = Replacer(Query("a+", is_regex=True), "$&" * 1000, max_size=2**18)
    with pytest.raises(Failure, match="TOO_LARGE"):
        replacer.apply("a" * 2**17, Job())
    assert peak() < 2**23


def test_a_regex_that_rescans_the_file_for_each_match_runs_out_of_time():
    replacer = Replacer(Query("a.*b|a", is_regex=True), "c", max_size=2**20)
    with pytest.raises(Failure, match="TIMEOUT"):
        replacer.apply("a" * 1000, Job(seconds=0))
    with pytest.raises(Failure, match="TIMEOUT"):
        replacer.count_in_any_case("a" * 1000, Job(seconds=0))


@linux_only
def test_a_copy_of_a_sparse_file_is_sparse(server, root):
    with (root / "disk").open("wb") as file:
        file.seek(5 << 20)
        file.write(b"data")
        file.truncate(12 << 20)
    server.ok("move", moves=[{"source": "disk", "destination": "copy"}], copy=True)
    assert (root / "copy").read_bytes() == (root / "disk").read_bytes()
    assert (root / "copy").stat().st_blocks * 512 < 2 << 20


@linux_only
def test_a_tree_too_deep_to_put_back_is_not_taken_away(server, root):
    folders = [os.path.join(root, *"d" * depth) for depth in range(1, 1002)]
    for folder in folders:
        os.mkdir(folder)
    try:
        server.fails("TOO_LARGE", "delete", paths=["d"], recursive=True, confirm=True)
        server.fails("TOO_LARGE", "move", moves=[{"source": "d/d", "destination": "e"}])
    finally:
        for folder in reversed(folders):  # rmtree recurses, and would overflow the stack
            os.rmdir(folder)


def test_a_row_far_over_the_limit_is_named_as_the_cause(server, root):
    make(root, {"long.jsonl": '{"a": "' + "x" * (9 << 20) + '"}'})
    assert "a row is over 4 MiB" in server.fails("INVALID_INPUT", "query", path="long.jsonl").text


def test_a_count_keeps_to_the_time_limit_where_every_line_matches(start, root):
    make(root, {"dense.log": ("x" * 999 + "\n") * 8000})
    pages = start(root, "--timeout", "0.001").pages(
        "search_text", path="dense.log", searchPattern="x", output="counts"
    )
    assert len(pages) > 1
    assert sum(match["matchCount"] for page in pages for match in page.data["matches"]) == 8000


@linux_only
def test_a_document_is_not_blamed_for_a_worker_that_could_not_start(start, root):
    make(root, {"a.docx": word("hello")})
    server = start(root)
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_NOFILE)
    process.rlimit(psutil.RLIMIT_NOFILE, (process.num_fds() + len(root.parts) + 3, usual[1]))
    server.ok("stat", path=".")
    server.fails("too many files open", "read", path="a.docx")
    process.rlimit(psutil.RLIMIT_NOFILE, usual)
    assert server.ok("read", path="a.docx").text == "hello"


@linux_only
def test_a_failed_call_lets_go_of_the_file(start, root):
    make(root, {"a": "line\n" * 2_000_000})
    server = start(root)
    process, sizes = psutil.Process(server.process.pid), []
    for _ in range(3):
        server.fails("does not apply", "patch", path="a", diff="@@ -1 +1 @@\n-other\n+new\n")
        sizes.append(process.memory_info().rss)
    assert max(sizes) < 200 << 20
