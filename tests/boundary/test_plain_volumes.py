"""A volume with many names for a file, and few features. fat.py stands in for one."""

import sys
from pathlib import Path

import pytest

from tests.boundary.support import DENIED, deleting, editing, moving, read, writing
from tests.support.files import contents, linux_only, make

pytestmark = linux_only
ON_FAT = [sys.executable, "-P", Path(__file__).with_name("fat.py")]


@pytest.fixture
def server(start, root):
    return start(root, command=ON_FAT)


def test_another_spelling_is_judged_by_the_stored_name(server, root):
    make(root, {".env": "secret", "Report of May.txt": "sales"})
    for path in ("ENV~1", ".env."):
        server.fails(DENIED, "read", path=path)
    for path in ("REPORT~1.TXT", "report of may.TXT", "Report of May.txt."):
        assert read(server, path) == "sales"
        assert server.ok("stat", path=path).value["path"] == str(root / "Report of May.txt")


def test_an_unlisted_name_is_read_unless_it_is_a_short_form(server, root):
    make(root, {".netrc": "secret", ".snapshot/a": "kept"})
    assert read(server, ".snapshot/a") == "kept"
    assert "secret" not in server.fails("denied", "read", path="NETRC~1").text


def test_a_read_only_folder_stays_so_when_its_case_changes(start, root):
    make(root, {"archive/a": "kept"})
    server = start(root, "--read-only-dir", root / "archive", command=ON_FAT)
    (root / "archive").rename(root / "Archive")
    server.fails(DENIED, "create", **writing("Archive/a"))
    assert contents(root) == {"Archive/a": b"kept"}


def test_changes_are_made_and_undone(server, root):
    make(root, {"Notes.txt": "old", "box/a": "a", "gone": "g"})
    before = contents(root)
    server.ok("edit", **editing("NOTES.TXT", "old", "new"))
    server.ok("create", **writing("fresh/b", "b"))
    server.ok("move", **moving("box", "crate"))
    server.ok("delete", **deleting("gone"))
    assert contents(root) == {"Notes.txt": b"new", "fresh/b": b"b", "crate/a": b"a"}
    for _ in range(4):
        server.ok("undo")
    assert contents(root) == before
