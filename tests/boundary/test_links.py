import os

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
    link_folder,
    moving,
    read,
    writing,
)
from tests.support.files import contents, make, posix_only, snapshot


def test_links_that_end_inside_are_followed(server, root, outside):
    make(root, {"real/deep/file.txt": "0"})
    file = root / "real/deep/file.txt"
    link_folder(file.parent, root / "folder")
    (outside / "back").symlink_to(file)
    targets = {
        "relative": os.path.join("real", "deep", "file.txt"),
        "absolute": file,
        "chain": "relative",
        "round": os.path.join("..", root.name, "absolute"),
        "detour": outside / "back",
    }
    for name, target in targets.items():
        (root / name).symlink_to(target)
    for count, path in enumerate([*targets, "folder/file.txt"]):
        server.ok("edit", **editing(path, str(count), str(count + 1)))
        assert read(server, path) == file.read_text() == str(count + 1)
    assert all((root / name).is_symlink() for name in targets)


def test_a_link_may_lead_to_another_root(start, base):
    make(base, {"one/": "", "two/file.txt": "there"})
    link_folder(base / "two", base / "one/link")
    assert read(start(base / "one", base / "two"), "one/link/file.txt") == "there"


def test_links_that_lead_out_are_refused(server, root, outside):
    make(root, {"ok.txt": "ok"})
    link_folder(outside, root / "folder")
    link_folder(root.parent, root / "up")
    (root / "file").symlink_to(outside / "file.txt")
    (root / "dangling").symlink_to(outside / "new.txt")
    (root / "chain").symlink_to("file")
    before = snapshot(outside)
    for path in ("file", "dangling", "chain", "folder/file.txt", "folder/new/x", f"up/{root.name}/ok.txt"):
        calls = every_read(path, "ok.txt") + every_write(path, "ok.txt")
        assert_all_denied(server, [call for call in calls if "/" in path or call[0] != "move"])
    assert_all_denied(server, [("list", {"path": "folder"}), *every_removal("folder/file.txt", "ok.txt")])
    assert str(outside) not in server.fails(DENIED, "stat", path="file").text
    assert snapshot(outside) == before


def test_move_delete_and_stat_act_on_the_link(server, root, outside):
    make(root, {"file.txt": "kept", "box/": ""})
    (root / "link").symlink_to("file.txt")
    link_folder(outside, root / "box/out")
    facts = server.ok("stat", path="link").value
    assert (facts["type"], facts["symlinkTarget"]) == ("symlink", "file.txt")
    server.ok("move", **moving("link", "moved"))
    assert os.readlink(root / "moved") == "file.txt"
    server.ok("move", **moving("box", "copy", copy=True))
    server.fails(DENIED, "read", path="copy/out/file.txt")
    for path in ("moved", "copy/out", "copy", "box"):
        server.ok("delete", **deleting(path))
    assert os.listdir(root) == ["file.txt"]
    server.ok("undo")
    assert (root / "box/out").resolve() == outside
    assert contents(outside) == {"file.txt": b"secret\n"}


def test_walks_list_links_and_do_not_follow_them(server, root, outside):
    make(root, {"real/file.txt": "secret\n"})
    link_folder(root / "real", root / "in")
    link_folder(outside, root / "out")
    entries = server.ok("list", maxDepth=5).data["entries"]
    assert {entry["relativePath"]: entry["type"] for entry in entries} == {
        "real": "directory",
        "real/file.txt": "file",
        "in": "symlink",
        "out": "symlink",
    }
    assert found(server) == ["real/file.txt"]
    assert server.ok("search_text", searchPattern="secret").lines == ["real/file.txt:1: secret"]


def test_an_ignore_file_that_leads_out_is_not_read(server, root, outside):
    make(root, {"secret": "x"})
    (root / ".gitignore").symlink_to(outside / "file.txt")
    assert server.ok("find_files", pattern="secret").lines == ["secret"]


def test_a_loop(server, root):
    (root / "a").symlink_to("b")
    (root / "b").symlink_to("a")
    server.fails("SYMLINK_NOT_ALLOWED", "read", path="a")
    server.ok("delete", paths=["a"])


@pytest.mark.parametrize(("link", "target"), [("harmless", ".env"), (".env", "harmless")])
def test_the_policy_applies_to_the_name_given_and_the_name_reached(server, root, link, target):
    make(root, {target: "secret\n"})
    (root / link).symlink_to(target)
    assert_all_denied(server, [("read", {"path": link}), ("stat", {"path": link}), ("create", writing(link))])


def test_a_linked_folder_gives_protected_files_no_second_name(server, root):
    make(root, {".aws/credentials": "secret\n", ".git/config": "x", "plain/mcp.json": "{}"})
    for name, target in (("cloud", ".aws"), ("repo", ".git"), ("spare", "plain")):
        link_folder(root / target, root / name)
    server.fails(DENIED, "read", path="cloud/credentials")
    assert "credentials" not in server.ok("list", path="cloud").text
    server.fails(DENIED, "create", **writing("repo/hooks/pre-commit"))
    server.fails(DENIED, "move", **moving("spare", ".vscode"))


def test_a_root_that_is_a_link_answers_to_both_names(start, base, outside):
    make(base, {"private/tmp/a.txt": "a"})
    link_folder(base / "private/tmp", base / "tmp")
    (base / "tmp/link").symlink_to(base / "tmp/a.txt")
    server = start(base / "tmp")
    for path in ("a.txt", "link", base / "tmp/a.txt", base / "private/tmp/a.txt"):
        assert read(server, path) == "a"

    (base / "private/tmp").rename(base / "gone")
    link_folder(outside, base / "private/tmp")
    assert "secret" not in server.fails("NOT_", "read", path="file.txt").text


@posix_only
def test_a_path_may_pass_through_forty_links_and_no_more(server, root):
    make(root, {"a": "found"})
    (root / "here").symlink_to(".")
    assert read(server, "here/" * 40 + "a") == "found"
    server.fails("SYMLINK_NOT_ALLOWED", "read", path="here/" * 41 + "a")
