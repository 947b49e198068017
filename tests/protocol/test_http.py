"""Requests and responses over HTTP."""

import json
import signal
import socket
from contextlib import closing

import pytest

from tests.protocol.support import Response, both_eras, eventually, held, replacing, uri_of
from tests.support.client import LEGACY, MODERN, PATIENCE, Result
from tests.support.files import contents, make, posix_only


def failure(response):
    return response.status, response.json()["error"]["code"]


def editing(path, old="old", new="new"):
    return {"name": "edit", "arguments": replacing(path, old, new)}


def listening(server, path):
    return server.post("subscriptions/listen", {"notifications": {"resourceSubscriptions": [uri_of(path)]}})


@pytest.mark.parametrize(("era", "form"), [(LEGACY, "text/event-stream"), (MODERN, "application/json")])
def test_any_request_is_served_without_a_session(web, era, form):
    response = web.post(era=era)
    assert (response.status, response.headers["content-type"]) == (200, form)
    assert "mcp-session-id" not in response.headers
    assert response.json()["result"]["tools"]
    notification = web.post(era=era, body='{"jsonrpc":"2.0","method":"notifications/initialized"}')
    assert (notification.status, notification.messages()) == (202, [])


def test_a_2025_client_need_not_state_its_version(web):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    response = web.post("initialize", hello, era=LEGACY, headers={"MCP-Protocol-Version": None})
    assert response.json()["result"]["protocolVersion"] == "2025-06-18"


def test_other_methods_and_paths(web):
    for method in ("GET", "DELETE", "PUT"):
        response = web.fetch(method, "/mcp")
        assert (*failure(response), response.headers["allow"]) == (405, -32000, "POST, OPTIONS")
    for path in ("/", "/mcp/more", "/.well-known/oauth-protected-resource"):
        assert failure(web.fetch("GET", path)) == (404, -32000)
    health = web.fetch("GET", "/healthz").json()
    assert health["status"] == "ok"
    assert health["uptime"] > 0


@both_eras
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"headers": {"Content-Type": "text/plain"}}, (415, -32000)),
        ({"headers": {"Content-Type": None}}, (415, -32000)),
        ({"headers": {"Accept": "application/json"}}, (406, -32000)),
        ({"headers": {"Accept": "text/event-stream"}}, (406, -32000)),
        ({"headers": {"MCP-Protocol-Version": "1999-01-01"}}, (400, None)),
        ({"body": ""}, (400, -32700)),
        ({"body": b"\xff"}, (400, -32700)),
        ({"body": "[" * 100_000}, (400, -32700)),
        ({"body": "[]"}, (400, -32600)),
        ({"body": '{"jsonrpc":"2.0","id":[],"method":"ping"}'}, (400, -32600)),
    ],
)
def test_a_bad_request_gets_a_status_and_a_json_rpc_error(web, era, options, expected):
    status, code = failure(web.post(era=era, **options))
    assert (status, expected[1] and code) == expected


def test_a_2026_request_must_agree_with_its_headers(web):
    call = {"name": "list_roots"}
    for name in ("Mcp-Method", "Mcp-Name", "MCP-Protocol-Version"):
        for value in (None, LEGACY):
            assert failure(web.post("tools/call", call, headers={name: value})) == (400, -32020)
    assert failure(web.post(era="2099-01-01")) == (400, -32022)
    assert failure(web.post(era=LEGACY, headers={"MCP-Protocol-Version": MODERN})) == (400, -32602)
    assert failure(web.post(params={"_meta": {"io.modelcontextprotocol/clientCapabilities": 7}})) == (
        400,
        -32602,
    )
    assert failure(web.post("no/such")) == (404, -32601)
    assert failure(web.post("tools/call", {"name": "no_such"})) == (200, -32602)
    assert web.status(Accept="*/*", Content_Type="Application/JSON; charset=utf-8") == 200


def test_a_request_may_have_32_mib_and_no_more(web):
    ping = b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(32 * 2**20)
    assert web.post(era=LEGACY, body=ping).json()["result"] == {}
    assert failure(web.post(era=LEGACY, body=ping + b" ")) == (413, -32600)
    assert failure(web.post(era=LEGACY, body=iter([ping, b" "]))) == (413, -32600)


def test_endless_headers_are_cut_off(web):
    with socket.create_connection(("127.0.0.1", web.port), PATIENCE) as connection:
        connection.sendall(b"POST /mcp HTTP/1.1\r\nX-Long: ")
        with pytest.raises(ConnectionError):
            connection.sendall(b"x" * 50_000_000)
    assert web.status() == 200


@both_eras
def test_progress_comes_on_the_response_before_the_result(web, folder, era):
    make(folder, {f"{n}/a": "needle" for n in range(20)})
    call = {"name": "search_text", "arguments": {"searchPattern": "needle", "path": str(folder)}}
    for _ in range(10):
        *reports, reply = web.post("tools/call", call | {"_meta": {"progressToken": "t"}}, era=era).messages()
        assert {report["params"]["progressToken"] for report in reports} == {"t"}
        assert Result(reply["result"]).data["totalMatches"] == 20


def test_one_clients_wait_holds_up_no_other(web, folder):
    make(folder, {"busy/a": "old", "free/a": "old"})
    with held(folder / "busy"), closing(socket.create_connection(("127.0.0.1", web.port))) as stalled:
        stalled.sendall(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\n")
        waiting = web.begin("tools/call", editing(folder / "busy/a"))
        web.post(
            body=json.dumps(
                {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
            )
        ).close()
        assert not web.call("edit", replacing(folder / "free/a", "old", "new")).is_error
        assert web.call("read", {"path": str(folder / "busy/a")}).text == "old"
    assert not Result(Response(waiting).json()["result"]).is_error
    assert contents(folder) == {"busy/a": b"new", "free/a": b"new"}


@pytest.mark.parametrize(("era", "outcome"), [(MODERN, "old"), (LEGACY, "new")])
def test_hanging_up_cancels_a_2026_call_but_not_a_2025_one(web, folder, era, outcome):
    make(folder, {"a": "old;"})
    with held(folder):
        with closing(web.begin("tools/call", editing(folder / "a"), era=era)):
            web.call("read", {"path": str(folder / "a")})  # which waits a moment for the edit
        web.call("read", {"path": str(folder / "a")})
    web.call("edit", replacing(folder / "a", ";", "."))
    assert (folder / "a").read_text() == f"{outcome}."
    assert "Traceback" not in web.log


def test_a_subscription_ends_with_its_connection(start_http, folder):
    make(folder, {"a": "", "b": ""})
    server = start_http(folder, FS_MAX_WATCHERS=1)
    with (
        closing(listening(server, folder / "a")) as first,
        closing(listening(server, folder / "a")) as second,
    ):
        assert "FS_MAX_WATCHERS" in listening(server, folder / "b").json()["error"]["message"]
        make(folder, {"a": "changed"})
        for events in (first.events(), second.events()):
            assert next(events)["method"] == "notifications/subscriptions/acknowledged"
            assert next(events)["params"]["uri"] == uri_of(folder / "a")

    def is_accepted():
        with closing(listening(server, folder / "b")) as response:
            return response.headers["content-type"] == "text/event-stream"

    eventually(is_accepted)


@posix_only
def test_a_signal_lets_running_calls_finish_and_ends_streams(start_http, folder):
    make(folder, {"a": "old"})
    server = start_http(folder)
    with held(folder):
        edit = server.begin("tools/call", editing("a"))
        stream = listening(server, folder)
        server.process.send_signal(signal.SIGTERM)
        assert stream.messages()[-1]["result"]["resultType"] == "complete"
    assert not Result(Response(edit).json()["result"]).is_error
    assert server.process.wait(PATIENCE) == 0
    assert len(server.log.splitlines()) == 1
    assert contents(folder) == {"a": b"new"}


@posix_only
def test_a_second_signal_cancels_running_calls(start_http, folder):
    make(folder, {"a": "old"})
    server = start_http(folder)
    with held(folder):
        edit, stream = server.begin("tools/call", editing("a")), listening(server, folder)
        server.process.send_signal(signal.SIGINT)
        stream.messages()
        server.process.send_signal(signal.SIGINT)
        assert failure(Response(edit)) == (503, -32000)
        assert server.process.wait(PATIENCE) == 0
    assert len(server.log.splitlines()) == 1
    assert contents(folder) == {"a": b"old"}
