"""list_roots, list, stat and diff."""

import json
import os

from tests.support.files import UNPRIVILEGED, make, needs_modes, posix_only


def test_roots_say_which_are_read_only_or_missing(start, tmp_path):
    base = tmp_path.resolve()
    make(base, {"work/a": "", "docs/": ""})
    server = start(base / "work", base / "late", "--allow-missing-roots", "--read-only-dir", base / "docs")
    result = server.ok("list_roots")
    assert json.loads(result.text) == result.raw["structuredContent"]
    assert result.data == {
        "roots": [str(base / name) for name in ("work", "late", "docs")],
        "readOnly": [str(base / "docs")],
        "missing": [str(base / "late")],
    }
    assert server.ok("list").text == "work/\n└── a\n// nothing to show in docs/"


def test_no_roots_gives_a_hint(start):
    data = start().ok("list_roots").data
    assert data["roots"] == []
    assert data["hint"]


def test_a_tree_has_folders_first_then_dictionary_order(server, root):
    make(root, {"p/b": "", "p/Z": "", "p/é": "", "p/sub/x": "", "p/sub/deeper/y": ""})
    result = server.ok("list", path="p", maxDepth=2)
    assert result.lines == ["p/", "├── sub/", "│   ├── deeper/", "│   └── x", "├── b", "├── é", "└── Z"]
    data = result.data
    assert [entry["relativePath"] for entry in data["entries"]] == [
        "sub",
        "b",
        "é",
        "Z",
        "sub/deeper",
        "sub/x",
    ]
    assert data["entries"][0] == {"name": "sub", "relativePath": "sub", "type": "directory"}
    assert [data[key] for key in ("entryCount", "totalEntries", "totalFiles", "totalDirectories")] == [
        6,
        6,
        4,
        2,
    ]


def test_details_add_size_and_time(server, root):
    make(root, {"a": "123"})
    os.utime(root / "a", (0, 86_400))
    assert server.ok("list", details=True).lines[1] == "└── a  3 B  1970-01-02T00:00:00Z"


def test_what_is_left_out_is_counted_with_the_way_to_include_it(server, root):
    make(root, {".gitignore": "*.log", "a.log": "", "node_modules/": "", "out/": "", "id_rsa": ""})
    result = server.ok("list")
    assert result.lines[1:] == ["└── out/"]
    for phrase in ("1 hidden (includeHidden)", "2 ignored (includeIgnored)", "1 denied"):
        assert phrase in result.text
    everything = server.ok("list", includeHidden=True, includeIgnored=True)
    assert everything.data["entryCount"] == 4
    assert "id_rsa" not in str(everything.raw)


@needs_modes
def test_an_unreadable_folder_costs_only_itself(start, root):
    server = start(root, command=UNPRIVILEGED)
    make(root, {"closed/a": "", "open/b": ""})
    (root / "closed").chmod(0)
    result = server.ok("list", maxDepth=2)
    (root / "closed").chmod(0o700)
    assert "└── b" in result.text
    assert "1 unreadable" in result.text


def test_a_very_wide_folder_is_paged(server, root):
    count = int(os.environ.get("WIDE_FOLDER", 6000))
    for number in range(count):
        (root / f"{number:06}").touch()
    results = server.pages("list", maxEntries=20_000)
    assert [it["name"] for page in results for it in page.data["entries"]] == [
        f"{n:06}" for n in range(count)
    ]
    assert f"of {count}" in results[0].text
    assert results[0].data["resourceUri"] == results[0].blocks[1]["uri"]


@posix_only
def test_a_file_300_deep_is_listed(server, root):
    make(root, {"d/" * 300 + "leaf": ""})
    assert server.pages("list", maxDepth=1000)[-1].lines[-1].endswith("└── leaf")


def test_list_refuses_what_is_no_folder(server, root):
    make(root, {"a": ""})
    server.fails("NOT_DIRECTORY", "list", path="a")
    server.fails("NOT_FOUND", "list", path="b")


def test_stat_has_every_field(server, root):
    make(root, {".a.json": "12345", "d/": ""})
    os.utime(root / ".a.json", (1, 86_400.5))
    result = server.ok("stat", paths=[".a.json", "d", "missing"])
    assert json.loads(result.text) == result.raw["structuredContent"]
    facts = result.value
    assert facts.pop("created").endswith("Z")
    assert facts.pop("permissions").startswith("rw-")
    assert facts == {
        "name": ".a.json",
        "path": str(root / ".a.json"),
        "type": "file",
        "size": 5,
        "tokenEstimate": 2,
        "modified": "1970-01-02T00:00:00.500Z",
        "accessed": "1970-01-01T00:00:01.000Z",
        "isHidden": True,
        "mimeType": "application/json",
    }
    assert (result.data["fileCount"], result.data["dirCount"], result.data["summary"]["failed"]) == (1, 1, 1)


@posix_only
def test_links_and_special_files_are_shown_and_not_followed(server, root, tmp_path):
    make(root, {"d/a": ""})
    (root / "link").symlink_to("d")
    (root / "out").symlink_to(tmp_path)
    os.mkfifo(root / "pipe")
    assert server.ok("list", maxDepth=2).lines[3:] == [
        "├── link  (link)",
        "├── out  (link)",
        "└── pipe  (special)",
    ]
    assert server.ok("stat", path="link").value["symlinkTarget"] == "d"
    assert server.ok("stat", path="pipe").value["type"] == "other"
    assert str(tmp_path) not in server.fails("ACCESS_DENIED", "stat", path="out").text


def test_a_diff_of_files(server, root):
    make(root, {"a": "1\n2\n3\n", "b": "1\nx\ny\n3\n"})
    result = server.ok("diff", a="a", b="b", context=0)
    assert result.text == "--- a\n+++ b\n@@ -2 +2,2 @@\n-2\n+x\n+y\n"
    assert result.data == {"a": str(root / "a"), "b": str(root / "b"), "linesAdded": 2, "linesRemoved": 1}
    assert server.ok("diff", a="a", b="a").text == "--- a\n+++ a\n"


def test_a_diff_of_folders_names_every_kind_of_difference(server, root):
    make(root / "a", {"same": "1", "bin": b"\0a", "enc": "é", "gone": "", "empty/": "", ".hidden": ""})
    make(root / "b", {"same": "1", "bin": b"\0b", "enc": "é".encode("cp1252"), "new/x": ""})
    text = server.ok("diff", a="a", b="b").text
    for phrase in (
        "Files a/bin and b/bin differ",
        "utf-8 in a, cp1252 in b",
        "Only in a: a/empty/",
        "Only in a: a/gone",
        "Only in b: b/new/x",
        "1 hidden (includeHidden)",
    ):
        assert phrase in text
    assert "same" not in text
    assert server.ok("diff", a="b", b="b").text == "No differences."
    server.fails("NOT_FILE", "diff", a="a", b="b/same")


def test_the_size_cap_binds_a_diff_but_not_a_read(server, root):
    make(root, {"big": b"line\n" * 2_200_000, "small": ""})
    server.fails("TOO_LARGE", "diff", a="big", b="small")
    assert server.ok("read", path="big").next_call
