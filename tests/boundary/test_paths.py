"""How a path that a caller wrote finds its file."""

import os
import socket
import stat
import unicodedata

import pytest

from tests.boundary.support import (
    DENIED,
    assert_all_denied,
    deleting,
    editing,
    every_read,
    every_removal,
    every_write,
    found,
    moving,
    read,
    writing,
)
from tests.support.files import UNPRIVILEGED, contents, linux_only, make, posix_only, snapshot

NFC, NFD = (unicodedata.normalize(form, "résumé") for form in ("NFC", "NFD"))


def test_a_relative_path_means_the_root_and_not_the_working_folder(start, base, outside):
    make(base, {"root/file.txt": "inside"})
    assert read(start(base / "root", cwd=outside), "file.txt") == "inside"


def test_spellings_of_one_path(server, root):
    make(root, {"a b/c#d%41.txt": "found"})
    file = root / "a b/c#d%41.txt"
    for path in (
        file,
        file.as_posix(),
        file.as_uri(),
        file.as_uri().replace("file://", "FILE://localhost"),
        "./a b//c#d%41.txt",
        "missing/../a b/c#d%41.txt",
        f"../{root.name}/a b/c#d%41.txt",
    ):
        assert read(server, path) == "found"


def test_a_tilde_is_the_home_folder_unless_it_follows_a_dot(start, home):
    make(home, {"work/a.txt": "home", "work/~/a.txt": "tilde", "work/~b.txt": "b", "private.txt": "x"})
    server = start("~/work")
    assert read(server, "~/work/a.txt") == "home"
    assert {path: read(server, path) for path in found(server)} == {
        "a.txt": "home",
        "./~/a.txt": "tilde",
        "~b.txt": "b",
    }
    server.fails(DENIED, "read", path="~/private.txt")


def test_nothing_outside_is_reached_however_it_is_spelt(start, base):
    make(base, {"root/ok.txt": "ok", "root-2/file.txt": "secret\n"})
    server, file, before = start(base / "root"), base / "root-2/file.txt", snapshot(base)
    for path in (
        str(file),
        file.as_uri(),
        "../root-2/file.txt",
        f"{(base / 'root').as_uri()}/%2E%2E/root-2/x",
    ):
        calls = every_read(path, "ok.txt") + every_write(path, "ok.txt") + every_removal(path, "ok.txt")
        assert_all_denied(server, calls)
    assert_all_denied(server, [("list", {"path": ".."}), ("find_files", {"path": "..", "pattern": "*"})])
    assert snapshot(base) == before


def test_a_refusal_does_not_tell_what_exists(server, outside):
    there, missing = (server.fails(DENIED, "read", path=outside / name) for name in ("file.txt", "none.txt"))
    assert there.text == missing.text.replace("none.txt", "file.txt")


@pytest.mark.parametrize("path", ["a\0b", "a\\x00b" if os.name == "posix" else "a|x00b", "  ", "x" * 256])
def test_a_path_that_can_name_nothing(server, root, path):
    assert server.call("create", **writing(path)).is_error
    assert snapshot(root) == {}


@posix_only
def test_a_uri_with_a_host_is_not_taken_for_a_local_path(server, root):
    make(root, {"a": "text"})
    server.fails("another machine", "read", path=f"file://127.0.0.1{root}/a")


@linux_only
def test_a_file_can_be_put_in_a_folder_that_cannot_be_listed(start, root):
    make(root, {"inbox/": ""})
    (root / "inbox").chmod(0o300)
    start(root, command=UNPRIVILEGED).ok("create", **writing("inbox/a", "text"))
    (root / "inbox").chmod(0o700)
    assert contents(root) == {"inbox/a": b"text"}


def test_depth_is_limited(server):
    server.fails("TOO_LARGE", "create", **writing("d/" * 1002 + "f"))


@posix_only
@pytest.mark.parametrize("path", ["C:\\Users\\a.txt", "c:/a.txt", "\\\\host\\share\\a", "file:///C%3A/a.txt"])
def test_a_windows_path_is_an_error_and_not_a_name(server, root, path):
    assert "Windows" in server.fails("INVALID_INPUT", "create", **writing(path)).text
    assert snapshot(root) == {}


class TestSeveralRoots:
    @pytest.fixture
    def server(self, start, base):
        make(base, {"code/both.txt": "1", "code/src/a.py": "a", "code/notes/inner.txt": "inner"})
        make(base, {"notes/both.txt": "2", "notes/only.md": "only"})
        make(base, {"x/twin/t.txt": "x", "y/twin/t.txt": "y", f"{NFD}/cv.txt": "cv"})
        return start(*(base / name for name in ("code", "notes", "x/twin", "y/twin", NFD)))

    def test_reading(self, server, base):
        assert read(server, "notes/both.txt") == "2"
        assert read(server, "only.md") == "only"
        assert read(server, f"{NFC}/cv.txt") == read(server, base / NFC / "cv.txt") == "cv"
        doubt = server.fails("INVALID_INPUT", "read", path="both.txt").text
        assert "code/both.txt, notes/both.txt" in doubt

        shown = found(server)
        assert {"code/src/a.py", "notes/only.md", str(base / "x/twin/t.txt")} < set(shown)
        assert sorted(read(server, path) for path in shown) == [
            "1",
            "2",
            "a",
            "cv",
            "inner",
            "only",
            "x",
            "y",
        ]
        hits = server.ok("search_text", searchPattern="^[12]$", isRegex=True).lines
        assert hits == ["code/both.txt:1: 1", "notes/both.txt:1: 2"]
        assert all(name in server.ok("list").text for name in ("src/", "only.md", "cv.txt"))

    def test_a_new_file_goes_where_its_folder_is_or_nowhere(self, server, base):
        before = contents(base)
        assert "code/new.txt, notes/new.txt" in server.fails("NOT_FOUND", "create", **writing("new.txt")).text
        server.ok("create", **writing("src/b.py"))
        assert contents(base) == before | {"code/src/b.py": b"new"}


def test_a_root_inside_another_is_walked_once_and_stays(start, base):
    make(base, {"outer/a.txt": "a", "outer/sub/inner/b.txt": "b"})
    server = start(base / "outer", base / "outer/sub/inner")
    assert sorted(found(server)) == ["inner/b.txt", "outer/a.txt"]
    for path in ("outer", "inner", "outer/sub"):
        server.fails(DENIED, "delete", **deleting(path))
    server.fails(DENIED, "move", **moving("outer/sub", "outer/moved"))


def test_a_missing_root_works_once_it_appears_and_after_it_is_replaced(start, base):
    root = base / "drive/root"
    server = start(root, "--allow-missing-roots")
    server.fails("NOT_FOUND", "read", path="a.txt")
    assert server.call("create", **writing("a.txt")).is_error
    assert snapshot(base) == {}
    for text in ("first", "second"):
        make(root, {"a.txt": text})
        assert read(server, "a.txt") == text
        root.rename(base / text)


PORTABLE_NAMES = [
    "[...slug].tsx",
    "soon....md",
    "a; b.md",
    "`x` & $y.txt",
    "-rf",
    " lead",
    "{a,b}",
    "日本語 🎉",
]
POSIX_NAMES = ["aux.py", "NUL", "a:b", "dot.", "space ", "a|b", "*?", "back\\slash", "PROGRA~1", "C:"]


@pytest.mark.parametrize("name", PORTABLE_NAMES + [pytest.param(n, marks=posix_only) for n in POSIX_NAMES])
def test_any_name_that_the_system_allows(server, root, name):
    server.ok("create", **writing(name, "old\n"))
    server.ok("edit", **editing(name, "old", "new"))
    assert server.ok("search_text", path=name, searchPattern="new").lines == [f"{name}:1: new"]
    assert contents(root) == {name: b"new\n"}
    server.ok("delete", **deleting(name))
    assert contents(root) == {}


@pytest.mark.parametrize(("stored", "asked"), [(NFD, NFC), (NFC, NFD), ("9.41\u202fAM", "9.41 AM")])
def test_a_look_alike_is_used_and_gets_no_twin(server, root, stored, asked):
    make(root, {f"{stored}/{stored}.txt": "old"})
    assert read(server, f"{asked}/{asked}.txt") == "old"
    server.fails("CONFIRMATION_REQUIRED", "create", files=[{"path": f"{asked}/{asked}.txt", "content": "x"}])
    server.ok("create", **writing(f"{asked}/{asked}.txt"))
    assert contents(root) == {f"{stored}/{stored}.txt": b"new"}


def test_the_exact_name_wins_and_doubt_is_an_error(server, root):
    make(root, {"a\xa0b": "no-break", "a\u202fb": "narrow"})
    assert read(server, "a\u202fb") == "narrow"
    assert "\\u202f" in server.fails("INVALID_INPUT", "create", **writing("a b")).text


@pytest.mark.parametrize(("old", "new"), [(NFD, NFC), ("9.41\u202fAM.png", "9.41 AM.png")])
def test_a_name_can_be_moved_to_its_look_alike(server, root, old, new):
    make(root, {old: "x"})
    server.ok("move", **moving(old, new))
    assert os.listdir(root) == [new]


@posix_only
@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("two\nlines", "two\\x0Alines"),
        ("\x1b[31mred", "\\x1B[31mred"),
        ("typed\\x0A", "typed\\x5Cx0A"),
        pytest.param("caf\udce9", "caf\\xE9", marks=linux_only),
    ],
)
def test_an_unprintable_name_is_shown_escaped_and_accepted_so(server, root, name, shown):
    make(root, {name: "old"})
    assert found(server) == [shown]
    assert server.ok("list").lines[1:] == [f"└── {shown}"]
    server.ok("edit", **editing(shown, "old", "new"))
    assert contents(root) == {name: b"new"}


@posix_only
@pytest.mark.parametrize("kind", ["fifo", "socket"])
def test_special_files_are_listed_and_never_opened_or_replaced(server, root, monkeypatch, kind):
    make(root, {"ok.txt": "secret\n"})
    monkeypatch.chdir(root)  # a socket's whole path must be short
    if kind == "fifo":
        os.mkfifo("special")
    else:
        with socket.socket(socket.AF_UNIX) as unix:
            unix.bind("special")
    assert "special" in server.ok("list").text
    assert server.ok("stat", path="special").value["type"] == "other"
    assert server.ok("search_text", searchPattern="secret").lines == ["ok.txt:1: secret"]
    for tool, arguments in every_read("special", "ok.txt") + every_write("special", "ok.txt"):
        if tool != "stat":
            assert server.call(tool, **arguments).is_error, tool
    assert not stat.S_ISREG(os.lstat("special").st_mode)
    assert contents(root) == {"ok.txt": b"secret\n"}
