"""A failure at any step leaves the tree wholly before or wholly after, with no stray file.

FAULT_STEPS is how many steps of each change are tried with each fault. 10000 tries them all.
"""

import os
import shutil

import pytest

from tests.changes.scenarios import SCENARIOS, Scenario, Stage, sample
from tests.changes.support import NOBODY, edits, entry, leftovers, moves, paused, steps_of
from tests.support.client import MODERN
from tests.support.files import contents, make, posix_only, snapshot

pytestmark = [posix_only, pytest.mark.timeout(0 if "FAULT_STEPS" in os.environ else 120)]
STEPS = int(os.environ.get("FAULT_STEPS", 1))


@pytest.fixture(params=[*SCENARIOS, "move across volumes", "edit in place"])
def stage(request, launch, root, home, history):
    if request.param == "move across volumes":
        far = request.getfixturevalue("other_volume")
        scenario = Scenario("move", {"moves": moves(root / "src", far / "x/src", root / "a.txt", far / "a")})
        return Stage(scenario, launch, [root, far], home, history)
    if request.param == "edit in place":
        return SharedFiles(*request.getfixturevalue("unprivileged"))
    return Stage(SCENARIOS[request.param], launch, [root], home, history)


class SharedFiles(Stage):
    """Files of another owner, which grow and shrink."""

    def __init__(self, root, serve):
        changes = [
            {"path": "a.txt", "edits": edits("one", "eleven")},
            {"path": "b.txt", "edits": edits("two", "2")},
        ]
        scenario = Scenario("edit", {"files": [*changes, {"path": "a.txt", "edits": edits("leven", "")}]})
        base = root.parent
        super().__init__(
            scenario, lambda _, *flags, **rest: serve(*flags, **rest), [root], base / "home", base / "history"
        )

    def reset(self):
        super().reset()
        for name in ("a.txt", "b.txt"):
            os.chown(self.roots[0] / name, 0, NOBODY)
            os.chmod(self.roots[0] / name, 0o664)


@pytest.fixture
def chosen(request, record_property):
    def chosen(steps):
        numbers = sample(range(len(steps)), STEPS, request.node.name)
        assert numbers
        record_property("trials", len(numbers))
        return numbers

    return chosen


@pytest.mark.parametrize("fault", ["error", "full"])
def test_an_os_error_is_reported_if_and_only_if_nothing_changed(stage, chosen, fault):
    reads = fault == "error"
    for step in chosen(stage.rehearse(reads=reads)):
        stage.reset()
        with stage.serve(fault=fault, step=step, reads=reads) as server:
            result = stage.call(server)
            if "1 unreadable" in result.text:  # a walk passes over what it can't read, and says so
                continue
            assert stage.state() == (stage.before if result.is_error else stage.after), (step, result)
            assert "bug" not in result.text, (step, server.log)
        assert not leftovers(stage.home)


def test_a_cancelled_change_is_whole_or_absent(stage, chosen):
    steps, resume = stage.rehearse(), stage.home.with_name("resume")
    for step in chosen(steps):
        stage.reset()
        resume.unlink(missing_ok=True)
        with (
            stage.serve(fault="pause", step=step, resume=resume) as server,
            paused(server, resume, stage.scenario.tool, **stage.scenario.arguments) as future,
        ):
            server.notify("notifications/cancelled", {"requestId": future.id})
            for _ in range(2):
                server.request("ping")
        assert stage.state() in ([stage.before] if step < len(steps) // 3 else [stage.before, stage.after]), (
            step
        )
        assert not leftovers(stage.home) + leftovers(stage.history / "pending")


def test_a_killed_change_is_whole_or_absent_after_a_restart(stage, chosen):
    for step in chosen(stage.rehearse()):
        stage.kill_at(step)
        stage.check_after_restart()


def test_recovery_can_itself_be_killed(stage, chosen):
    steps = stage.rehearse()
    last_flush = max(number for number, name in enumerate(steps) if name in ("fsync", "syncfs"))
    most_to_take_back = max(
        n for n, name in enumerate(steps[:last_flush]) if name.startswith(("rename", "trunc"))
    )
    stage.kill_at(most_to_take_back)
    with stage.serve(atStart=True) as server:
        server.close()
        recovery = steps_of(server)
    for step in chosen(recovery):
        stage.kill_at(most_to_take_back)
        with stage.serve(era=MODERN, fault="kill", step=step, atStart=True) as server:
            assert server.close() == 256 - 9
        stage.check_after_restart()


def test_a_really_full_disk_leaves_old_files_whole(start, root, mounted):
    with mounted(root / "small", "-t", "tmpfs", "-o", "size=3m", "tmpfs") as small:
        make(root, {"small/a.txt": "a\n", "small/big.log": "line\n" * 300_000, "huge": "x" * 2_000_000})
        before, server = snapshot(root), start(root)
        for name in ("small/a.txt", "small/big.log"):
            server.fails("disk is full", "create", files=[entry(name, "y" * 900_000 * 2, append=True)])
        # This fits as a staged copy, but not again in the file itself.
        server.fails("disk is full", "create", files=[entry("small/big.log", "y" * 1_000_000, append=True)])
        for copy in (True, False):
            server.fails(
                "disk is full", "move", moves=moves("huge", "small/a.txt"), copy=copy, overwrite=True
            )
        assert snapshot(root) == before
        with pytest.raises(OSError, match="No space"):
            shutil.copy(root / "huge", small / "filler")
        server.ok("delete", paths=["small/filler"])
        assert contents(small).keys() == {"a.txt", "big.log"}
        server.close()


def test_a_full_history_volume_stops_the_change(start, root, tmp_path, mounted):
    make(root, {"a.txt": "x" * 200_000})
    with mounted(tmp_path / "small", "-t", "tmpfs", "-o", "size=100k", "tmpfs") as small:
        server = start(root, "--history-dir", small)
        server.fails("can't be kept for undo", "delete", paths=["a.txt"])
        assert contents(root) == {"a.txt": b"x" * 200_000}
        server.close()
