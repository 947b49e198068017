"""`create` and `edit`, and what every change to text keeps."""

import hashlib
import os
import struct

import pytest

from filesystem_mcp.job import Cancelled, Job
from filesystem_mcp.text.edits import Edit, apply_edit
from tests.changes.support import NOBODY, edits, entry, moves
from tests.support.files import IS_ROOT, contents, linux_only, make, posix_only, snapshot

CHANGES = {
    "edit": ("edit", {"path": "f", "edits": edits("café", "thé")}),
    "patch": ("patch", {"path": "f", "diff": "@@ -2 +2 @@\n-café\n+thé\n"}),
    "replace_text": ("replace_text", {"searchPattern": "café", "replacement": "thé"}),
    "overwrite": ("create", {"files": [entry("f", "a\nthé\nz\n", overwrite=True)]}),
}
each_change = pytest.mark.parametrize(("tool", "arguments"), CHANGES.values(), ids=CHANGES)
ENCODINGS = [
    ("utf-8", ""),
    ("cp1252", ""),
    *((f"utf-{n}", "\ufeff") for n in ("8", "16-le", "16-be", "32-le")),
]


@each_change
@pytest.mark.parametrize(("encoding", "bom"), ENCODINGS)
def test_encoding_bom_and_mixed_line_ends_are_kept(server, root, tool, arguments, encoding, bom):
    make(root, {"f": f"{bom}a\ncafé\r\nz\n".encode(encoding)})
    result = server.ok(tool, **arguments)
    assert contents(root) == {"f": f"{bom}a\nthé\r\nz\n".encode(encoding)}
    assert (encoding in result.text) == (encoding != "utf-8")


@linux_only
@each_change
def test_mode_owner_and_attributes_are_kept_and_undone(server, root, tool, arguments):
    make(root, {"f": "a\ncafé\nz\n"})
    path, owner = root / "f", (1234, 5678) if IS_ROOT else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    path.chmod(0o751)
    try:
        os.setxattr(path, "user.note", b"kept")
    except OSError:
        pytest.skip("needs extended attributes")
    for name, given in ((tool, arguments), ("undo", {})):
        server.ok(name, **given)
        status = path.stat()
        assert (status.st_uid, status.st_gid, status.st_mode & 0o7777) == (*owner, 0o751)
        assert os.getxattr(path, "user.note") == b"kept"


@each_change
def test_a_file_with_no_write_bit_is_refused(server, root, tool, arguments):
    make(root, {"f": "a\ncafé\nz\n"})
    (root / "f").chmod(0o444)
    server.fails("PERMISSION_DENIED", tool, **arguments)
    assert contents(root) == {"f": "a\ncafé\nz\n".encode()}


@each_change
def test_a_hard_linked_file_changes_under_the_given_name_only(server, root, tmp_path, tool, arguments):
    make(root, {"f": "a\ncafé\nz\n"})
    os.link(root / "f", tmp_path / "cache")
    assert "hard-linked" in server.ok(tool, **arguments).text
    assert (tmp_path / "cache").read_bytes() == "a\ncafé\nz\n".encode()
    (tmp_path / "cache").write_text("history doesn't share this")
    server.ok("undo")
    assert contents(root) == {"f": "a\ncafé\nz\n".encode()}


@each_change
def test_a_shared_file_of_another_owner_stays_theirs(unprivileged, tool, arguments):
    root, serve = unprivileged
    make(root, {"f": "a\ncafé\nz\n"})
    os.chown(root / "f", 1234, NOBODY)
    (root / "f").chmod(0o664)
    with serve() as server:
        for word, (name, given) in (("thé", (tool, arguments)), ("café", ("undo", {}))):
            server.ok(name, **given)
            assert snapshot(root) == {"f": ("-rw-rw-r--", f"a\n{word}\nz\n".encode())}
            assert (root / "f").stat().st_uid == 1234
        os.link(root / "f", root.with_name("cache"))
        server.fails("another user", tool, **arguments)
        (root / "f").chmod(0o644)
        server.fails("read-only", tool, **arguments)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"x=0\n" + b"x=1\n" * 300 + b"# Jos\xe9\n", "x=0", "y", b"y\n" + b"x=1\n" * 300 + b"# Jos\xe9\n"),
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"price\n", "price", "$& $$ \\1", b"$& $$ \\1\n"),
        (b"a\nb", "b", "c\n", b"a\nc"),
        (b"a\nb\n", "b\n", "c", b"a\nc\n"),
        (b"\xef\xbb\xbfa\n", "\ufeffa", "\ufeffb", b"\xef\xbb\xbfb\n"),
    ],
    ids=["stray byte", "crlf", "literal", "no final newline", "final newline", "quoted bom"],
)
def test_an_edit_changes_no_other_byte(server, root, before, old, new, after):
    make(root, {"f": before})
    server.ok("edit", path="f", edits=edits(old, new))
    assert contents(root) == {"f": after}


def test_a_utf16_csv_is_read_edited_and_appended_to(server, root):
    make(root, {"f.csv": "\ufeffname;€\r\nJosé;1\r\n".encode("utf-16-le")})
    assert "José;1" in server.ok("read", path="f.csv").text
    server.ok("edit", path="f.csv", edits=edits(";1", ";2"))
    server.ok("create", files=[entry("f.csv", "Zoë;3\n", append=True)])
    assert contents(root) == {"f.csv": "\ufeffname;€\r\nJosé;2\r\nZoë;3\r\n".encode("utf-16-le")}


def test_the_encoding_can_be_named(server, root):
    make(root, {"f": "日本\n".encode("shift_jis")})
    server.ok("edit", path="f", edits=edits("本", "曜"), encoding="shift_jis")
    assert contents(root) == {"f": "日曜\n".encode("shift_jis")}


@pytest.mark.parametrize(
    ("content", "old", "new", "reason"),
    [
        ("a\nb\na\n", "a", "c", "lines 1, 3"),
        ("a\n", "", "c", "empty"),
        ("x\nsay(“hello world”)\n", 'say("hello world")', "", "say(“hello world”)"),
        (b"caf\xe9\n", "caf", "日", "U+65E5"),
        (b"a\0b", "a", "c", "binary"),
    ],
)
def test_an_edit_that_cannot_be_right_is_refused(server, root, content, old, new, reason):
    make(root, {"f": content})
    before = snapshot(root)
    assert reason in server.fails("INVALID_INPUT", "edit", path="f", edits=edits(old, new)).text
    assert snapshot(root) == before


@pytest.mark.parametrize("unit", ["    ", "\t"])
def test_ignoring_whitespace_keeps_nesting(server, root, unit):
    make(root, {"f.py": "def f():\n>if a:\n>>b()\n>c()\n>c()\n".replace(">", unit)})
    server.ok(
        "edit", path="f.py", edits=edits("if a:\n  b()", "if a:\n  if x:\n    b()"), ignoreWhitespace=True
    )
    assert contents(root)["f.py"].decode() == "def f():\n>if a:\n>>if x:\n>>>b()\n>c()\n>c()\n".replace(
        ">", unit
    )
    server.fails("2 times", "edit", path="f.py", edits=edits("c()  ", "d()"), ignoreWhitespace=True)


def test_loose_replacements_cannot_multiply_without_bound(server, root):
    make(root, {"f": "a  b\n" * 1000})
    edit = {"oldText": "a b", "newText": "x" * 1_000_000, "replaceAll": True}
    server.fails("TOO_LARGE", "edit", path="f", edits=[edit], ignoreWhitespace=True)


def test_loose_replacements_can_be_cancelled():
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        apply_edit("a  b\n" * 9, Edit("a b", "c", replace_all=True), ignore_whitespace=True, job=job)


def test_a_second_file_that_misses_stops_the_first(server, root):
    make(root, {"a": "1", "b": "2"})
    result = server.fails(
        "not found", "edit", files=[{"path": name, "edits": edits("1", "3")} for name in "ab"]
    )
    assert [item["error"]["code"] for item in result.data["results"]] == ["CANCELLED", "INVALID_INPUT"]
    assert contents(root) == {"a": b"1", "b": b"2"}


def test_a_hundred_files_take_edits_in_order(server, root):
    make(root, {str(number): "a a\n" for number in range(100)})
    steps = [{"oldText": "a", "newText": "b", "replaceAll": True}, *edits("b b", "c")]
    result = server.ok("edit", files=[{"path": str(number), "edits": steps} for number in range(100)])
    assert set(contents(root).values()) == {b"c\n"}
    assert result.data["summary"] == {"total": 100, "succeeded": 100, "failed": 0}


def test_an_edit_shows_its_diff_and_gives_the_facts(server, root):
    make(root, {"f.md": "a\nb\n"})
    result = server.ok("edit", path="f.md", edits=edits("b", "c\nd"))
    assert "edit: f.md +2 -1\n@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n" in result.text
    assert result.data["undoId"] in result.text
    facts = {
        "path": str(root / "f.md"),
        "size": 6,
        "lineCount": 3,
        "mimeType": "text/markdown",
        "kind": "text",
    }
    assert result.value.items() >= (facts | {"appliedEdits": 1, "linesAdded": 2, "linesRemoved": 1}).items()
    assert result.blocks[1]["uri"] == result.value["resourceUri"]


@pytest.mark.parametrize("spelling", ["dryRun", "dry_run"])
@pytest.mark.parametrize("tool", ["edit", "patch", "replace_text"])
def test_a_dry_run_writes_nothing(server, root, tool, spelling):
    make(root, {"f": "a\ncafé\nz\n"})
    result = server.ok(tool, **CHANGES[tool][1], **{spelling: True})
    assert "+thé" in (result.data.get("diff") or result.value["diff"])
    assert contents(root) == {"f": "a\ncafé\nz\n".encode()}


def test_a_dry_run_lists_the_edits_that_would_miss(server, root):
    make(root, {"f": "a\n"})
    result = server.ok("edit", path="f", edits=edits("a", "b", "zz", "c"), dryRun=True)
    assert (result.value["appliedEdits"], result.value["unmatchedEdits"]) == (1, ["zz"])


def test_expected_hash_catches_changes_by_others(server, root):
    make(root, {"f": "a\n"})
    stale = server.ok("read", path="f", includeHash=True).value["fileHash"]
    server.ok("edit", path="f", edits=edits("a", "b"), expectedHash=stale)
    server.fails("CONFLICT", "edit", files=[{"path": "f", "edits": edits("b", "c"), "expectedHash": stale}])
    for name in ("f", "gone"):
        server.fails("CONFLICT", "create", files=[entry(name, "c", overwrite=True, expectedHash=stale)])
    server.ok("create", files=[entry("f", "c", append=True, expectedHash=hashlib.sha256(b"b\n").hexdigest())])
    assert contents(root) == {"f": b"b\nc"}


def test_create_makes_files_and_folders_in_order(server, root):
    files = [entry("a/b.txt", "1\n"), entry("a/b.txt", "2\n", append=True, overwrite=True), {"path": "c/d/"}]
    data = server.ok("create", files=[*files, entry("log", "x", append=True)]).data
    assert contents(root) == {"a/b.txt": b"1\n2\n", "log": b"x"}
    assert (root / "c/d").is_dir()
    fields = {"path", "size", "lineCount", "mimeType", "kind", "resourceUri", "modified", "created"}
    assert data["files"][1].keys() >= fields
    assert (data["files"][1]["size"], data["files"][1]["lineCount"]) == (4, 2)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("folder", "NOT_FILE"),
        ("f/x", "NOT_DIRECTORY"),
        ("new/", "INVALID_INPUT"),
        (".env", "ACCESS_DENIED"),
        (".git/hooks/pre-commit", "ACCESS_DENIED"),
        ("report.pdf", "document"),
    ],
)
def test_one_bad_entry_stops_them_all(server, root, path, code):
    make(root, {"f": "", "folder/": "", "report.pdf": "%PDF-1.4\n"})
    before = snapshot(root)
    result = server.fails(code, "create", files=[entry("a/good", "x"), entry(path, "x", overwrite=True)])
    assert [failure["path"] for failure in result.data["failures"]] == [path]
    assert snapshot(root) == before


@posix_only
def test_a_long_name_and_a_link_are_edited(server, root):
    name = "n" * 250
    make(root, {name: "a"})
    (root / "link").symlink_to(name)
    server.ok("edit", path=name, edits=edits("a", "b"))
    server.ok("edit", path="link", edits=edits("b", "c"))
    assert contents(root) == {name: b"c"}


@posix_only
def test_a_pipe_is_never_replaced(server, root):
    make(root, {"f": "a"})
    os.mkfifo(root / "pipe")
    server.fails("NOT_FILE", "create", files=[entry("pipe", "x", overwrite=True)])
    server.fails("NOT_FILE", "move", moves=moves("f", "pipe"), overwrite=True)
    server.fails("NOT_FILE", "move", moves=moves("pipe", "copy"), copy=True)
    assert (root / "pipe").is_fifo()


@pytest.mark.parametrize(("encoding", "bom"), [("cp1252", ""), ("utf-16-le", "\ufeff")])
def test_a_large_file_is_appended_to_in_place(start, root, encoding, bom):
    """So a program that has it open loses nothing, and history needn't hold it."""
    path, old = root / "log", (bom + "café\r\n" * 200_000).encode(encoding)
    path.write_bytes(old)
    inode, server = path.stat().st_ino, start(root, "--history-size", 1000, "--max-file-size", 1 << 20)
    result = server.ok("create", files=[entry("log", "thé\n", append=True), entry("log", "é\n", append=True)])
    assert result.data["files"][1]["lineCount"] == 200_002
    new = old + "thé\r\né\r\n".encode(encoding)
    assert (path.read_bytes(), path.stat().st_ino) == (new, inode)
    undone = server.ok("undo").data["undoId"]
    assert path.read_bytes() == old
    server.ok("undo", id=undone)
    assert path.read_bytes() == new
    for changed in (new + b"more", b"rotated"):
        path.write_bytes(changed)
        server.fails("CONFLICT", "undo")


def test_a_large_hard_linked_file_is_not_appended_to_in_place(server, root, tmp_path):
    make(root, {"log": "line\n" * 300_000})
    os.link(root / "log", tmp_path / "cache")
    server.ok("create", files=[entry("log", "x", append=True)])
    assert [path.stat().st_size for path in (root / "log", tmp_path / "cache")] == [1_500_001, 1_500_000]


@linux_only
def test_an_edit_does_not_give_a_file_its_folders_default_acl(server, root):
    make(root, {"a": "old"})
    owner, named_user, group, mask, others = 1, 2, 4, 16, 32
    entries = [struct.pack("<HHI", tag, 6, 1234) for tag in (owner, named_user, group, mask, others)]
    try:
        os.setxattr(root, "system.posix_acl_default", struct.pack("<I", 2) + b"".join(entries))
    except OSError:
        pytest.skip("needs a volume with ACLs")
    server.ok("edit", path="a", edits=[{"oldText": "old", "newText": "new"}])
    assert "system.posix_acl_access" not in os.listxattr(root / "a")
