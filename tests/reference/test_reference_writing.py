import os
import unicodedata

import pytest

from tests.support.client import Result, choose
from tests.support.files import contents, make, posix_only, snapshot


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in pairs]


def test_files_and_folders_are_made_and_moved(server, root):
    for _ in range(2):
        assert server.ok("create_directory", path="a/b").text == "Successfully created directory a/b"
        assert (
            server.ok("write_file", path="./a/b/c", content="é\r\n").text == "Successfully wrote to ./a/b/c"
        )
    assert server.ok("move_file", source="a/b", destination="d").text == "Successfully moved a/b to d"
    assert contents(root) == {"d/c": "é\r\n".encode()}


@pytest.mark.parametrize(
    ("start", "tool", "arguments"),
    [
        ("ENOENT:", "write_file", {"path": "new/a.txt", "content": ""}),
        ("EISDIR:", "write_file", {"path": "folder", "content": ""}),
        ("ENOTDIR:", "write_file", {"path": "a.txt/b", "content": ""}),
        ("ENOENT:", "edit_file", {"path": "gone", "edits": []}),
        ("This is a pdf", "write_file", {"path": "a.pdf", "content": ""}),
        ("EEXIST:", "create_directory", {"path": "a.txt"}),
        ("Destination already exists", "move_file", {"source": "a.txt", "destination": "folder"}),
        ("ENOENT:", "move_file", {"source": "a.txt", "destination": "new/a.txt"}),
        ("ENOENT:", "move_file", {"source": "gone", "destination": "b.txt"}),
        ("EINVAL:", "move_file", {"source": "folder", "destination": "folder/inner"}),
        ("Access denied", "move_file", {"source": "a.txt", "destination": "../a.txt"}),
        ("Access denied", "move_file", {"source": ".aws", "destination": "plain"}),
        ("Access denied", "write_file", {"path": ".git/hooks/pre-commit", "content": ""}),
        ("Access denied", "write_file", {"path": ".env", "content": ""}),
    ],
)
def test_a_refused_change_changes_nothing(server, root, start, tool, arguments):
    make(
        root, {"a.txt": "a", "a.pdf": "%PDF-1.4", "folder/": "", ".git/hooks/": "", ".aws/credentials": "key"}
    )
    before = snapshot(root)
    assert server.fails(start, tool, **arguments).text.startswith(start)
    assert snapshot(root) == before


@pytest.mark.parametrize("preview", ["dryRun", "dry_run"])
def test_the_diff_is_the_same_for_a_dry_run(server, root, preview):
    make(root, {"a.md": "```"})
    path, change = root / "a.md", edits(("```", "x"), ("x", "y"))
    dry = server.ok("edit_file", path=path, edits=change, **{preview: True})
    assert path.read_text() == "```"
    no_newline = "\\ No newline at end of file\n"
    assert dry.text == (
        f"````diff\nIndex: {path}\n{'=' * 67}\n--- {path}\toriginal\n+++ {path}\tmodified\n"
        f"@@ -1,1 +1,1 @@\n-```\n{no_newline}+y\n{no_newline}````\n\n"
    )
    assert server.ok("edit_file", path=path, edits=change).text == dry.text
    assert path.read_text() == "y"
    assert server.ok("edit_file", path=path, edits=[]).text.endswith("\tmodified\n```\n\n")


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"a\n" + b"x=1\n" * 300 + b"# Jos\xe9\n", "a", "b", b"b\n" + b"x=1\n" * 300 + b"# Jos\xe9\n"),
        ("é;1\r\n".encode("utf-16"), "é", "ü", "ü;1\r\n".encode("utf-16")),
        (b"a\n", "a", "$& $$ \\1", b"$& $$ \\1\n"),
        (b"if a:\n        b\n", "\tb ", "c", b"if a:\n        c\n"),
        (
            b"def f():\n    if a:\n        b()\n    c()\n",
            "if a:\n    b()\nc()",
            "if a:\n    d()\ne()",
            b"def f():\n    if a:\n        d()\n    e()\n",
        ),
    ],
    ids=["crlf", "cp1252", "utf-16", "literal", "one loose line", "nesting"],
)
def test_an_edit_changes_nothing_else(server, root, before, old, new, after):
    make(root, {"file": before})
    server.ok("edit_file", path="file", edits=edits((old, new)))
    assert contents(root) == {"file": after}


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("twice", "lines 2, 3"),
        ("\there ", "not found"),
        ("", "empty"),
        ("it's here", "it’s here"),
        ("absent", "was:\nabsent"),
    ],
)
def test_a_doubtful_edit_holds_back_the_others(server, root, old, reason):
    make(root, {"file": "first\ntwice\ntwice\nit’s here\n"})
    before = contents(root)
    server.fails(reason, "edit_file", path="file", edits=edits(("first", "1st"), (old, "new")))
    assert contents(root) == before


def test_an_overwrite_keeps_the_encoding_and_makes_no_twin(server, root):
    name = unicodedata.normalize("NFD", "é.csv")
    make(root, {name: "a\r\n".encode("utf-16")})
    server.ok("write_file", path="é.csv", content="b\n")
    assert contents(root) == {name: "b\r\n".encode("utf-16")}


def test_concurrent_edits_from_two_servers_all_survive(server, root, start_reference):
    make(root, {"file": "".join(f"<{number}>\n" for number in range(50))})
    servers = (server, start_reference(root))
    calls = [
        servers[n % 2].begin_call("edit_file", path="file", edits=edits((f"<{n}>", f"[{n}]")))
        for n in range(50)
    ]
    assert not any(Result(call.result()).is_error for call in calls)
    assert (root / "file").read_text() == "".join(f"[{number}]\n" for number in range(50))


def test_calls_sent_without_waiting_take_effect_in_order(server, root):
    make(root, {"b": "b"})
    calls = [
        server.begin_call("write_file", path="a", content="new"),
        *(server.begin_call("move_file", source=name, destination="c") for name in "ab"),
        server.begin_call("read_text_file", path="c"),
    ]
    results = [Result(call.result()) for call in calls]
    assert [result.is_error for result in results] == [False, False, True, False]
    assert results[-1].text == "new"
    assert contents(root) == {"b": b"b", "c": b"new"}


@posix_only
def test_a_link_is_moved_and_its_target_stays(server, root):
    make(root, {"target": "text"})
    (root / "link").symlink_to("target")
    server.ok("move_file", source="link", destination="moved")
    assert (os.readlink(root / "moved"), contents(root)) == ("target", {"target": b"text"})


@posix_only
def test_modes_long_names_and_hard_links(server, root):
    long = "n" * 250
    make(root, {long: "a", "locked": "a"})
    (root / long).chmod(0o750)
    (root / "locked").chmod(0o444)
    os.link(root / long, root / "twin")
    assert "hard-linked" in server.ok("edit_file", path=long, edits=edits(("a", "b"))).data["notes"]
    server.fails("EACCES:", "write_file", path="locked", content="b")
    assert snapshot(root)[long] == ("-rwxr-x---", b"b")
    assert contents(root) == {long: b"b", "twin": b"a", "locked": b"a"}


def test_nobody_is_asked(root, home, start_reference):
    make(root, {"a": "more than the history holds"})
    server = start_reference("--history-size", "1", root, answer=choose(confirm=True))
    server.ok("write_file", path="a", content="new")
    server.fails("Access denied", "write_file", path=home / "a" / "b", content="new")
    assert (server.questions, contents(root)) == ([], {"a": b"new"})
