"""Volumes that ignore letter case, as those of macOS and Windows do. On Linux, name one in CASELESS_DIR."""

import os
import tempfile
from pathlib import Path

import pytest

from tests.boundary.support import (
    DENIED,
    assert_all_denied,
    deleting,
    editing,
    every_removal,
    moving,
    read,
    writing,
)
from tests.support.client import PATIENCE
from tests.support.files import contents, make


@pytest.fixture
def base(base):
    if elsewhere := os.environ.get("CASELESS_DIR"):
        base = Path(tempfile.mkdtemp(dir=elsewhere)).resolve()
    (base / "Root").mkdir()
    if not (base / "ROOT").exists():
        pytest.skip("needs a volume that ignores letter case")
    return base


def test_a_root_may_be_spelt_in_any_case(start, base):
    make(base, {"Root/Sub/File.txt": "found"})
    server = start(base / "ROOT", base / "root")
    assert server.ok("list_roots").data["roots"] == [str(base / "Root")]
    assert read(server, base / "rOOT/sub/FILE.TXT") == "found"
    assert server.ok("stat", path="sub/file.TXT").value["path"] == str(base / "Root/Sub/File.txt")


def test_another_case_does_not_get_round_the_policy(start, base):
    make(
        base, {"Root/.env": "x", "Root/.git/config": "x", "Root/A/Frozen/file": "x", "Root/Private/file": "x"}
    )
    server = start(base / "Root", "--read-only-dir", base / "root/a/frozen", "--deny", base / "ROOT/private")
    before = contents(base)
    assert_all_denied(server, [("read", {"path": path}) for path in (".ENV", "PRIVATE/file")])
    assert_all_denied(server, [("create", writing(path)) for path in (".Git/config", "a/FROZEN/file")])
    assert_all_denied(server, [*every_removal("a", "x"), ("delete", deleting(base / "ROOT"))])
    assert contents(base) == before


def test_the_boundary_may_be_spelt_in_another_case(start, base):
    make(base, {"Root/a": "a", "b": "b"})
    server = start(base / "root", "--root-boundary", base / "ROOT")
    assert read(server, "a") == "a"
    server.fails(DENIED, "read", path=base / "b")


def test_a_name_keeps_its_case_until_it_is_moved(start, base):
    make(base, {"Root/Notes.txt": "a b"})
    server = start(base / "Root")
    server.ok("edit", files=[editing("NOTES.txt", "a", "1"), editing("notes.TXT", "b", "2")])
    assert contents(base) == {"Root/Notes.txt": b"1 2"}
    server.ok("move", **moving("notes.txt", "NOTES.txt"))
    assert contents(base) == {"Root/NOTES.txt": b"1 2"}
    server.ok("undo")
    assert contents(base) == {"Root/Notes.txt": b"1 2"}


def test_two_servers_that_spell_a_file_differently_lose_no_edit(start, base):
    make(base, {"Root/Sub/File.txt": "".join(f"<{number}>\n" for number in range(20))})
    spellings = [(start(base / "ROOT"), "SUB/FILE.TXT"), (start(base / "root/sub"), "file.txt")]
    replies = [
        server.begin_call("edit", **editing(path, f"<{number}>", "done"))
        for number, (server, path) in enumerate(spellings * 10)
    ]
    assert [reply.result(PATIENCE) for reply in replies if reply.result(PATIENCE).get("isError")] == []
    assert contents(base) == {"Root/Sub/File.txt": b"done\n" * 20}
