import os

import pytest

from tests.changes.support import NOBODY, moves
from tests.support.files import contents, make, posix_only, snapshot

RECURSIVE = {"recursive": True, "confirm": True}


def test_moves_apply_in_order_and_make_parents(server, root):
    make(root, {"a": "1", "b": "2"})
    data = server.ok("move", moves=moves("a", "t", "b", "a", "t", "x/y/b", "a", "a")).data
    assert contents(root) == {"a": b"2", "x/y/b": b"1"}
    assert data["moves"][0] == {"from": str(root / "a"), "to": str(root / "t")}


def test_only_the_case_of_a_name_changes(server, root):
    make(root, {"readme": "1"})
    server.ok("move", moves=moves("readme", "README"))
    assert os.listdir(root) == ["README"]
    server.ok("undo")
    assert os.listdir(root) == ["readme"]


@posix_only
def test_move_and_delete_act_on_the_link_itself(server, root):
    make(root, {"d/f": "1"})
    (root / "link").symlink_to("d")
    server.ok("move", moves=moves("link", "moved"))
    assert os.readlink(root / "moved") == "d"
    server.ok("delete", paths=["moved"])
    assert snapshot(root).keys() == {"d", "d/f"}


def test_a_glob_moves_into_a_folder_unless_it_is_a_name(server, root):
    make(root, {"a.jpg": "", "B.JPG": "", ".c.jpg": "", "d/e.jpg": "", "[ab].txt": "", "a.txt": ""})
    result = server.ok("move", moves=moves("*.jpg", "photos/", "[ab].txt", "notes/"))
    assert contents(root).keys() == {
        "photos/a.jpg",
        "photos/B.JPG",
        ".c.jpg",
        "d/e.jpg",
        "notes/[ab].txt",
        "a.txt",
    }
    assert "1 hidden" in result.text
    server.ok("move", moves=moves("**/*.jpg", "photos/"))
    assert (root / "photos/e.jpg").exists()


@posix_only
def test_a_copy_keeps_times_and_links_merges_and_leaves_secrets_out(server, root):
    make(
        root,
        {"a/f": "new", "a/g": "file", "a/.env": "s", "a/.ssh/k": "s", "a/e/": "", "b/f": "old", "b/own": ""},
    )
    (root / "a/l").symlink_to("f")
    (root / "b/g").symlink_to("own")
    os.utime(root / "a/f", (1, 1))
    (root / "a/f").chmod(0o444)
    before = snapshot(root)
    assert "left out" in server.ok("move", moves=moves("a", "b"), copy=True, overwrite=True).text
    copied = snapshot(root / "b")
    assert copied.keys() - {".ssh"} == {"f", "g", "l", "e", "own"}
    assert (copied["f"], copied["g"][1], copied["l"][1]) == (("-r--r--r--", b"new"), b"file", "f")
    assert (root / "b/f").stat().st_mtime == 1
    server.ok("undo")
    assert snapshot(root) == before


@posix_only
def test_a_move_across_volumes_keeps_everything(start, root, other_volume):
    make(root, {"d/f": "1\n", "d/e/": ""})
    (root / "d/l").symlink_to("f")
    (root / "d/f").chmod(0o751)
    before, server = snapshot(root), start(root, other_volume)
    server.ok("move", moves=moves(root / "d", f"{other_volume}/"))
    assert (snapshot(root), snapshot(other_volume)) == ({}, before)
    server.ok("undo")
    assert (snapshot(root), snapshot(other_volume)) == (before, {})


def test_mounts_are_crossed_but_not_deleted(start, root, tmp_path, mounted):
    make(root, {"f": "1\n", "d/": ""})
    make(tmp_path, {"same volume/": ""})
    with (
        mounted(root / "d/m", "-t", "tmpfs", "tmpfs"),
        mounted(root / "b", "--bind", tmp_path / "same volume"),
    ):
        server = start(root)
        server.ok("move", moves=moves("f", "b/f"))
        head = "diff --git a/b/f b/d/m/f\nrename from b/f\nrename to d/m/f\n--- a/b/f\n+++ b/d/m/f\n"
        server.ok("patch", diff=head + "@@ -1 +1 @@\n-1\n+2\n")
        assert contents(root) == {"d/m/f": b"2\n"}
        server.fails("mounted", "delete", paths=["d"], **RECURSIVE)
        server.ok("undo")
        assert contents(root) == {"b/f": b"1\n"}


@pytest.mark.parametrize(
    ("pairs", "code"),
    [
        (("d", "d/x"), "INVALID_INPUT"),
        (("d/f", "d"), "INVALID_INPUT"),
        (("a", "d"), "NOT_FILE"),
        (("d", "a"), "NOT_DIRECTORY"),
        (("d", "a/x/"), "NOT_DIRECTORY"),
        (("a", "x", "d/f", "x"), "CONFLICT"),
        (("a", "x", "missing", "y"), "NOT_FOUND"),
        (("*.none", "d/"), "NOT_FOUND"),
        ((".", "x"), "ACCESS_DENIED"),
        ((".aws", "plain"), "ACCESS_DENIED"),
        (("d", ".kube"), "ACCESS_DENIED"),
    ],
)
def test_a_bad_move_changes_nothing(server, root, pairs, code):
    make(root, {"a": "", "d/f": "", "d/config": "", ".aws/credentials": ""})
    before = snapshot(root)
    result = server.fails(code, "move", moves=moves(*pairs), overwrite=True)
    assert result.data["failures"][0].keys() == {"source", "destination", "error"}
    assert snapshot(root) == before


@posix_only
def test_a_link_cannot_take_a_name_that_guards_files(server, root):
    (root / "link").symlink_to(".")
    server.fails("ACCESS_DENIED", "move", moves=moves("link", ".vscode"))


@posix_only
def test_a_link_that_undo_could_not_put_back_stays(server, root):
    make(root, {"project/notes": ""})
    (root / "project/.vscode").symlink_to("..")
    server.fails("'.vscode'", "delete", paths=["project"], **RECURSIVE)
    server.fails("'.vscode'", "move", moves=moves("project/.vscode", "link"))


def test_a_glob_sees_the_earlier_moves(server, root):
    make(root, {"a.txt": "a", "in/b.txt": "b", "in/gone.txt": "", "d/c.txt": "c", "d/.env": ""})
    earlier = moves("a.txt", "in/", "d", "in/", "in/gone.txt", "gone")
    result = server.ok("move", moves=earlier + moves("in/**/*.txt", "out/", "out/c.*", "last/"))
    assert contents(root).keys() == {"out/a.txt", "out/b.txt", "last/c.txt", "gone", "in/d/.env"}
    assert "1 denied" in result.text


def test_the_question_about_a_copy_does_not_measure_a_secret(server, root):
    make(root, {"a/.env": "", "a/f": "", "b/.env": "x" * 100, "b/f": "old"})
    server.fails("1 file (3 bytes)", "move", moves=moves("a", "b"), copy=True)


def test_a_folder_from_a_container_image_is_refused_with_a_way_on(start, root, tmp_path, mounted):
    make(tmp_path, {"lower/d/f": "", "upper/": "", "work/": ""})
    layers = ",".join(f"{name}dir={tmp_path / name}" for name in ("lower", "upper", "work"))
    with mounted(root / "image", "-t", "overlay", "overlay", "-o", f"{layers},redirect_dir=off"):
        server = start(root)
        server.fails("Its files can still", "delete", paths=["image/d"], **RECURSIVE)
        server.ok("delete", paths=["image/d/f"])


def test_delete_takes_files_empty_folders_and_repeats(server, root):
    make(root, {"f": "", "empty/": "", "d/f": ""})
    data = server.ok(
        "delete", paths=["f", "f", "empty", "d", "d/f", "no"], ignoreIfNotExists=True, **RECURSIVE
    ).data
    assert snapshot(root) == {}
    assert [item["value"] for item in data["results"]] == [{"deleted": True}] * 5


@pytest.mark.parametrize(
    ("path", "options", "code"),
    [
        ("missing", {}, "NOT_FOUND"),
        ("d", {}, "INVALID_INPUT"),
        (".", RECURSIVE, "ACCESS_DENIED"),
        ("secrets", RECURSIVE, "ACCESS_DENIED"),
        ("repo", RECURSIVE, "ACCESS_DENIED"),
    ],
)
def test_a_bad_delete_changes_nothing(server, root, path, options, code):
    make(root, {"a": "", "d/f": "", "secrets/x/.env": "", "repo/.git/HEAD": ""})
    before = snapshot(root)
    server.fails(code, "delete", paths=["a", path], **options)
    assert snapshot(root) == before


def test_read_only_folders_and_unreadable_files(unprivileged):
    root, serve = unprivileged
    make(root, {"d/locked/f": "", "closed": "x"})
    for path in root.rglob("*"):
        os.chown(path, NOBODY, NOBODY)
    (root / "d/locked").chmod(0o555)
    (root / "closed").chmod(0)
    before = snapshot(root)
    with serve() as server:
        server.fails("PERMISSION_DENIED", "delete", paths=["d"], **RECURSIVE)
        server.fails("PERMISSION_DENIED", "move", moves=moves("d", "e", "closed", "f"), copy=True)
        server.fails("can't be kept for undo", "delete", paths=["closed"])
        server.ok("move", moves=moves("closed", "moved"))
        server.ok("undo")
        server.ok("move", moves=moves("d", "e"), copy=True)
        server.ok("undo")
        assert snapshot(root) == before


@posix_only
def test_a_deleted_pipe_comes_back(server, root):
    os.mkfifo(root / "pipe")
    server.ok("delete", paths=["pipe"])
    server.ok("undo")
    assert (root / "pipe").is_fifo()
