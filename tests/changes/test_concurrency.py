import os

import pytest

from tests.changes.scenarios import Scenario, Stage
from tests.changes.support import edits, entry, moves, paused, result_of
from tests.support.files import contents, make, posix_only, snapshot


def mark_line(server, number):
    """Begin to turn one line's "todo" into "done", or to add a line, with each tool in turn."""
    old, new = f"todo {number};", f"done {number};"
    return [
        lambda: server.begin_call("edit", path="f", edits=edits(old, new)),
        lambda: server.begin_call(
            "patch", path="f", diff=f"@@ -{number + 1} +{number + 1} @@\n-{old}\n+{new}\n"
        ),
        lambda: server.begin_call("replace_text", searchPattern=old, replacement=new),
        lambda: server.begin_call("create", files=[entry("f", f"added {number};\n", append=True)]),
    ][number // 2 % 4]()


@pytest.mark.parametrize(("count", "processes"), [(50, 1), (1000, 2)])
def test_concurrent_changes_to_one_file_are_all_kept(start, root, count, processes):
    make(root, {"d/f": "".join(f"todo {number};\n" for number in range(count))})
    servers = [start(root / "d") for _ in range(processes)]
    futures = [mark_line(servers[number % processes], number) for number in range(count)]
    assert [result.text for result in map(result_of, futures) if result.is_error] == []
    appended = [number for number in range(count) if number // 2 % 4 == 3]
    lines = (root / "d/f").read_text().splitlines()
    assert lines[:count] == [
        f"{'todo' if number in appended else 'done'} {number};" for number in range(count)
    ]
    assert sorted(lines[count:]) == sorted(f"added {number};" for number in appended)
    assert os.listdir(root / "d") == ["f"]


def test_servers_with_other_roots_and_a_shared_history_take_turns(start, root, history):
    make(root, {"d/f": ""})
    servers = [start(folder, "--history-dir", history) for folder in (root, root / "d")]
    calls = [
        servers[n % 2].begin_call("create", files=[entry(root / "d/f", "x", append=True)]) for n in range(40)
    ]
    assert not any(result_of(call).is_error for call in calls)
    assert contents(root) == {"d/f": b"x" * 40}


@pytest.mark.parametrize("processes", [1, 2])
def test_of_two_moves_to_one_name_one_is_refused(start, root, processes):
    make(root, {"a": "1", "b": "2"})
    servers = [start(root) for _ in range(processes)]
    calls = [servers[n % processes].begin_call("move", moves=moves(name, "c")) for n, name in enumerate("ab")]
    refused = [result_of(call).is_error for call in calls]
    assert (refused if processes == 1 else sorted(refused)) == [False, True]
    assert sorted(contents(root).values()) == [b"1", b"2"]


def test_a_read_sees_the_write_sent_before_it(server):
    reads = []
    for number in range(20):
        server.begin_call("create", files=[entry("f", f"version {number}", overwrite=True)])
        reads.append(server.begin_call("read", path="f"))
    assert [result_of(read).lines[0] for read in reads] == [f"version {number}" for number in range(20)]


@posix_only
def test_a_long_change_holds_up_only_its_own_folders(start, root, tmp_path):
    make(root, {f"{folder}/f": "1" for folder in "abc"})
    resume = tmp_path / "resume"
    server, other = start(root, orders={"fault": "pause", "step": 12, "resume": resume}), start(root)
    both = [{"path": name, "edits": edits("1", "2")} for name in ("a/f", "b/f")]
    with paused(server, resume, "edit", files=both) as long:
        waiting = other.begin_call("edit", path="b/f", edits=edits("2", "3"))
        server.ok("edit", path="c/f", edits=edits("1", "2"))
        other.ok("edit", path="c/f", edits=edits("2", "3"))
        assert not long.done()
        assert not waiting.done()
    assert not result_of(waiting).is_error
    assert contents(root) == {"a/f": b"2", "b/f": b"3", "c/f": b"3"}


def test_a_change_does_not_wait_for_itself(start, root):
    make(root, {"a/": ""})
    server = start(root / "a", root / "missing", "--allow-missing-roots")
    server.ok("create", files=[entry(root / f"a/{number}/x/f", "") for number in range(12)])
    server.ok("create", files=[entry(root / f"a/{number}/x/g", "") for number in range(12)])
    server.fails("mounted", "create", files=[entry(root / "a/f", ""), entry(root / "missing/f", "")])


@posix_only
@pytest.mark.parametrize(
    ("tool", "arguments", "intruder"),
    [
        ("edit", {"path": "d/f", "edits": edits("1", "2")}, "d/f"),
        ("create", {"files": [entry("d/big", "2", append=True)]}, "d/big"),
        ("create", {"files": [entry("new", "2")]}, "new"),
        ("delete", {"paths": ["d"], "recursive": True, "confirm": True}, "d/new"),
    ],
)
def test_what_another_program_writes_during_a_call_survives(
    launch, root, tmp_path, tool, arguments, intruder
):
    make(root, {"d/f": "1", "d/big": "1" * 1_100_000})
    for step in ["write"] + ["renameat" if intruder != "d/f" else "link"] * (intruder != "d/big"):
        resume = tmp_path / f"resume {step}"
        with launch(root, orders={"fault": "pause", "step": step, "resume": resume}) as server:
            before = contents(root)
            with paused(server, resume, tool, **arguments) as call, open(root / intruder, "ab") as file:
                file.write(b"theirs")
            assert "CONFLICT" in result_of(call).text
        assert contents(root) == before | {intruder: before.get(intruder, b"") + b"theirs"}
        if intruder not in before:
            (root / intruder).unlink()
    assert not any("tmp" in name for name in snapshot(root))


@posix_only
def test_a_source_that_vanishes_during_a_copy_is_a_conflict(launch, root, tmp_path):
    make(root, {"d/f": "1"})
    resume, moves = tmp_path / "resume", [{"source": "d", "destination": "copy"}]
    with launch(root, orders={"fault": "pause", "step": "write", "resume": resume}) as server:
        with paused(server, resume, "move", moves=moves, copy=True) as call:
            (root / "d/f").unlink()
        assert result_of(call).text.startswith("CONFLICT")
    assert os.listdir(root) == ["d"]


@posix_only
@pytest.mark.parametrize("meddling", ["append", "link"])
def test_a_file_is_not_written_in_place_once_it_has_changed(launch, root, home, history, tmp_path, meddling):
    scenario = Scenario(
        "create", {"files": [entry("a.txt", "x", append=True), entry("big.log", "x", append=True)]}
    )
    stage, resume = Stage(scenario, launch, [root], home, history), tmp_path / "resume"
    stage.reset()
    before = contents(root)
    with stage.serve(fault="pause", step="rename", resume=resume) as server:
        with paused(server, resume, "create", **scenario.arguments) as call:
            if meddling == "link":
                os.link(root / "big.log", tmp_path / "outside")
            else:
                before["big.log"] += b"theirs"
                make(root, {"big.log": before["big.log"]})
        assert "CONFLICT" in result_of(call).text
    assert contents(root) == before
