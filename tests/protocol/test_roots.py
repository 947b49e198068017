import threading

import pytest

from tests.protocol.support import uri_of
from tests.support.client import MODERN, PATIENCE, RpcError, Server, choose
from tests.support.files import make


def test_roots_serve_the_first_call_and_are_gone_once_withdrawn(start, tmp_path):
    make(tmp_path, {"one/a": "1", "two/a": "2"})
    one, two = tmp_path.resolve() / "one", tmp_path.resolve() / "two"
    server = start(roots=["https://example.com/not-a-folder", one.as_uri(), two.as_uri()])
    assert server.ok("read", path=one / "a").text == "1"
    for folder in (one, two):
        server.request("resources/subscribe", {"uri": uri_of(folder / "a")})

    server.roots = [two.as_uri()]
    server.notify("notifications/roots/list_changed")
    server.fails("ACCESS_DENIED", "read", path=one / "a")

    server.roots = [one.as_uri(), two.as_uri()]  # its subscription has ended, and doesn't come back with it
    server.notify("notifications/roots/list_changed")
    server.ok("stat", path=one / "a")
    for content in ("changed", "changed again"):
        make(tmp_path, {"one/a": content, "two/a": content})
        assert server.notifications.get(timeout=PATIENCE)["params"]["uri"] == uri_of(two / "a")

    server.roots = []
    server.notify("notifications/roots/list_changed")
    assert server.ok("list_roots").data["roots"] == []


def test_the_boundary_binds_roots_and_grants(start, tmp_path):
    make(tmp_path, {"in/root/a": "", "out/a": ""})
    inside, beyond = tmp_path.resolve() / "in", tmp_path.resolve() / "out"
    roots = [(inside / "root").as_uri(), beyond.as_uri()]
    server = start("--root-boundary", inside, roots=roots, answer=choose(confirm=True))
    assert server.ok("list_roots").data["roots"] == [str(inside / "root")]
    server.fails("ACCESS_DENIED", "read", path=beyond / "a")
    assert server.questions == []


def test_a_client_that_is_slow_with_its_roots_holds_calls_up_only_briefly(home, folder, outside):
    release = threading.Event()

    class Slow(Server):
        def _respond(self, request):
            release.wait(PATIENCE)
            super()._respond(request)

    with Slow(folder, home=home, roots=[outside.as_uri()]) as server:
        assert server.ok("list_roots").data["roots"] == [str(folder)]
        release.set()


def test_the_reference_tools_come_alone(start, folder):
    server = start(folder, "--tools", "reference")
    assert server.greeting["capabilities"].keys() - {"experimental"} == {"tools"}
    assert "instructions" not in server.greeting
    for method in ("resources/list", "prompts/list"):
        with pytest.raises(RpcError, match="-32601"):
            server.request(method)


def test_the_reference_tools_exit_if_a_2026_client_leaves_them_no_folder(start):
    server = start("--tools", "reference", era=MODERN)
    with pytest.raises(RpcError, match="No folder"):
        server.request("tools/list")
    assert server.process.wait(PATIENCE) == 1
    assert "No folder" in server.log
