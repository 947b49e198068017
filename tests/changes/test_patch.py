import os

import pytest

from tests.support.files import contents, make, posix_only, snapshot


def change(name, old, new, counts="-1 +1"):
    return f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ {counts} @@\n-{old}\n+{new}\n"


def creation(name, line, mode=100644):
    head = f"diff --git a/{name} b/{name}\nnew file mode {mode}\n"
    return f"{head}--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{line}\n"


def deletion(name, line):
    head = f"diff --git a/{name} b/{name}\ndeleted file mode 100644\n"
    return f"{head}--- a/{name}\n+++ /dev/null\n@@ -1 +0,0 @@\n-{line}\n"


def relocation(verb, old, new):
    return f"diff --git a/{old} b/{new}\nsimilarity index 100%\n{verb} from {old}\n{verb} to {new}\n"


def link(name, target):
    return creation(name, target, 120000) + "\\ No newline at end of file\n"


def test_three_files_one_new_and_a_wrong_count(server, root):
    make(root, {"a": "1\n", "b": "2\n"})
    diff = change("a", "1", "one") + change("b", "2", "two", "-1,7 +1,3") + creation("new/c", "three")
    data = server.ok("patch", diff=diff).data
    assert contents(root) == {"a": b"one\n", "b": b"two\n", "new/c": b"three\n"}
    assert (data["linesAdded"], data["linesRemoved"]) == (3, 2)


def test_one_file_gives_its_facts(server, root):
    make(root, {"a": "1\n"})
    data = server.ok("patch", path="a", diff=change("a", "1", "one")).data
    assert data.items() >= {"path": str(root / "a"), "size": 4, "lineCount": 1, "linesAdded": 1}.items()


def test_files_are_deleted_renamed_and_copied_as_git_would(server, root):
    make(root, {"a": "1\n", "d/only": "2\n", "e/f/g": "3\n"})
    before = snapshot(root)
    diff = change("a", "1", "one") + relocation("copy", "a", "b") + creation("d", "file")
    server.ok("patch", diff=diff + deletion("d/only", "2") + relocation("rename", "e/f/g", "h"))
    assert contents(root) == {"a": b"one\n", "b": b"1\n", "d": b"file\n", "h": b"3\n"}
    assert not (root / "e").exists()
    server.ok("undo")
    assert snapshot(root) == before


def test_a_series_applies_in_order_within_the_given_folder(server, root):
    make(root, {"repo/": ""})
    server.ok(
        "patch", path="repo", diff=creation("a", "1") + change("a", "1", "2") + relocation("rename", "a", "b")
    )
    assert contents(root) == {"repo/b": b"2\n"}
    server.ok("undo")
    assert snapshot(root).keys() == {"repo"}


@posix_only
def test_modes_and_links(server, root):
    make(root, {"a": "1\n"})
    mode = "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n"
    server.ok("patch", diff=mode + link("l", "a"))
    assert os.access(root / "a", os.X_OK)
    assert os.readlink(root / "l") == "a"
    server.fails("ACCESS_DENIED", "patch", diff=link("out", "../elsewhere"))
    server.ok("undo")
    assert snapshot(root) == {"a": ("-rw-r--r--", b"1\n")}


@pytest.mark.parametrize(
    ("diff", "path", "reason"),
    [
        (change("a", "1", "one") + change("b", "wrong", "two"), None, "unk 1"),
        (change("b", "1", "one"), "a", "is for b"),
        (creation("a", "1"), None, "CONFLICT"),
        (deletion("b", "2"), None, "has lines"),
        (relocation("rename", "missing", "c"), None, "NOT_FOUND"),
        (relocation("rename", "a", ".env"), None, "ACCESS_DENIED"),
        ("@@ -1 +1 @@\n-1\n+one\n", None, "names no file"),
        ("diff --git a/a b/a\nindex 1..2 100644\nBinary files a/a and b/a differ\n", None, "inary"),
    ],
)
def test_a_diff_that_does_not_fit_changes_nothing(server, root, diff, path, reason):
    make(root, {"a": "1\n", "b": "2\n3\n"})
    server.fails(reason, "patch", diff=diff, path=path)
    assert contents(root) == {"a": b"1\n", "b": b"2\n3\n"}


@posix_only
def test_a_missed_hunk_does_not_show_where_a_link_leads_outside(server, root):
    (root / "link").symlink_to("/outside/merger-plans")
    result = server.fails(
        "ACCESS_DENIED", "patch", diff="--- a/link\n+++ /dev/null\n@@ -1 +0,0 @@\n-/outside/m\n"
    )
    assert "merger" not in str(result.raw)


def test_a_file_named_before_each_hunk_is_kept_once(start, root):
    before = "".join(f"line {number}\n" for number in range(1, 51))
    make(root, {"a": before, "b": before})
    hunks = (
        f"--- {name}\n+++ {name}\n@@ -{n} +{n} @@\n-line {n}\n+new\n" for n in range(1, 51) for name in "ab"
    )
    server = start(root, "--history-size", 2 * len(before))
    server.ok("patch", diff="".join(hunks))
    assert contents(root) == dict.fromkeys("ab", b"new\n" * 50)
    server.ok("undo")
    assert contents(root) == dict.fromkeys("ab", before.encode())
