"""Keep one server busy with mixed work, and check that its handles, threads, workers and memory stay flat.

    python -m scripts.soak [--minutes N] [--load SHARE]

Exits with 1 if a reply is wrong, the server logs a traceback, or a figure is higher in the last third of the
run than in the second. The first third is for warming up. Needs a POSIX system.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from tests.documents.samples import pdf, word, workbook
from tests.protocol.support import uri_of
from tests.support.client import PATIENCE, Server
from tests.support.files import make

FILES = 2500  # enough for the workers and the index
SLACK = {"handles": 4, "threads": 4, "workers": 0, "MiB": 8, "workers' MiB": 24}


class Work:
    """Each public method is one kind of work, and checks its own replies."""

    def __init__(self, server, root):
        self._server, self._root, self._random = server, root, random.Random(0)
        make(root, {f"tree/{n % 50}/{n}.py": f"def name_{n}_():\n    pass\n" * 20 for n in range(FILES)})

    def _number(self):
        return self._random.randrange(FILES)

    def search(self):
        number = self._number()
        found = self._server.ok("search_text", path="tree", searchPattern=f"name_{number}_", output="files")
        assert f"/{number}.py" in found.text, found

    def search_everything(self):
        pattern = rf"\d{{4}}_|\s{self._number()}"
        assert self._server.ok("search_text", path="tree", searchPattern=pattern, isRegex=True).next_call

    def browse(self):
        number = self._number()
        assert self._server.ok("list", path="tree", maxDepth=2, details=True).next_call
        assert f"/{number}.py" in self._server.ok("find_files", pattern=f"{number}.p[xy]").text
        outline = self._server.ok("read", path=f"tree/{number % 50}/{number}.py", outline=True)
        assert f"name_{number}_" in outline.text, outline

    def read_documents(self):
        phrase = f"invoice {self._number()}"
        documents = {"a.pdf": pdf(phrase), "a.docx": word(phrase), "a.xlsx": workbook(Sheet=[[phrase]])}
        make(self._root / "documents", documents)
        for name in documents:
            assert phrase in self._server.ok("read", path=f"documents/{name}").text

    def query(self):
        rows = self._number() + 1
        make(self._root, {"table.csv": "item,price\n" + "tea,2\n" * rows})
        answer = self._server.ok("query", path="table.csv", sql="SELECT sum(price) FROM data")
        assert str(2 * rows) in answer.text, answer

    def subscribe(self):
        path = self._root / "watched" / f"{self._number()}.txt"
        make(path.parent, {path.name: "before"})
        self._server.request("resources/subscribe", {"uri": uri_of(path)})
        path.write_text("after")
        while self._server.notifications.get(timeout=PATIENCE)["params"].get("uri") != uri_of(path):
            pass
        self._server.request("resources/unsubscribe", {"uri": uri_of(path)})
        path.unlink()

    def cancel(self):
        tool, arguments = self._random.choice(
            [
                ("search_text", {"path": "tree", "searchPattern": r"\d\s\d", "isRegex": True}),
                (
                    "replace_text",
                    {"path": "tree", "searchPattern": "pass", "replacement": "", "dryRun": True},
                ),
                ("query", {"path": "table.csv", "sql": "SELECT sum(range) FROM range(1000000000000)"}),
            ]
        )
        call = self._server.begin_call(tool, **arguments)
        time.sleep(self._random.random() / 10)
        self._server.notify("notifications/cancelled", {"requestId": call.id})

    def change_and_undo(self):
        self._server.ok("create", files=[{"path": "draft/a.txt", "content": f"one {self._number()}\n"}])
        self._server.ok("edit", path="draft/a.txt", edits=[{"oldText": "one", "newText": "two"}])
        self._server.ok("move", moves=[{"source": "tree/7", "destination": "draft/"}], copy=True)
        self._server.ok("replace_text", path="draft", searchPattern="pass", replacement="return")
        self._server.ok("delete", paths=["draft"], recursive=True, confirm=True)
        for _ in range(5):
            self._server.ok("undo")
        assert not (self._root / "draft").exists()

    def burst(self):
        calls = [self._server.begin_call("stat", path=f"tree/{number}") for number in range(50)]
        assert not any(call.result(PATIENCE).get("isError") for call in calls)


def measure(process):
    workers, their_memory = process.children(), 0
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            their_memory += worker.memory_info().rss
    memory = process.memory_info().rss
    figures = (process.num_fds(), process.num_threads(), len(workers), memory >> 20, their_memory >> 20)
    return dict(zip(SLACK, figures, strict=True))


def soak(server, root, seconds, load):
    """Return a measurement for each round of work."""
    work, process, samples = Work(server, root), psutil.Process(server.process.pid), []
    steps = [getattr(work, name) for name in vars(Work) if not name.startswith("_")]
    end = time.monotonic() + seconds
    for step in itertools.cycle(steps):
        if (began := time.monotonic()) > end and len(samples) >= 3:
            break
        step()
        time.sleep((time.monotonic() - began) * (1 / load - 1))
        if step == steps[-1]:
            samples.append(measure(process))
    return samples


def report(samples):
    """Print each figure's median in each third of the run, and return whether all are flat."""
    third, grown = len(samples) // 3, []
    print(f"{len(samples)} rounds")
    for name, slack in SLACK.items():
        values = [sample[name] for sample in samples]
        first, second, last = median(values[:third]), median(values[third:-third]), median(values[-third:])
        grown.append(last > second + slack)
        print(f"{name:>13} {first:6.0f} {second:6.0f} {last:6.0f}  {'grows' if grown[-1] else 'flat'}")
    return not any(grown)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--load", type=float, default=1 / 3, help="the share of the time spent working")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder).resolve()
        make(base, {"root/": None, "home/": None})
        with Server(base / "root", home=base / "home") as server:
            is_flat = report(soak(server, base / "root", options.minutes * 60, options.load))
            print(server.log, file=sys.stderr)
            return 0 if is_flat and "Traceback" not in server.log else 1


if __name__ == "__main__":
    sys.exit(main())
