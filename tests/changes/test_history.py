"""`undo`, where history is kept, and the audit log."""

import json
import os

import pytest

from tests.changes.support import edits, entry, leftovers, moves
from tests.protocol.support import HttpServer
from tests.support.client import MODERN
from tests.support.files import contents, make, posix_only, snapshot


def write(server, content, name="f"):
    return server.ok("create", files=[entry(name, content, overwrite=True)]).data["undoId"]


def test_undo_steps_back_and_can_be_undone(start, root):
    server = start(root)
    assert server.ok("undo", list=True).data["changes"] == []
    first, second = write(server, "1"), write(server, "2")
    assert "restore: f" in server.ok("undo", dryRun=True).text
    assert contents(root) == {"f": b"2"}
    undo = server.ok("undo").data["undoId"]
    server.fails("undone already", "undo", id=second)
    listed = server.ok("undo", list=True).data["changes"]
    assert [(change["id"], change["undone"]) for change in listed] == [
        (undo, False),
        (second, True),
        (first, False),
    ]
    server.ok("undo", id=undo)
    for expected in ({"f": b"2"}, {"f": b"1"}):
        assert contents(root) == expected
        server.ok("undo")
    assert snapshot(root) == {}
    server.fails("NOT_FOUND", "undo")
    server.fails("NOT_FOUND", "undo", id="../format.json")


def test_over_http_undo_needs_an_id(root, home):
    with HttpServer(root, home=home) as server:
        change = server.call("create", {"files": [entry("f", "1")]}).data["undoId"]
        assert "needs an id" in server.call("undo", {}).text
        assert contents(root) == {"f": b"1"}
        server.call("undo", {"id": change})
    assert contents(root) == {}


def test_an_earlier_change_is_undone_by_id(server, root):
    first = write(server, "1", "d/a")
    write(server, "2", "d/b")
    server.ok("undo", id=first)
    assert contents(root) == {"d/b": b"2"}


@pytest.mark.parametrize(
    ("tool", "arguments", "since"),
    [
        ("edit", {"path": "d/f", "edits": edits("1", "2")}, {"d/f": "3"}),
        ("create", {"files": [entry("new", "1")]}, {"new": "3"}),
        ("create", {"files": [{"path": "new/"}]}, {"new/f": "3"}),
        ("delete", {"paths": ["d/f"]}, {"d/f": "3"}),
        ("delete", {"paths": ["d/f", "d"]}, {"d": "3"}),
        ("move", {"moves": moves("d/f", "g")}, {"g": "3"}),
        ("move", {"moves": moves("d/f", "g")}, {"d/f": "3"}),
        ("move", {"moves": moves("d", "e"), "copy": True}, {"e/new": "3"}),
    ],
)
def test_undo_never_overwrites_later_work(server, root, tool, arguments, since):
    make(root, {"d/f": "1"})
    server.ok(tool, **arguments)
    make(root, since)
    before = snapshot(root)
    server.fails("CONFLICT", "undo")
    assert snapshot(root) == before


def test_undo_refuses_when_the_file_or_its_folder_is_gone(server, root):
    write(server, "1", "d/f")
    (root / "d/f").unlink()
    server.fails("moved or deleted", "undo")
    (root / "d").rmdir()
    make(root, {"d": ""})
    server.fails("has been replaced", "undo")


def test_undo_obeys_the_policy_of_today(start, root, history):
    make(root, {"d/": ""})
    change = write(start(root, "--history-dir", history), "1", "d/private")
    start(root, "--history-dir", history, "--read-only-dir", root / "d").fails("ACCESS_DENIED", "undo")
    denying = start(root, "--history-dir", history, "--deny", "private")
    assert "private" not in denying.fails("ACCESS_DENIED", "undo", id=change).text
    assert denying.ok("undo", list=True).data["changes"] == []
    assert contents(root) == {"d/private": b"1"}


def test_the_oldest_changes_are_dropped_first(start, root, history):
    server = start(root, "--history-dir", history, "--history-size", 25)
    ids = [write(server, str(number) * 10) for number in range(6)]
    assert sorted(os.listdir(history / "changes")) == ids[-2:]
    server.fails("NOT_FOUND", "undo", id=ids[3])


def test_a_size_of_zero_keeps_nothing(start, root, home):
    server = start(root, "--history-size", 0)
    make(root, {"f": "confidential"})
    assert "can't be undone" in server.ok("edit", path="f", edits=edits("confidential", "")).text
    server.fails("--history-size 0", "undo")
    assert not any(contents(home).values())


@posix_only
def test_history_is_private_out_of_reach_and_gone_at_exit(start, home):
    server = start(home)
    for content in ("confidential", "public"):
        write(server, content)
    (kept,) = (name for name, content in contents(home).items() if content == b"confidential")
    assert (home / kept).parents[2].stat().st_mode & 0o777 == 0o700
    server.fails("ACCESS_DENIED", "read", path=kept)
    server.fails("ACCESS_DENIED", "delete", paths=[kept.split("/")[0]], recursive=True, confirm=True)
    found = server.ok("search_text", searchPattern="confidential", includeHidden=True, includeIgnored=True)
    assert found.data["totalMatches"] == 0
    server.close()
    assert leftovers(home) == [str(home / "f")]


def test_with_nowhere_for_a_journal_nothing_is_changed(unprivileged):
    root, serve = unprivileged
    root.with_name("home").chmod(0o500)
    with serve() as server:
        server.fails("--history-dir", "create", files=[entry("f", "")])
    assert snapshot(root) == {}


def test_a_history_dir_is_shared_and_outlives_its_servers(start, root, history):
    one, two = (start(root, "--history-dir", history) for _ in range(2))
    write(one, "1")
    damaged = write(one, "x", "other")
    second = write(two, "2")
    (history / "changes" / damaged / "change.json").write_text("[]")
    one.ok("undo")
    two.fails("undone already", "undo", id=second)
    one.close(), two.close()
    start(root, "--history-dir", history).ok("undo")
    assert contents(root) == {"other": b"x"}


@pytest.mark.parametrize(
    ("files", "flag", "reason"),
    [
        ({"x/root/": ""}, "--history-dir", "allowed folder"),
        ({"x/notes": ""}, "--history-dir", "other files"),
        ({"x/format.json": '{"version": 2}'}, "--history-dir", "newer release"),
        ({"x": ""}, "--history-dir", "can't be used"),
        ({"x/": ""}, "--audit-log", "can't be written"),
    ],
)
def test_an_unusable_place_stops_the_start(start, root, home, files, flag, reason):
    make(home, files)
    served = home / "x/root" if "x/root/" in files else root
    server = start(served, flag, home / "x", era=MODERN)
    assert (server.close(), server.log.count("filesystem-mcp:")) == (1, 1)
    assert reason in server.log


def test_the_audit_log_has_a_line_for_each_change_and_denial(start, root):
    log = root / "audit.log"
    server = start(root, "--audit-log", log)
    write(server, "confidential")
    server.ok("edit", path="f", edits=edits("conf", "x"), dryRun=True)
    moved = server.ok("move", moves=moves("f", "g")).data["undoId"]
    server.ok("undo")
    server.fails("ACCESS_DENIED", "read", path=".env")
    server.fails("ACCESS_DENIED", "delete", paths=["audit.log"])
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert [f"{line['event']} {line['tool']}" for line in lines] == [
        *("change create", "change move", "change undo", "denial read", "denial delete")
    ]
    assert lines[1]["effects"] == [{"action": "moved", "path": str(root / "g"), "from": str(root / "f")}]
    assert lines[2]["undoes"] == moved
    assert "confidential" not in log.read_text()
    log.unlink()
    log.mkdir()
    write(server, "the change stands")
    assert "The lost line" in server.log
