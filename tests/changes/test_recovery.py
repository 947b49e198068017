"""What the next start does about a half-made change, when the world has moved on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.changes.scenarios import SCENARIOS, Stage
from tests.changes.support import entry, leftovers, paused, result_of
from tests.support.files import contents, make, posix_only

pytestmark = posix_only


@pytest.fixture
def interrupted(launch, root, home, history):
    """Kills a change when all of it is in place, but it isn't committed."""

    def interrupted(name, folder=root):
        stage = Stage(SCENARIOS[name], launch, [folder], home, history)
        stage.kill_at(just_before_commit(stage.rehearse()))
        assert stage.state() != stage.before
        return stage

    return interrupted


def just_before_commit(steps):
    return max(number for number, name in enumerate(steps) if name.endswith("write")) - 2


@pytest.mark.parametrize(
    ("name", "since"),
    [
        ("edit", "a.txt"),
        ("create", "a.txt"),
        ("create", "big.log"),
        ("create", "x/y/theirs"),
        ("move", "src"),
        ("delete", "a.txt"),
    ],
)
def test_recovery_never_overwrites_later_work(interrupted, root, name, since):
    stage = interrupted(name)
    with open(root / since, "ab") as file:
        file.write(b"their work\n")
    theirs = (root / since).read_bytes()
    with stage.serve():
        found = contents(root)
    assert found[since] == theirs
    assert b"one\nthree\n" in found.values()
    if name == "delete":
        assert b"one\n" in found.values()  # what can't go back is kept beside


def test_recovery_waits_for_a_missing_root(interrupted, root, tmp_path):
    make(root, {"served/": ""})
    stage = interrupted("edit", root / "served")
    (root / "served").rename(root / "away")
    with stage.launch(root) as server:
        assert "can't be settled yet" in server.log
    (root / "away").rename(root / "served")
    stage.check_after_restart()
    assert stage.state() == stage.before


def test_recovery_waits_for_an_unmounted_drive(interrupted, root, other_volume, mounted):
    with mounted(root / "drive", "--bind", other_volume) as drive:
        stage = interrupted("delete", drive)
    with stage.serve() as server:
        assert "isn't mounted" in server.log
    with mounted(drive, "--bind", other_volume):
        stage.check_after_restart()
        assert stage.state() == stage.before


def test_recovery_waits_for_another_servers_change(interrupted, launch, root, tmp_path):
    resume = tmp_path / "resume"
    with launch(root, orders={"fault": "pause", "step": 0, "resume": resume}) as other:
        stage = interrupted("edit")
        half_made = stage.state()
        with ThreadPoolExecutor() as threads:
            with paused(other, resume, "create", files=[entry("a.txt", "more", append=True)]) as call:
                restart = threads.submit(stage.serve)
                with pytest.raises(TimeoutError):
                    restart.result(0.7)
                assert stage.state() == half_made
            with restart.result():
                assert not result_of(call).is_error
    assert (root / "a.txt").read_bytes() == b"1\nmore"


def test_a_running_change_is_not_taken_for_a_dead_one(launch, root, home, history, tmp_path):
    stage, resume = Stage(SCENARIOS["create"], launch, [root], home, history), tmp_path / "resume"
    step = just_before_commit(stage.rehearse())
    stage.reset()
    with stage.serve(fault="pause", step=step, resume=resume) as server:
        with paused(server, resume, "create", **stage.scenario.arguments) as call, stage.serve() as newcomer:
            assert newcomer.ok("undo", list=True).data["changes"] == []
        assert not result_of(call).is_error
    assert stage.state() == stage.after


def test_a_rollback_that_fails_is_finished_at_exit(launch, root, home, history):
    stage = Stage(SCENARIOS["edit"], launch, [root], home, history)
    step = just_before_commit(stage.rehearse())
    stage.reset()
    with stage.serve(fault="error", step=step, times=1000) as server:
        assert "so did rolling it back" in stage.call(server).text
    assert stage.state() == stage.before
    assert not leftovers(home)


def test_a_committed_change_stands_though_clearing_up_fails(launch, root, home, history):
    stage = Stage(SCENARIOS["delete"], launch, [root], home, history)
    step = stage.rehearse().index("unlink")
    stage.reset()
    with stage.serve(fault="error", step=step, times=1000) as server:
        assert not stage.call(server).is_error
    with stage.serve():
        assert stage.state() == stage.after


def test_a_damaged_journal_is_kept_and_does_not_stop_the_start(start, root, history):
    journal = "pending/" + "0" * 19
    make(history, {journal: '{"steps": [{"what": 1}]}\n'})
    assert "damaged" in start(root, "--history-dir", history).log
    assert (history / journal).exists()
