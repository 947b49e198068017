import json

import pytest

from tests.support.files import make

BASELINE_ARGUMENTS = {
    "list_roots": "",
    "list": "path maxDepth maxEntries includeHidden includeIgnored cursor",
    "read": "path paths head tail startLine endLine includeHash",
    "stat": "path paths",
    "diff": "a b context",
}
KEYWORDS = {"type", "properties", "required", "items", "enum", "description"}


def check_portable(schema):
    assert set(schema) <= KEYWORDS
    assert schema["type"] in ("object", "array", "string", "integer", "number", "boolean")
    if "enum" in schema:
        assert {type(choice) for choice in schema["enum"]} == {str}
    if schema["type"] == "array":
        check_portable(schema["items"])
    if schema["type"] == "object":
        assert set(schema["required"]) <= set(schema["properties"])
        for inner in schema["properties"].values():
            check_portable(inner)


def test_schemas_are_portable_and_small(server):
    listing = server.request("tools/list")
    assert len(json.dumps(listing, separators=(",", ":")).encode()) < 12_000
    tools = {tool["name"]: tool for tool in listing["tools"]}
    assert len(tools) == 15
    for tool in tools.values():
        check_portable(tool["inputSchema"])
        assert tool["title"]
        assert tool["description"]
        assert tool["annotations"]["openWorldHint"] is False
    for name, arguments in BASELINE_ARGUMENTS.items():
        assert set(arguments.split()) <= set(tools[name]["inputSchema"]["properties"])
        assert tools[name]["annotations"]["readOnlyHint"]


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "a", "tail": "1"},
        {"path": "a", "start_line": 2.0, "line_numbers": "false"},
        {"path": "a", "tail": 1, "head": 0, "startLine": None, "endLine": "", "paths": [], "symbol": ""},
        {"path": "a", "tail": 1, "pages": 0, "sheet": 0, "cursor": 0, "paths": [""], "head": "null"},
        {"paths": '["a"]', "tail": 1, "path": None},
        {"paths": "a", "tail": 1},
        {"path": "a", "paths": ["a"], "tail": 1},
    ],
)
def test_what_models_really_send_is_accepted(server, root, arguments):
    make(root, {"a": "one\ntwo\n"})
    assert server.ok("read", **arguments).text == "two"


@pytest.mark.parametrize("name", ["null", "[1]", "true", "0", "[id].tsx"])
def test_text_is_never_parsed(server, root, name):
    make(root, {name: "found"})
    assert server.ok("read", path=name).text == "found"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ({"path": "a", "startLin": 1}, "Did you mean 'startLine'"),
        ({"file_path": "a"}, "Did you mean 'path'"),
        ({"path": "a", "startLine": 1, "start_line": 2}, "twice"),
        ({"path": "a", "head": "many"}, "head"),
        ({"paths": ["a"] * 1001}, "1000"),
        ({}, "path or paths"),
    ],
)
def test_a_bad_argument_is_named(server, arguments, phrase):
    assert phrase in server.fails("INVALID_INPUT", "read", **arguments).text
