"""Every release must open history format 1. The sample is never regenerated: a new format gets a new one.

It holds a root and a --history-dir as servers left them: seven changes, and the journals of two more that
were killed. Paths and inode numbers are fitted to this machine as it is unpacked.
"""

import json
import os
import re
import stat
from pathlib import Path

from tests.changes.support import leftovers
from tests.support.files import contents, posix_only, snapshot

SAMPLE = Path(__file__).with_name("history-format-1.json")
DOTS = "." * 1_100_000


def unpack(base):
    first_names = {}
    for name, item in json.loads(SAMPLE.read_text()).items():
        path, mode = base / name, int(item["mode"], 8)
        if first_names.setdefault(item["inode"], path) != path:
            os.link(first_names[item["inode"]], path)
        elif stat.S_ISLNK(mode):
            path.symlink_to(item["content"])
        else:
            text = item.get("content", "").replace("/sample", str(base)).replace("<1100000 dots>", DOTS)
            path.mkdir() if stat.S_ISDIR(mode) else path.write_text(text)
            path.chmod(stat.S_IMODE(mode))
    for journal in (base / "history/pending").iterdir():
        text = journal.read_text()
        journal.write_text(
            re.sub(r'(?<="inode": )\d+', lambda n: str(first_names[int(n[0])].lstat().st_ino), text)
        )


@posix_only
def test_format_1_is_recovered_and_undone(start, tmp_path):
    base = tmp_path.resolve()
    unpack(base)
    root = base / "root"
    assert (root / "a.txt").read_text() == "half\n"
    server = start(root, "--history-dir", base / "history")
    assert not leftovers(base / "history/pending")
    assert contents(root) == {
        "a.txt": b"1\n",
        "log": DOTS.encode() + b"first\n",
        "new/b.txt": b"two\n",
        "new/c.txt": b"three\n",
        "copy/run": b"#!/bin/sh\n",
    }
    tools = [change["tool"] for change in server.ok("undo", list=True).data["changes"]]
    assert tools == ["undo", "delete", "delete", "move", "move", "create", "edit"]
    for _ in range(5):
        server.ok("undo")
    server.fails("NOT_FOUND", "undo")
    restored = snapshot(root)
    assert restored.pop("d/link")[1] == "run"
    assert restored == {
        "a.txt": ("-rw-r--r--", b"one\n"),
        "b.txt": ("-rw-r--r--", b"two\n"),
        "log": ("-rw-r--r--", DOTS.encode()),
        "d": ("drwxr-xr-x", None),
        "d/empty": ("drwxr-xr-x", None),
        "d/run": ("-rwxr-xr-x", b"#!/bin/sh\n"),
    }
