"""Changes that between them take every kind of step, and a stage on which to run one many times."""

import random
import shutil
from dataclasses import dataclass, field

from tests.changes.support import edits, entry, leftovers, moves, steps_of
from tests.support.client import LEGACY
from tests.support.files import make, snapshot

FILES = {
    "a.txt": "one\n",
    "b.txt": "two\n",
    "big.log": "line\n" * 220_000,
    "src/c.txt": "one\nthree\n",
    "src/deep/d.txt": "four\n",
    "src/empty/": "",
    "old/c.txt": "stale\n",
}
DIFF = """\
diff --git a/a.txt b/new/a.txt
rename from a.txt
rename to new/a.txt
--- a/a.txt
+++ b/new/a.txt
@@ -1 +1 @@
-one
+1
diff --git a/src/deep/d.txt b/src/deep/d.txt
deleted file mode 100644
--- a/src/deep/d.txt
+++ /dev/null
@@ -1 +0,0 @@
-four
diff --git a/b.txt b/b.txt
old mode 100644
new mode 100755
"""


@dataclass
class Scenario:
    tool: str
    arguments: dict
    files: dict = field(default_factory=dict)
    first: "Scenario | None" = None
    """A change that another server has made before."""
    orders: dict = field(default_factory=dict)
    keeps_history: bool = True


TWO_EDITS = {"files": [{"path": name, "edits": edits("one", "1")} for name in ("a.txt", "src/c.txt")]}
ONE_EDIT = {"path": "a.txt", "edits": edits("one", "1")}
WRITES = [
    entry("x/y/new.txt", "new\n"),
    entry("a.txt", "over\n", overwrite=True),
    entry("a.txt", "more\n", append=True),
    entry("big.log", "last\n", append=True),
    entry("big.log", "very last\n", append=True),
]
SWAP = moves("a.txt", "t", "b.txt", "a.txt", "t", "b.txt", "src", "lib/src", "old/c.txt", "big.log")
SCENARIOS = {
    "create": Scenario("create", {"files": WRITES}),
    "create one": Scenario("create", {"files": [entry("new.txt", "new\n")]}),
    "edit": Scenario("edit", TWO_EDITS, keeps_history=False),
    "edit one": Scenario("edit", ONE_EDIT),
    "edit without hard links": Scenario("edit", TWO_EDITS, orders={"noLinks": True}),
    "edit one without hard links": Scenario("edit", ONE_EDIT, orders={"noLinks": True}),
    "patch": Scenario("patch", {"diff": DIFF}),
    "replace_text": Scenario(
        "replace_text",
        {"searchPattern": "one", "replacement": "1"},
        {f"many/{number}.txt": f"one {number}\n" for number in range(32)},
        keeps_history=False,
    ),
    "move": Scenario("move", {"moves": SWAP, "overwrite": True}),
    "copy": Scenario(
        "move", {"moves": moves("src", "old", "a.txt", "b.txt"), "copy": True, "overwrite": True}
    ),
    "delete": Scenario("delete", {"paths": ["a.txt", "src"], "recursive": True, "confirm": True}),
}
SCENARIOS |= {f"undo {name}": Scenario("undo", {}, first=SCENARIOS[name]) for name in ("create", "delete")}


class Stage:
    def __init__(self, scenario, launch, roots, home, history):
        self.scenario, self.launch, self.roots, self.home, self.history = (
            scenario,
            launch,
            roots,
            home,
            history,
        )

    def serve(self, era=LEGACY, **orders):
        flags = ["--history-dir", self.history] * self.scenario.keeps_history
        return self.launch(*self.roots, *flags, era=era, orders=self.scenario.orders | orders)

    def reset(self):
        shutil.rmtree(self.history, ignore_errors=True)
        for root in (*self.roots, self.home):
            for path in root.iterdir():
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        make(self.roots[0], FILES | self.scenario.files)
        (self.roots[0] / "src/link").symlink_to("c.txt")
        (self.roots[0] / "src/c.txt").chmod(0o640)
        if first := self.scenario.first:
            with self.serve() as server:
                server.ok(first.tool, **first.arguments)

    def call(self, server):
        return server.call(self.scenario.tool, **self.scenario.arguments)

    def state(self):
        return [snapshot(root) for root in self.roots]

    def rehearse(self, **orders):
        """Learn the states before and after, and return the OS calls between them."""
        self.reset()
        self.before = self.state()
        with self.serve(**orders) as server:
            result = self.call(server)
            assert not result.is_error, result.text
            server.close()
            self.after = self.state()
            assert self.after != self.before
            return steps_of(server)

    def kill_at(self, step):
        self.reset()
        with self.serve(fault="kill", step=step) as server:
            future = server.begin_call(self.scenario.tool, **self.scenario.arguments)
            assert isinstance(future.exception(), ConnectionError)

    def check_after_restart(self):
        """The tree is whole before the first call is served, and a change that stands can be undone."""
        with self.serve() as server:
            state = self.state()
            assert state in (self.before, self.after)
            if self.scenario.keeps_history:
                changes = server.ok("undo", list=True).data["changes"]
                assert len(changes) == bool(self.scenario.first) + (state == self.after)
                if state == self.after:
                    server.ok("undo", id=changes[0]["id"])
                    assert self.state() == self.before
        assert not leftovers(self.home) + leftovers(self.history / "pending")


def sample(population, size, seed):
    population = list(population)
    return sorted(random.Random(seed).sample(population, min(size, len(population))))
