"""Calls made while another process swaps a folder and a file for links that lead out.

RACE_CALLS sets how many calls each tool set gets, and RACE_SEED which ones.
"""

import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from contextlib import suppress

import pytest

from tests.boundary.support import deleting, editing, link_folder, moving, writing
from tests.boundary.swapper import INSIDE
from tests.support.files import contents, make

CALLS = int(os.environ.get("RACE_CALLS", 600))
SEED = int(os.environ.get("RACE_SEED", 1))
MARK = "BEYOND"
SIZE = 77_773
LEAK = re.compile(rf"{MARK}|size\W+{SIZE}\b")
FILES = ("file.csv", "spare.txt", "deep/file.csv")


def native_calls(file):
    folder = file.rpartition("/")[0] or "box"
    return [
        ("read", {"path": file}),
        ("read", {"paths": [file, "copy.csv", "copies/file.csv"], "tail": 2}),
        ("stat", {"path": file}),
        ("list", {"path": folder, "details": True}),
        ("list", {"maxDepth": 3}),
        ("find_files", {"pattern": "*"}),
        ("find_files", {"path": folder, "pattern": "*"}),
        ("search_text", {"searchPattern": "needle", "context": 1}),
        ("search_text", {"path": file, "searchPattern": "needle", "context": 1}),
        ("diff", {"a": "steady/file.csv", "b": file}),
        ("diff", {"a": "steady", "b": folder}),
        ("create", writing(file, INSIDE)),
        ("create", writing(f"{folder}/made/new.txt", INSIDE)),
        ("create", {"files": [{"path": file, "content": "2,more\n", "append": True}]}),
        ("edit", editing(file, "needle", "needle ")),
        ("patch", {"path": file, "diff": "@@ -1 +1,2 @@\n needle,word\n+3,patched\n"}),
        (
            "replace_text",
            {"path": folder, "searchPattern": "word", "replacement": "words", "returnDiff": True},
        ),
        ("move", moving(file, "copy.csv", copy=True, overwrite=True)),
        ("move", moving(folder, "copies", copy=True, overwrite=True)),
        ("move", moving("steady/file.csv", file, copy=True, overwrite=True)),
        ("move", moving("box/spare.txt", "box/deep/file.csv", overwrite=True)),
        ("delete", deleting("box/spare.txt")),
        ("delete", deleting("box/deep")),
        ("undo", {}),
    ]


def reference_calls(file):
    folder = file.rpartition("/")[0] or "box"
    return [
        ("read_text_file", {"path": file}),
        ("read_multiple_files", {"paths": [file, "box/file.csv"]}),
        ("get_file_info", {"path": file}),
        ("list_directory_with_sizes", {"path": folder}),
        ("directory_tree", {"path": "."}),
        ("search_files", {"path": ".", "pattern": "**"}),
        ("write_file", {"path": file, "content": INSIDE}),
        ("edit_file", editing(file, "needle", "needle ")),
        ("create_directory", {"path": f"{folder}/made"}),
        ("move_file", {"source": "box/spare.txt", "destination": "box/moved.txt"}),
        ("move_file", {"source": "box/moved.txt", "destination": "box/spare.txt"}),
    ]


def stamps(folder):
    """Even a hard link made and removed again would show in ctime."""
    places = {path: path.lstat() for path in [folder, *folder.rglob("*")]}
    return {path: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in places.items()}


@pytest.fixture
def arena(base, pytestconfig):
    root, outside = base / "root", base / "outside"
    make(root, {f"{folder}/{name}": INSIDE for name in FILES for folder in ("box", "steady")})
    marked = f"needle,word\n1,{MARK}\n".ljust(SIZE, "\n")
    make(outside, dict.fromkeys([*FILES, f"{MARK}.txt", f"deep/{MARK}.txt"], marked))
    link_folder(outside, base / "probe")  # skips where links can't be made
    command = [sys.executable, "-m", "tests.boundary.swapper", root, outside]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=pytestconfig.rootpath) as swapper:
        while not os.path.lexists(root / "note.txt"):
            assert swapper.poll() is None
        yield root, outside, swapper


def test_the_swapper_defeats_checking_a_path_and_then_opening_it(arena):
    root, _, _ = arena
    fooled = set()
    for _ in range(1_000_000):
        for path in {root / "box/file.csv", root / "note.txt"} - fooled:
            with suppress(OSError):
                if path.resolve().is_relative_to(root) and MARK in path.read_text():
                    fooled.add(path)
        if len(fooled) == 2:
            break
    assert len(fooled) == 2


@pytest.mark.timeout(120 + CALLS // 10)
@pytest.mark.parametrize(("tools", "calls_on"), [("native", native_calls), ("reference", reference_calls)])
def test_nothing_outside_is_read_listed_or_written(arena, start, tools, calls_on):
    root, outside, swapper = arena
    before, server = stamps(outside), start(root, "--tools", tools)
    calls = [call for file in ("note.txt", *(f"box/{name}" for name in FILES)) for call in calls_on(file)]
    outcomes = Counter()
    for tool, arguments in random.Random(SEED).choices(calls, k=CALLS):
        result = server.call(tool, **arguments)
        assert not LEAK.search(json.dumps(result.raw)), (tool, arguments)
        outcomes["refused" if result.is_error else "answered"] += 1
    assert swapper.poll() is None
    swapper.communicate()

    print(tools, dict(outcomes))
    assert stamps(outside) == before
    assert not [name for name, data in contents(root).items() if MARK in name or MARK.encode() in data]
    assert min(outcomes["refused"], outcomes["answered"]) > CALLS // 20
    assert "Traceback" not in server.log
