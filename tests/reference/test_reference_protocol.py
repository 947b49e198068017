import json
import os
import re

import jsonschema
import pytest

from tests.support.client import MODERN, PATIENCE
from tests.support.files import make, posix_only

READS = {"readOnlyHint": True, "openWorldHint": False}


def writes(destructive, idempotent):
    return READS | {"readOnlyHint": False, "destructiveHint": destructive, "idempotentHint": idempotent}


CONTRACT = {
    "read_file": (READS, "path tail? head?"),
    "read_text_file": (READS, "path tail? head?"),
    "read_media_file": (READS, "path"),
    "read_multiple_files": (READS, "paths"),
    "write_file": (writes(True, True), "path content"),
    "edit_file": (writes(True, False), "path edits dryRun?"),
    "create_directory": (writes(False, True), "path"),
    "list_directory": (READS, "path"),
    "list_directory_with_sizes": (READS, "path sortBy?"),
    "directory_tree": (READS, "path excludePatterns?"),
    "move_file": (writes(True, False), "source destination"),
    "search_files": (READS, "path pattern excludePatterns?"),
    "get_file_info": (READS, "path"),
    "list_allowed_directories": (READS, ""),
}


def allowed(server):
    heading, *folders = server.ok("list_allowed_directories").text.splitlines()
    assert heading == "Allowed directories:"
    return folders


def test_the_tools_have_that_servers_names_hints_and_arguments(server):
    def signature(schema):
        return " ".join(name + "?" * (name not in schema["required"]) for name in schema["properties"])

    tools = server.request("tools/list")["tools"]
    declared = [(tool["name"], (tool["annotations"], signature(tool["inputSchema"]))) for tool in tools]
    assert declared == list(CONTRACT.items())
    assert len(json.dumps(tools)) < 12_000
    assert not re.search(r'"(\$\w+|oneOf|anyOf|allOf|null|exclusive\w+)"', json.dumps(tools))


def test_results_fit_their_output_schemas(server, root):
    make(root, {"old.txt": b"Jos\xe9"})
    schemas = {tool["name"]: tool["outputSchema"] for tool in server.request("tools/list")["tools"]}
    for tool in ("read_text_file", "read_media_file", "get_file_info"):
        jsonschema.validate(server.ok(tool, path="old.txt").raw["structuredContent"], schemas[tool])


@pytest.mark.parametrize(
    ("start", "tool", "arguments"),
    [
        ("MCP error -32602:", "delete_file", {"path": "a"}),
        ("MCP error -32602:", "read_text_file", {}),
        ("MCP error -32602:", "read_text_file", {"path": "a", "startLine": 1}),
        ("MCP error -32602:", "read_multiple_files", {"paths": []}),
        ("ENOENT:", "read_text_file", {"path": "gone"}),
        ("ENOENT:", "directory_tree", {"path": "gone"}),
        ("EISDIR:", "read_text_file", {"path": "."}),
        ("ENOTDIR:", "list_directory", {"path": "a"}),
        ("Access denied", "read_text_file", {"path": "../a"}),
        ("Access denied", "read_text_file", {"path": ".env"}),
        ("Access denied", "read_text_file", {"path": "a\0"}),
        pytest.param("Access denied", "write_file", {"path": "C:\\a", "content": ""}, marks=posix_only),
    ],
)
def test_a_failure_is_one_text_block_that_starts_with_its_marker(server, root, start, tool, arguments):
    make(root, {"a": "a", ".env": "KEY=1"})
    result = server.fails(start, tool, **arguments)
    assert result.text.startswith(start)
    assert (len(result.blocks), result.data) == (1, {})


def test_read_only_leaves_out_the_writers(root, start_reference):
    server = start_reference("--read-only", root, era=MODERN)
    names = [tool["name"] for tool in server.request("tools/list")["tools"]]
    assert names == [name for name, (hints, _) in CONTRACT.items() if hints == READS]
    server.fails("MCP error -32602:", "write_file", path="a", content="")
    assert (server.ok("list_directory", path=".").text, os.listdir(root)) == ("", [])


def test_a_relative_path_means_the_first_usable_folder(root, start_reference):
    make(root, {"one/": "", "two/a": "second", "file": ""})
    server = start_reference(root / "gone", root / "file", root / "one", root / "two")
    assert allowed(server) == [str(root / "one"), str(root / "two")]
    for path in ("a", "two/a"):
        assert str(root / "one" / path) in server.fails("ENOENT:", "read_text_file", path=path).text
    assert server.ok("read_text_file", path="../two/a").text == "second"
    server.ok("write_file", path="a", content="first")
    assert (root / "one" / "a").read_text() == "first"
    assert str(root / "two") in server.fails("Access denied", "read_text_file", path="../file").text


@posix_only
def test_a_linked_folder_is_allowed_under_both_names(root, start_reference):
    make(root, {"real/a": "text"})
    (root / "link").symlink_to("real")
    server = start_reference(root / "link")
    assert allowed(server) == [str(root / "link"), str(root / "real")]
    assert {server.ok("read_text_file", path=f"{folder}/a").text for folder in allowed(server)} == {"text"}


def test_roots_replace_the_folders_and_can_be_withdrawn(root, start_reference):
    make(root, {"given/a": "", "one/a": "one", "two/a": "two"})
    server = start_reference(root / "given", roots=[(root / "gone").as_uri(), (root / "one").as_uri()])
    assert server.ok("read_text_file", path="a").text == "one"
    assert allowed(server) == [str(root / "one")]
    for names, expected in ((["two"], ["two"]), (["gone"], []), (["one"], ["one"]), ([], [])):
        server.roots = [(root / name).as_uri() for name in names]
        server.notify("notifications/roots/list_changed")
        assert allowed(server) == [str(root / name) for name in expected]
        for name in {"given", "one", "two"}.difference(expected):
            server.fails("Access denied", "read_text_file", path=root / name / "a")


def test_a_client_with_no_project_open_keeps_the_folders(root, start_reference):
    assert allowed(start_reference(root, roots=[])) == [str(root)]


def test_the_first_call_waits_for_the_roots(root, start_reference):
    assert allowed(start_reference(roots=[root.as_uri()])) == [str(root)]


def test_with_no_folders_and_no_roots_it_says_why_and_exits(start_reference):
    server = start_reference()
    assert server.process.wait(PATIENCE) == 1
    assert "Roots" in server.log
