"""Resources, the prompt and completion."""

import base64
import json
import os
import re

import pytest

from filesystem_mcp.tools.kit.paging import pack
from tests.protocol.support import both_eras, uri_of
from tests.support.client import PATIENCE, RpcError
from tests.support.files import contents, linux_only, make, posix_only


def read(server, uri):
    (content,) = server.request("resources/read", {"uri": uri})["contents"]
    assert content["uri"] == uri
    return content


def refusal(server, uri):
    with pytest.raises(RpcError) as raised:
        read(server, uri)
    assert (raised.value.code, raised.value.data) == (-32602, {"uri": uri})
    return raised.value.message


def help_on(server, **params):
    (message,) = server.request("prompts/get", {"name": "get-help", **params})["messages"]
    return message["content"]["text"]


def completed(server, typed, name="path"):
    reference = {"type": "ref/resource", "uri": "filesystem-mcp://file/{+path}"}
    if name == "topic":
        reference = {"type": "ref/prompt", "name": "get-help"}
    params = {"ref": reference, "argument": {"name": name, "value": typed}}
    return server.request("completion/complete", params)["completion"]


@both_eras
def test_the_guide_is_listed_and_covers_every_tool(asking):
    assert asking.request("resources/list")["resources"][0]["uri"] == "internal://instructions"
    templates = asking.request("resources/templates/list")["resourceTemplates"]
    assert [t["uriTemplate"] for t in templates] == [
        "filesystem-mcp://file/{+path}",
        "filesystem-mcp://result/{id}",
    ]
    guide = read(asking, "internal://instructions")["text"]
    for tool in asking.request("tools/list")["tools"]:
        assert f"`{tool['name']}(" in guide
        assert tool["description"] in guide
    assert help_on(asking) == guide


def test_the_advice_names_only_tools_and_arguments_that_exist(server):
    offered = json.dumps(server.request("tools/list"))
    advice = help_on(server, arguments={"topic": "guidelines"}) + server.greeting["instructions"]
    names = re.findall(r"\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)\b", advice)
    assert len(names) > 5
    assert [name for name in names if f'"{name}"' not in offered] == []


def test_the_guide_follows_the_settings(start, folder):
    server = start(folder, "--read-only", "--max-output", "1234")
    guide = help_on(server)
    assert "1,234" in guide
    assert "server is read-only" in guide
    assert "replace_text" not in guide
    assert "writing" not in server.greeting["instructions"]


def test_the_prompt_takes_a_topic(server):
    assert server.request("prompts/list")["prompts"][0]["name"] == "get-help"
    assert completed(server, "", "topic")["total"] == 4
    assert completed(server, "Err", "topic")["values"] == ["error_recovery"]
    assert help_on(server, arguments={"topic": "error_recovery"}).count("## ") == 1
    unknown = help_on(server, arguments={"topic": "cooking"})
    assert unknown.startswith("There is no topic 'cooking'")
    assert unknown.endswith(help_on(server))
    with pytest.raises(RpcError, match="-32602"):
        help_on(server, name="other")


@both_eras
@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a b #1 100%41 é.md", "é\r\n".encode(), "é\r\n"),
        ("wide.csv", "é".encode("utf-16"), "é"),
        ("old.txt", b"caf\xe9", "café"),
        ("empty", b"", ""),
        ("odd.txt", b"\xe9\x81", None),
        ("data.bin", b"\0\1", None),
        ("plain.pdf", b"%PDF-1.4\n", None),
    ],
)
def test_a_file_comes_as_text_or_else_as_its_bytes(asking, folder, name, data, text):
    make(folder, {name: data})
    content = read(asking, uri_of(folder / name))
    assert content.get("text") == text
    assert content.get("blob") == (base64.b64encode(data).decode() if text is None else None)


@linux_only
@pytest.mark.parametrize("name", [b"caf\xe9", b"line\nend", b"back\\x41slash\\x0A", b"%41"])
def test_links_and_completions_lead_back_to_odd_names(server, root, name):
    make(root, {os.fsdecode(name): "found"})
    (value,) = completed(server, f"{root}/")["values"]
    link = server.ok("read", path=server.ok("find_files", pattern="*").lines[0]).blocks[1]
    for uri in (link["uri"], "filesystem-mcp://file/" + value):
        assert read(server, uri)["text"] == "found"


def test_what_cannot_be_read_is_an_error_that_names_the_uri(server, root, outside):
    make(root, {".env": "secret", "big": b"x" * (10 * 2**20 + 1), "sub/": ""})
    for uri, code in {
        uri_of(root / "missing"): "NOT_FOUND",
        uri_of(root / ".env"): "ACCESS_DENIED",
        uri_of(outside / "note.txt"): "ACCESS_DENIED",
        uri_of(root) + "/%2E%2E/home": "ACCESS_DENIED",
        uri_of(root / "big"): "TOO_LARGE",
        uri_of(root / "sub"): "NOT_FILE",
        uri_of(root) + "/%00": "INVALID_INPUT",
        "filesystem-mcp://file/": "INVALID_INPUT",
        "other://thing": "NOT_FOUND",
    }.items():
        assert code in refusal(server, uri)


@pytest.mark.parametrize(
    ("tool", "arguments", "key"),
    [
        ("list", {"maxEntries": 2}, "entries"),
        ("find_files", {"pattern": "*", "maxResults": 2}, "results"),
        ("search_text", {"searchPattern": "needle"}, "matches"),
    ],
)
def test_a_first_page_links_to_the_whole_result_on_any_server(server, root, tool, arguments, key):
    make(root, {f"{n:0200}": "needle" for n in range(300)})
    uri = server.ok(tool, **arguments).data["resourceUri"]
    assert uri in [resource["uri"] for resource in server.request("resources/list")["resources"]]
    whole = json.loads(read(server, uri)["text"])
    assert len(whole[key]) == 300
    assert "nextCursor" not in whole


def test_a_client_that_has_listed_resources_hears_of_new_ones(start, folder):
    make(folder, {"a": "", "b": ""})
    server = start(folder)
    server.request("resources/list")
    server.ok("list", maxEntries=1)
    assert server.notifications.get(timeout=PATIENCE)["method"] == "notifications/resources/list_changed"


def test_a_made_up_result_id_can_do_nothing_that_a_reading_call_could_not(server, root, outside):
    made_up = [("create", {"files": [{"path": "a", "content": ""}]}), ("list", []), ([], {}), 7, None]
    for name in ("", "é", "!!", *map(pack, made_up)):
        assert "NOT_FOUND" in refusal(server, "filesystem-mcp://result/" + name)
    unpaired = "NOT_FOUND" if os.name == "nt" else "INVALID_INPUT"  # Windows allows half a pair in a name
    for arguments, code in (({"path": str(outside)}, "ACCESS_DENIED"), ({"path": "\ud800"}, unpaired)):
        assert code in refusal(server, "filesystem-mcp://result/" + pack(("list", arguments)))
    assert contents(root) == {}


def test_paths_complete_with_folders_first_and_without_denied_names(server, root, outside):
    make(
        root, {"Src/a": "", "sack": "", "secret.pem": "", "other": ""} | {f"many/{n}": "" for n in range(150)}
    )
    top = root.as_posix()
    assert completed(server, "")["values"] == completed(server, top[:-2])["values"] == [f"{top}/"]
    for typed in (f"{top}/s", "S", "root/s"):
        assert completed(server, typed)["values"] == [f"{top}/Src/", f"{top}/sack"]
    many = completed(server, "many/")
    assert (len(many["values"]), many["total"], many["hasMore"]) == (100, 150, True)
    for typed in (f"{outside.as_posix()}/", "../", "missing/", "\0/"):
        assert completed(server, typed)["values"] == []


@posix_only
def test_no_link_leads_a_resource_or_a_completion_outside(server, root, outside):
    (root / "link").symlink_to(outside)
    assert "ACCESS_DENIED" in refusal(server, uri_of(root / "link/note.txt"))
    assert completed(server, "link/")["values"] == []
