import sys

import pytest

from filesystem_mcp.errors import Failure
from filesystem_mcp.text.hunks import apply_hunks
from filesystem_mcp.text.patches import parse_patch
from tests.text.support import as_bytes, git

HUNK = "@@ -1 +1 @@\n-a\n+b\n"
LONG = "".join(f"line {number}\n" for number in range(30))
BEFORE = {
    "with space.txt": "a\n",
    "a/b/nested": "a\r\nb\n",
    'é "quoted"\t': "a",
    "headers.sql": "-- a/x\nkeep\n- \n",
    "old name": LONG,
    "source": LONG.upper(),
    "gone": "gone\n",
    "run me": "script\n",
}
AFTER = {
    "with space.txt": "b\n",
    "a/b/nested": "a\nb\r\n",
    'é "quoted"\t': "a\n",
    "headers.sql": "++ b/x\nkeep\n",
    "new b/namé": LONG,
    "source": LONG.upper(),
    "copy": LONG.upper() + "more\n",
    "a/empty file": "",
    "run me": "script\n",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    git(folder, "init")
    for files in (BEFORE, AFTER):
        git(folder, "rm", "-r", "--ignore-unmatch", ".")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(content))
        if files is AFTER:
            (folder / "run me").chmod(0o755)
            (folder / "link").symlink_to("source")
        git(folder, "add", ".")
        git(folder, "commit", "-m", f"Change\n\n- a bullet\n--- a/x\n+++ b/x\n{HUNK}")
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names, modes and links")
@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~",
        "diff HEAD~ -U0",
        "diff HEAD~ --no-prefix",
        "-c core.quotePath=false -c diff.mnemonicPrefix=true diff HEAD~",
        "show --stat -p",
        "format-patch -1 --stdout",
    ],
)
def test_what_git_writes_gives_gits_tree(repository, command):
    patches = parse_patch(git(repository, *command.split(), "-C", "--find-copies-harder"))
    files = dict(BEFORE)
    for patch in patches:
        content = apply_hunks(BEFORE.get(patch.old_path, ""), patch.hunks)
        if patch.action in ("delete", "rename"):
            del files[patch.old_path]
        if patch.new_path:
            files[patch.new_path] = content
    assert files == {**AFTER, "link": "source"}
    facts = {patch.new_path: (patch.action, patch.old_mode, patch.mode) for patch in patches}
    assert facts["run me"] == ("modify", 0o100644, 0o100755)
    assert facts["link"] == ("create", None, 0o120000)
    assert facts["copy"] == ("copy", 0o100644, None)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", (None, None, "modify")),
        ("--- a/x\n+++ a/x\n", ("a/x", "a/x", "modify")),
        (
            "--- x y.orig\t2024-01-02 10:00:00.0 +0100\n+++ x y 2024-01-02 10:00:01\n",
            ("x y.orig", "x y", "modify"),
        ),
        ("diff -ruN old/x new/x\n--- old/x\n+++ new/x\n", ("x", "x", "modify")),
        ("--- old/x\t1970-01-01 01:00:00.000000000 +0100\n+++ new/x\n", (None, "x", "create")),
        ("--- x\t1970-01-01 00:00:00 +0000\n+++ x\t1970-01-01 00:00:00 +0000\n", ("x", "x", "modify")),
        ("--- /dev/null\n+++ b/x\n", (None, "x", "create")),
        ("--- src/x\n+++ /dev/null\n", ("src/x", None, "delete")),
    ],
)
def test_headers_name_the_file(header, expected):
    hunk = {"create": "@@ -0,0 +1 @@\n+a\n", "delete": "@@ -1 +0,0 @@\n-a\n"}.get(expected[2], HUNK)
    (patch,) = parse_patch(header + hunk)
    assert (patch.old_path, patch.new_path, patch.action) == expected


@pytest.mark.parametrize(
    "ranges", ["", " @@", " -1 +1 @@", " -1,2 +1,2 @@", " -1,3 +1,3 @@", " -1,9 +1,9 @@"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_what_models_write_is_recounted(ranges, ending, gap):
    files = gap.join(f"--- a/{name}\n+++ b/{name}\n@@{ranges}\n a\n-b\n+c\n" for name in "xy")
    patches = parse_patch(f"Here it is:\n```diff\n{files}```\n- a remark\n".replace("\n", ending))
    assert [patch.new_path for patch in patches] == ["x", "y"]
    assert [apply_hunks("a\nb\n", patch.hunks) for patch in patches] == ["a\nc\n"] * 2


@pytest.mark.parametrize(
    ("diff", "explanation"),
    [
        ("hello", "no changes"),
        (f"--- a/x\n+++ /dev/null\n{HUNK}", "/dev/null has lines"),
        ("--- a/x\n+++ b/x\n", "no hunks"),
        (f"{HUNK}forgot the space\n-c\n", "line 4 of the diff is 'forgot the space'"),
        ("@@\n-a\n\\ No newline at end of file\n-b\n", "goes on after"),
        ("diff --git a/x b/x\nindex 1..2 100644\nBinary files a/x and b/x differ\n", "binary"),
        ("diff --git a/x b/x\nnew file mode 100644\nGIT binary patch\nliteral 1\n", "binary.*a/x"),
        (f"diff --git a/x b/x\nindex 1..2 160000\n--- a/x\n+++ b/x\n{HUNK}", "submodule"),
        ("commit 1234567\n\n    Merge\n\ndiff --cc x\n", "merge"),
        (f"*** Begin Patch\n*** Update File: x\n{HUNK}", "not a unified diff"),
    ],
)
def test_what_cannot_be_applied_is_refused(diff, explanation):
    with pytest.raises(Failure, match=explanation):
        parse_patch(diff)
