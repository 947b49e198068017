"""Order, progress, cancellation, bad input and the ways in which the server stops."""

import json
import re
import signal
import subprocess
import threading

import pytest

from tests.protocol.support import both_eras, eventually, held, replacing, uri_of
from tests.support.client import COMMAND, LEGACY, MODERN, PATIENCE, Result, RpcError, environment
from tests.support.files import contents, make, posix_only


def done(future):
    result = Result(future.result(PATIENCE))
    assert not result.is_error, result.text
    return result


@both_eras
def test_calls_sent_without_waiting_take_effect_in_order(asking, folder):
    make(folder, {"count": "<0>"})
    steps = [
        (
            asking.begin_call("edit", **replacing(folder / "count", f"<{n}>", f"<{n + 1}>")),
            asking.begin_call("read", path=folder / "count"),
        )
        for n in range(150)  # more calls than are let in at once
    ]
    assert [done(edit) and done(read).text for edit, read in steps] == [f"<{n + 1}>" for n in range(150)]


@posix_only
def test_order_holds_across_names_for_one_file(server, root):
    make(root, {"real/a": "old"})
    (root / "link").symlink_to("real")
    with held(root / "real"):
        edit = server.begin_call("edit", **replacing("link/a", "old", "new"))
        search = server.begin_call("search_text", searchPattern="new")
        read = server.begin_call("read", path=root / "real/a")
        server.request("ping")
    assert [done(edit) and done(search).data["totalMatches"], done(read).text] == [1, "new"]


@both_eras
def test_a_waiting_call_holds_up_no_other_and_can_be_cancelled(asking, folder):
    make(folder, {"busy/a": "old", "free/a": "free"})
    with held(folder / "busy"):
        running, queued = (
            asking.begin_call("edit", **replacing(folder / "busy/a", "old", "new")) for _ in range(2)
        )
        assert asking.ok("read", path=folder / "free/a").text == "free"
        for call in (queued, running):
            asking.notify("notifications/cancelled", {"requestId": call.id})
        assert asking.ok("read", path=folder / "busy/a").text == "old"
    assert asking.ok("read", path=folder / "busy/a").text == "old"
    assert not running.done()
    assert "Traceback" not in asking.log


@both_eras
def test_progress_rises_and_comes_before_the_result(asking, folder):
    make(folder, {f"{n}/a": "needle" for n in range(20)})
    call = {"name": "search_text", "arguments": {"searchPattern": "needle", "path": str(folder)}}
    for token in range(20):
        future = asking.begin("tools/call", call | {"_meta": {"progressToken": token}})
        future.add_done_callback(lambda _: asking.notifications.put(None))
        reports = [note["params"] for note in iter(lambda: asking.notifications.get(timeout=PATIENCE), None)]
        counts = [report["progress"] for report in reports]
        assert {report["progressToken"] for report in reports} == {token}
        assert counts == sorted(set(counts))


@pytest.mark.parametrize(
    ("line", "code", "request_id"),
    [
        (b"not json", -32700, None),
        (b'{"jsonrpc":"2.0","id":"cut","method":"ping","params":{', -32700, "cut"),
        (b'{"jsonrpc":"2.0","id":"bytes","method":"\xff"}', -32700, "bytes"),
        (b'{"jsonrpc":"2.0","id":"half","method":"ping","params":{"a":"\\ud800"}}', -32700, "half"),
        (
            b'{"jsonrpc":"2.0","method":"ping","params":{"a":' + b"[" * 10**5 + b'},"id":"deep"}',
            -32700,
            "deep",
        ),
        (b'{"jsonrpc":"2.0","id":"nan","method":"ping","params":{"a":NaN}}', -32700, "nan"),
        (b"[]", -32600, None),
        (b"7", -32600, None),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, None),
        (b'{"jsonrpc":"1.0","id":"old","method":"ping"}', -32600, "old"),
        (b'{"jsonrpc":"2.0","id":"list","method":"ping","params":[]}', -32600, "list"),
        (b'{"jsonrpc":"2.0","id":"what","method":"no/such"}', -32601, "what"),
        (b'{"jsonrpc":"2.0","id":"bare","method":"tools/call"}', -32602, "bare"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_line_gets_an_error_and_the_server_goes_on(server, line, code, request_id):
    server.write(b"\r\n" + line + b"\n")
    reply = server.strays.get(timeout=PATIENCE)
    assert (reply["error"]["code"], reply["id"]) == (code, request_id)
    assert server.request("ping") == {}


@both_eras
def test_a_request_of_50_mb_is_refused_and_the_server_goes_on(asking, folder):
    with pytest.raises(RpcError, match="32 MiB"):
        asking.call("create", files=[{"path": folder / "big", "content": "x" * 50_000_000}])
    asking.ok("create", files=[{"path": folder / "small", "content": "x"}])
    assert contents(folder) == {"small": b"x"}


def test_nesting_that_parses_is_an_ordinary_error(server):
    server.fails("INVALID_INPUT", "read", path=json.loads("[" * 150 + "]" * 150))
    with pytest.raises(RpcError, match="-32602"):
        server.call("no_such_tool")


def test_bytes_that_are_no_text_reach_the_client_as_valid_json(server, root):
    make(root, {"a": b"caf\xe9 \x81 needle\n"})
    assert "needle" in server.ok("read", path="a").text
    assert server.ok("search_text", searchPattern="needle").data["totalMatches"] == 1


def test_an_older_client_gets_no_block_that_it_would_not_know(start, folder):
    make(folder, {"a": "text"})
    server = start(folder, era="2025-03-26")
    assert server.greeting["protocolVersion"] == "2025-03-26"
    assert [block["type"] for block in server.ok("read", path="a").blocks] == ["text"]


@both_eras
def test_when_input_ends_running_calls_finish_and_are_answered(start, folder, era):
    make(folder, {"old": "old"})
    never = threading.Event()
    server = start(folder, era=era, answer=lambda _: never.wait(PATIENCE))
    question = server.begin_call("create", files=[{"path": "old", "content": "new"}])
    if era == MODERN:
        stream = server.begin(
            "subscriptions/listen", {"notifications": {"resourceSubscriptions": [uri_of(folder)]}}
        )
    else:
        stream = server.begin("resources/subscribe", {"uri": uri_of(folder)})
    write = server.begin_call("create", files=[{"path": "new", "content": "x" * 1_000_000}])
    assert server.close() == 0
    done(write)
    assert (
        question.result()["resultType"] == "input_required" if era == MODERN else question.result()["isError"]
    )
    assert isinstance(stream.result(), dict)
    assert contents(folder) == {"old": b"old", "new": b"x" * 1_000_000}


def test_input_may_be_a_file_without_a_last_line_end_and_output_is_only_protocol(home, folder):
    hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    requests = [("initialize", hello), ("tools/call", {"name": "list", "arguments": {}})]
    lines = [
        json.dumps({"jsonrpc": "2.0", "id": n, "method": m, "params": p}) for n, (m, p) in enumerate(requests)
    ]
    (home / "input").write_text("\n".join(lines))
    with (home / "input").open() as requests:
        command = [*COMMAND, folder, "--log-level", "debug"]
        ended = subprocess.run(
            command, stdin=requests, capture_output=True, env=environment(home), check=True
        )
    assert [(r["id"], "result" in r) for r in map(json.loads, ended.stdout.splitlines())] == [
        (0, True),
        (1, True),
    ]


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_server_cleanly(start, folder, home, number):
    make(folder, {"a": "old"})
    server = start(folder)
    server.request("resources/subscribe", {"uri": uri_of(folder)})
    server.ok("edit", **replacing("a", "old", "older"))
    with held(folder):
        server.begin_call("edit", **replacing("a", "older", "new"))
        server.request("ping")
        server.process.send_signal(number)
        eventually(lambda: server.process.poll() is not None)
    assert (server.process.returncode, server.log) == (0, "")
    assert contents(folder) == {"a": b"older"}
    assert contents(home) == {}


def test_stdio_starts_without_the_libraries_that_it_has_no_use_for(start, folder):
    imported = start(folder, variables={"PYTHONPROFILEIMPORTTIME": 1}).log
    assert "mcp.server.lowlevel" in imported
    unwanted = r"uvicorn\.\w+\.|httptools|watchfiles|server\.http\b|mcp\.client|mcpserver"
    assert not re.findall(unwanted, imported)
