"""Random sequences of all writing tools agree with a model, and undoing them all restores everything.

The model is a dictionary from path to (mode, content), as `snapshot` gives it. MODEL_RUNS sets the effort.
"""

import os
import shutil

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.changes.support import edits, entry, moves
from tests.support.client import Server
from tests.support.files import make, posix_only, snapshot

names = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
words = st.sampled_from(["x", "y", "é"])
texts = st.lists(words, min_size=1, max_size=3).map(lambda lines: "".join(f"{line}\n" for line in lines))
picks = st.integers(0, 30)
FILE, FOLDER = "-rw-r--r--", "drwxr-xr-x"


class Refused(Exception):
    pass


def require(condition):
    if not condition:
        raise Refused


class Model(dict):
    def kind(self, path):
        return self[path][0][0] if path in self else None

    def under(self, top):
        return {path[len(top) :]: value for path, value in self.items() if f"{path}/".startswith(f"{top}/")}

    def make_folder(self, path):
        if path:
            self.make_folder(os.path.dirname(path))
            require(self.setdefault(path, (FOLDER, None))[0][0] == "d")

    def write(self, path, text, append=False):
        self.make_folder(os.path.dirname(path))
        mode, old = self.get(path, (FILE, b""))
        require(mode[0] == "-")
        self[path] = mode, old * append + text.encode()

    def replace(self, path, old, new):
        self[path] = self[path][0], self[path][1].replace(old.encode(), new.encode())

    def remove(self, path):
        for rest in self.under(path):
            del self[path + rest]

    def move(self, source, destination, copy):
        tree = self.under(source)
        require(tree)
        if source != destination:
            require(os.path.commonpath([source, destination]) not in (source, destination))
            self.make_folder(os.path.dirname(destination))
            for rest, value in tree.items() if copy else [("", tree[""])]:
                old = self.kind(destination + rest)
                require(not old or (old == "d") == (value[0][0] == "d"))
            if not copy:
                self.remove(source)
                self.remove(destination)
            self.update({destination + r: v for r, v in tree.items() if self.kind(destination + r) != "d"})


class Machine(RuleBasedStateMachine):
    def __init__(self, server, root, tally):
        super().__init__()
        self.server, self.root, self.tally = server, root, tally
        shutil.rmtree(root)
        make(root, {"a/a": "x\ny\n", "a/b/": "", "b": "é\n", "c/c/c": "y\n"})
        (root / "a/link").symlink_to("../b")
        for path, mode in (("a/a", 0o755), ("b", 0o600), ("a/b", 0o700)):
            (root / path).chmod(mode)
        self.model, self.past = Model(snapshot(root)), []

    def pick(self, number, kinds="-dl"):
        found = sorted(path for path in self.model if self.model.kind(path) in kinds)
        return found[number % len(found)] if found else "missing"

    def run(self, tool, arguments, change):
        after = Model(self.model)
        try:
            change(after)
        except Refused:
            after = None
        result = self.server.call(tool, **arguments)
        assert result.is_error == (after is None), result.text
        self.tally.append(tool)
        if "undoId" in result.data:
            self.past.append(self.model)
        self.model = self.model if after is None else after

    def is_plain(self, path):
        """The model doesn't follow links."""
        return not any(self.model.kind(path[:end]) == "l" for end in range(1, len(path) + 1))

    @rule(items=st.lists(st.tuples(names, texts | st.none(), st.booleans()), min_size=1, max_size=3))
    def create(self, items):
        def change(model):
            for path, text, append in items:
                model.write(path, text, append) if text else model.make_folder(path)

        if all(self.is_plain(path) for path, _, _ in items):
            files = [entry(p, t, append=a, overwrite=True) if t else entry(f"{p}/", "") for p, t, a in items]
            self.run("create", {"files": files}, change)

    @rule(items=st.lists(st.tuples(picks, words, words), min_size=1, max_size=2), every=st.booleans())
    def edit(self, items, every):
        items = [(self.pick(number, "-"), old, new) for number, old, new in items]

        def change(model):
            for path, old, new in items:
                count = model.get(path, ("", b""))[1].count(old.encode())
                require(count == 1 or (count and every))
                model.replace(path, old, new)

        files = [{"path": p, "edits": [edits(old, new)[0] | {"replaceAll": every}]} for p, old, new in items]
        self.run("edit", {"files": files}, change)

    @rule(number=picks, text=texts, new=names)
    def patch(self, number, text, new):
        path = self.pick(number, "-")
        if path not in self.model or not self.is_plain(new):
            return
        old = self.model[path][1].decode().splitlines(keepends=True)
        hunk = "".join([f"-{line}" for line in old] + [f"+{line}\n" for line in text.splitlines()])
        diff = f"--- a/{path}\n+++ b/{path}\n@@ -1,{len(old)} +1,{len(text.splitlines())} @@\n{hunk}"
        diff += f"--- /dev/null\n+++ b/{new}\n@@ -0,0 +1 @@\n+x\n"

        def change(model):
            model.write(path, text)
            require(new not in model)
            model.write(new, "x\n")

        self.run("patch", {"diff": diff}, change)

    @rule(old=words, new=words)
    def replace_text(self, old, new):
        def change(model):
            for path in [path for path in model if model.kind(path) == "-"]:
                model.replace(path, old, new)

        self.run("replace_text", {"searchPattern": old, "replacement": new}, change)

    @rule(number=picks, first=names, second=st.none() | names, copy=st.booleans())
    def move(self, number, first, second, copy):
        source = self.pick(number)
        has_links = any(mode[0] == "l" for mode, _ in self.model.under(source).values())
        pairs = [(source, first)] + [(first, second)] * bool(second and second != first and not has_links)

        def change(model):
            for pair in pairs:
                model.move(*pair, copy)

        if all(self.is_plain(os.path.dirname(path)) for _, path in pairs):
            self.run("move", {"moves": moves(*sum(pairs, ())), "copy": copy, "overwrite": True}, change)

    @rule(number=picks, recursive=st.booleans())
    def delete(self, number, recursive):
        path = self.pick(number)

        def change(model):
            require(path in model and (recursive or len(model.under(path)) == 1))
            model.remove(path)

        self.run("delete", {"paths": [path], "recursive": recursive, "confirm": True}, change)

    @precondition(lambda self: self.past)
    @rule(redo=st.booleans())
    def undo(self, redo):
        undo_id = self.server.ok("undo").data["undoId"]
        self.tally.append("undo")
        if redo:
            self.server.ok("undo", id=undo_id)
        else:
            self.model = self.past.pop()

    @invariant()
    def the_disk_is_as_modelled(self):
        assert snapshot(self.root) == self.model

    def teardown(self):
        while self.past:
            self.undo(redo=False)
            self.the_disk_is_as_modelled()


@posix_only
@pytest.mark.timeout(0 if "MODEL_RUNS" in os.environ else 120)
def test_the_tools_agree_with_the_model(root, home, record_property):
    tally, effort = [], int(os.environ.get("MODEL_RUNS", 15))
    options = {
        "derandomize": True,
        "deadline": None,
        "database": None,
        "suppress_health_check": list(HealthCheck),
    }
    mask = os.umask(0o022)
    try:
        with Server(root, home=home) as server:
            run_state_machine_as_test(
                lambda: Machine(server, root, tally),
                settings=settings(max_examples=effort, stateful_step_count=25, **options),
            )
    finally:
        os.umask(mask)
    assert len(set(tally)) == 7
    record_property("calls", len(tally))
