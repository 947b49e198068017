import json
import os

import pytest

from tests.support.files import UNPRIVILEGED, linux_only, make, needs_modes, posix_only

TREE = dict.fromkeys(
    ("a.py", "B.txt", ".hidden", "src/b.py", "src/deep/c.py", "src-2/", "node_modules/d.py"), ""
)


def found(server, root, pattern, **more):
    text = server.ok("search_files", path=root, pattern=pattern, **more).data["content"]
    return text.replace(f"{root}{os.sep}", "").replace(os.sep, "/").split("\n")


def paths_in(nodes, prefix=""):
    for node in nodes:
        yield prefix + node["name"]
        yield from paths_in(node.get("children", ()), f"{prefix}{node['name']}/")


def test_a_listing_is_in_byte_order_and_hides_only_denied_names(server, root):
    make(root, TREE | {".env": "", ".gitignore": "*"})
    assert server.ok("list_directory", path="").text.split("\n") == [
        *("[FILE] .gitignore", "[FILE] .hidden", "[FILE] B.txt", "[FILE] a.py"),
        *("[DIR] node_modules", "[DIR] src", "[DIR] src-2"),
    ]
    assert server.ok("list_directory", path="src-2").blocks == [{"type": "text", "text": ""}]
    assert found(server, root, ".*") == found(server, root, "**/.*") == [".gitignore", ".hidden"]
    assert ".env" not in server.ok("directory_tree", path=".").text


def test_sizes_and_their_orders(server, root):
    make(root, {"B": "x" * 1152, "é": "x", "f": "x" * 2**21, "_a": "", "d/inner": "xx"})
    assert server.ok("list_directory_with_sizes", path=".").text.split("\n") == [
        "[FILE] _a                                    0 B",
        "[FILE] B                                 1.13 KB",
        "[DIR] d                              ",
        "[FILE] é                                     1 B",
        "[FILE] f                                 2.00 MB",
        *("", "Total: 4 files, 1 directories", "Combined size: 2.00 MB"),
    ]
    rows = server.ok("list_directory_with_sizes", path=".", sortBy="size").text.split("\n")
    assert [row.split()[1] for row in rows if row.startswith("[FILE]")] == ["f", "B", "é", "_a"]


def test_a_tree_is_indented_json(server, root):
    assert server.ok("directory_tree", path=".").text == "[]"
    make(root, {"a/b/é": "", "a/c/": "", "d": ""})
    b = {"name": "b", "type": "directory", "children": [{"name": "é", "type": "file"}]}
    a = {
        "name": "a",
        "type": "directory",
        "children": [b, {"name": "c", "type": "directory", "children": []}],
    }
    expected = json.dumps([a, {"name": "d", "type": "file"}], indent=2, ensure_ascii=False)
    assert server.ok("directory_tree", path=".").text == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.py", ["a.py"]),
        ("**/*.py", ["a.py", "node_modules/d.py", "src/b.py", "src/deep/c.py"]),
        ("{src,src-2}{,/*}", ["src", "src/b.py", "src/deep", "src-2"]),
        ("**/deep", ["src/deep"]),
        ("**/{c,d}*", ["node_modules/d.py", "src/deep", "src/deep/c.py"]),
        ("./src/", ["src/b.py", "src/deep", "src/deep/c.py"]),
        ("deep", ["No matches found"]),
        ("", ["No matches found"]),
        ("[!a-z.]*", ["B.txt"]),
        ("!**/*[ye]*", ["B.txt", "src", "src-2"]),
        ("!(*.*|src*)", ["node_modules"]),
    ],
)
def test_a_pattern_is_anchored_and_results_are_depth_first(server, root, pattern, expected):
    make(root, TREE)
    assert found(server, root, pattern) == expected


@pytest.mark.parametrize("pattern", ["*.jpg", "**/*.jpg"])
def test_a_name_missed_by_its_case_alone_is_noted(server, root, pattern):
    make(root, {"A.JPG": "", "b.jpg": ""})
    data = server.ok("search_files", path=".", pattern=pattern).data
    assert (data["content"], data["notes"].split("\n")[1:]) == (str(root / "b.jpg"), [str(root / "A.JPG")])


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("deep", {"src/deep", "src/deep/c.py"}),
        ("*.py", {"a.py"}),
        ("src/**", {"src/b.py", "src/deep", "src/deep/c.py"}),
        ("!{src*,src/**,*.*}", {"node_modules", "node_modules/d.py"}),
    ],
)
def test_both_tools_read_exclusions_alike(server, root, pattern, left_out):
    make(root, TREE)
    tree = json.loads(server.ok("directory_tree", path=".", excludePatterns=[pattern]).text)
    assert found(server, root, "**", excludePatterns=[pattern]) == list(paths_in(tree))
    assert set(found(server, root, "**")) - set(paths_in(tree)) == left_out


@posix_only
def test_links_are_shown_as_links_and_not_followed(server, root, home):
    make(root, {"folder/a": ""})
    (root / "in").symlink_to("folder")
    (root / "out").symlink_to(home)
    assert server.ok("list_directory", path=".").text == "[DIR] folder\n[LINK] in\n[LINK] out"
    assert f"[LINK] {'out':31}\n" in server.ok("list_directory_with_sizes", path=".").text
    assert json.loads(server.ok("directory_tree", path=".").text)[1] == {"name": "in", "type": "symlink"}
    assert found(server, root, "**") == ["folder", "folder/a", "in"]
    assert "link" in server.fails("Access denied", "list_directory", path="out").text


@linux_only
@pytest.mark.parametrize("name", ["two\nlines", os.fsdecode(b"caf\xc3\xa9"), "caf\udce9"], ids=ascii)
def test_any_name_is_one_line_and_readable_as_listed(server, root, name):
    make(root, {name: "text"})
    listed = server.ok("list_directory", path=".").text.removeprefix("[FILE] ")
    in_tree = json.loads(server.ok("directory_tree", path=".").text)[0]["name"]
    assert [listed] == [in_tree] == found(server, root, "*")
    assert server.ok("read_text_file", path=listed).text == "text"


@linux_only
def test_a_file_400_folders_deep_is_found(server, root):
    folder = root
    for _ in range(400):
        (folder := folder / "d").mkdir()
    (folder / "end").touch()
    assert found(server, root, "**/end") == ["d/" * 400 + "end"]
    assert '"name": "end"' in server.ok("directory_tree", path=".").text


@needs_modes
def test_an_unreadable_folder_is_named_beside_the_rest(root, start_reference):
    make(root, {"closed/a": "", "open/a": ""})
    server = start_reference(root, command=UNPRIVILEGED)
    (root / "closed").chmod(0)
    try:
        tree, search = (
            server.ok("directory_tree", path="."),
            server.ok("search_files", path=".", pattern="**/a"),
        )
        server.fails("EACCES:", "search_files", path="closed", pattern="*")
    finally:
        (root / "closed").chmod(0o700)
    assert list(paths_in(json.loads(tree.blocks[0]["text"]))) == ["closed", "open", "open/a"]
    assert search.blocks[0]["text"] == str(root / "open" / "a")
    for result in (tree, search):
        assert result.blocks[1]["text"].startswith("Incomplete: 1 folder could not be read.\nclosed: ")


def test_a_walk_that_runs_out_of_time_is_an_error(root, start_reference):
    make(root, {f"{number}/a": "" for number in range(500)})
    server = start_reference("--timeout", "0.000001", root)
    server.fails("ETIMEDOUT:", "directory_tree", path=".")
    server.fails("ETIMEDOUT:", "search_files", path=".", pattern="**/b")


@linux_only
def test_a_result_over_the_size_limit_is_an_error(root, start_reference):
    make(root, {f"{number:0240}": "" for number in range(4500)})
    server = start_reference("--max-file-size", 2**20, root)
    for tool in ("list_directory", "list_directory_with_sizes", "directory_tree"):
        server.fails("--max-file-size", tool, path=".")
    server.fails("--max-file-size", "search_files", path=".", pattern="*")
    assert len(found(server, root, "*0")) == 450
