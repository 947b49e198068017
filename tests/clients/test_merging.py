import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filesystem_mcp.clients import jsonc
from filesystem_mcp.clients.merging import merge
from filesystem_mcp.clients.table import CLIENTS

DESKTOP, CODEX = CLIENTS["claude-desktop"], CLIENTS["codex"]
COMMAND = ["run", "/é"]
LAUNCH = {"command": "run", "args": ["/é"]}


def only_adds(before, after):
    remaining = iter(after)
    return all(character in remaining for character in before)


def test_a_new_entry_follows_the_files_layout():
    before = '{\n\t"mcpServers": {\n\t\t"a": {} // mine\n\t}\n}\n'
    assert merge(DESKTOP, before, ["run"]) == (
        '{\n\t"mcpServers": {\n\t\t"a": {}, // mine\n'
        '\t\t"filesystem": {\n\t\t\t"command": "run",\n\t\t\t"args": []\n\t\t}\n\t}\n}\n'
    )


@pytest.mark.parametrize(
    "before",
    [
        "",
        "// only a comment",
        "{}",
        "{ // nothing yet\n}",
        '{"mcpServers": {/* none, } */}}',
        '{"mcpServers": {"a": {"args": ["x",],}, /* last */ },}',
        '{"url": "http://a/*b*/", "quote": "\\"//,}", "size": 1.50e3} // "mcpServers": {}',
        '{"projects": {"/p": {"mcpServers": {"filesystem": {"command": "theirs"}}}}}',
        '{"mcpServers": {"first": {}}, "mcp\\u0053ervers": {"last": {}}}',
    ],
)
def test_json_is_only_added_to(before):
    after = merge(DESKTOP, before, COMMAND)
    assert only_adds(before, after)
    assert jsonc.parse(after)["mcpServers"]["filesystem"] == LAUNCH
    assert merge(DESKTOP, after, COMMAND) == after


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(
    st.dictionaries(
        text := st.text('/*",:{}[]\\ \né'),
        st.recursive(
            text | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(text, inner), max_leaves=4
        ),
        max_size=4,
    ),
    st.sampled_from([None, 2, "\t"]),
)
def test_any_other_servers_survive(servers, indent):
    after = merge(DESKTOP, json.dumps({"mcpServers": servers}, indent=indent), COMMAND)
    assert json.loads(after) == {"mcpServers": {**servers, "filesystem": LAUNCH}}


@pytest.mark.parametrize(
    "before",
    [
        '# mine\nmodel = "x"',
        '[mcp_servers.a] # mine\ncommand = "a"\n\n[tui]\nb = 1\n\n[mcp_servers.c]\ncommand = "c"\n',
        '[mcp_servers]\na = { command = "a" }\n',
        'mcp_servers = { a = { command = "a" } }\n',
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
    ],
)
def test_toml_is_only_added_to(before):
    after = merge(CODEX, before, COMMAND)
    expected = tomllib.loads(before)
    expected.setdefault("mcp_servers", {})["filesystem"] = {**LAUNCH, "startup_timeout_sec": 60}
    assert tomllib.loads(after) == expected
    assert only_adds(before, after)
    assert merge(CODEX, after, COMMAND) == after


def test_switching_servers_keeps_the_entrys_other_settings():
    before = (
        '{"mcpServers": {"filesystem": {"command": "npx", /* why */ "tools": ["read"], "args": ["old"]}}}'
    )
    after = merge(CLIENTS["copilot-cli"], before, COMMAND)
    assert jsonc.parse(after)["mcpServers"]["filesystem"] == {**LAUNCH, "type": "local", "tools": ["read"]}
    assert "/* why */" in after


def test_switching_servers_keeps_a_toml_entrys_other_settings():
    before = '[mcp_servers.filesystem]\ncommand = "npx" # why\n\n[mcp_servers.filesystem.env]\nA = "1"\n'
    after = merge(CODEX, before, COMMAND)
    entry = tomllib.loads(after)["mcp_servers"]["filesystem"]
    assert entry == {**LAUNCH, "env": {"A": "1"}, "startup_timeout_sec": 60}
    assert "# why" in after


def test_a_remote_entry_is_replaced_whole():
    before = '{"mcpServers": {"filesystem": {"type": "http", "url": "http://localhost/mcp"}}}'
    assert json.loads(merge(DESKTOP, before, COMMAND))["mcpServers"]["filesystem"] == LAUNCH


@pytest.mark.parametrize(("client", "lines"), [(DESKTOP, "{\r\n}\r\n"), (CODEX, "a = 1\r\n")])
def test_a_file_from_notepad_keeps_its_bom_and_line_ends(client, lines):
    after = merge(client, "\ufeff" + lines, COMMAND)
    assert after.startswith("\ufeff")
    assert after.count("\r\n") == after.count("\n") > 3
