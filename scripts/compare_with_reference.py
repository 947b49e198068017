"""Send the same seeded calls to the reference server and to `--tools reference`, and compare the outcomes.

    python scripts/compare_with_reference.py [--calls N] [--seed N] [--peer PATH/dist/index.js]

Each call goes to both servers, on one tree in one state. The results and the trees after them must be equal,
or differ in one of the ways that docs/switching.md lists. Needs Node and a POSIX system.
"""

import argparse
import difflib
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.comparison.calls import FOLDERS, ROOTS, random_call, random_tree
from scripts.comparison.excuses import RULES, Case, Outcome
from tests.support.client import Server
from tests.support.files import snapshot

PACKAGE, VERSION = "@modelcontextprotocol/server-filesystem", "2026.8.31"
CALLS_PER_TREE = 100
EQUAL, SAME_ERROR = "equal", "the same error, in other words after its marker"
UNEXPLAINED, EXCUSED = "unexplained", "differ on purpose, for one or more of these reasons:"
MARKER = re.compile(r"Access denied|E[A-Z]+:|MCP error -32602:|")
ITEM_ERROR = re.compile(rf"^(.*: Error - (?:{MARKER.pattern})).*$", re.MULTILINE)


def state_of(base):
    return {f"{top}/{name}": entry for top in FOLDERS for name, entry in snapshot(base / top).items()}


def restore(base, state):
    for top in FOLDERS:
        shutil.rmtree(base / top, ignore_errors=True)
        (base / top).mkdir()
    for name, (mode, content) in sorted(state.items()):
        if mode[0] == "d":
            (base / name).mkdir()
        elif mode[0] == "l":
            (base / name).symlink_to(content)
        else:
            (base / name).write_bytes(content)
            (base / name).chmod(int(re.sub("[rwx]", "1", mode[1:]).replace("-", "0"), 2))


def outcome_of(server, base, tool, arguments):
    result = server.call(tool, **arguments)
    return Outcome(result.is_error, result.blocks, result.raw.get("structuredContent"), state_of(base))


def by_markers(outcome):
    """Return the outcome with each error cut down to the start that callers go by."""
    if ITEM_ERROR.match(outcome.text) or not outcome.is_error:
        return outcome.with_text(ITEM_ERROR.sub(r"\1", outcome.text)) if outcome.text else outcome
    return outcome.with_text(MARKER.match(outcome.text)[0])


def verdicts(case, theirs):
    if theirs == case.ours:
        return [EQUAL]
    reasons = []
    for rule in RULES:
        if by_markers(theirs) == by_markers(case.ours):
            break
        if (due := rule(case, theirs)) != theirs:
            theirs = due
            reasons.append(rule.__doc__)
    return (reasons or [SAME_ERROR]) if by_markers(theirs) == by_markers(case.ours) else [UNEXPLAINED]


def report(number, case, theirs):
    trees = "agree" if theirs.disk == case.ours.disk else "differ"
    print(f"#{number} {case.tool} {case.arguments}; the trees {trees}")
    texts = (side.text.split("\n") for side in (theirs, case.ours))
    print(*difflib.unified_diff(*texts, "reference", "ours", n=0, lineterm=""), sep="\n")


def text_of(server, tool, arguments, **changes):
    return server.call(tool, **arguments | changes).text


def compare(peer, own, base, calls, seed):
    chance, counts, tools, reasons = random.Random(seed), Counter(), Counter(), Counter()
    for number in range(calls):
        if number % CALLS_PER_TREE == 0:
            restore(base, random_tree(chance))
            before = state_of(base)
        tool, arguments = random_call(chance, base, before)
        theirs = outcome_of(peer, base, tool, arguments)
        if theirs.disk != before:
            restore(base, before)
        ours = outcome_of(own, base, tool, arguments)
        case = Case(tool, arguments, str(base), before, ours, partial(text_of, peer, tool, arguments))
        found = verdicts(case, theirs)
        tools[tool] += 1
        before = ours.disk
        if found[0] in (EQUAL, SAME_ERROR, UNEXPLAINED):
            counts[found[0]] += 1
        else:
            counts[EXCUSED] += 1
            reasons.update(found)
        if found == [UNEXPLAINED]:
            report(number, case, theirs)
    print(f"{calls} calls, seed {seed}: " + ", ".join(f"{n} {tool}" for tool, n in tools.most_common()))
    for verdict in (EQUAL, SAME_ERROR, UNEXPLAINED, EXCUSED):
        print(f"{counts[verdict]:6} {verdict}")
    for reason, count in reasons.most_common():
        print(f"{count:12} {reason}")
    return counts[UNEXPLAINED]


def installed_peer(folder):
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, f"{PACKAGE}@{VERSION}"], check=True)
    return folder / "node_modules" / PACKAGE / "dist" / "index.js"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", type=Path, help="its dist/index.js (default: install it from npm)")
    options = parser.parse_args()
    if not shutil.which("node"):
        parser.error("node is not on PATH")
    os.environ |= {"TZ": "UTC", "LC_ALL": "C.UTF-8"}
    with tempfile.TemporaryDirectory() as temporary:
        base = Path(temporary).resolve()
        command = ["node", str(options.peer or installed_peer(base / "peer"))]
        restore(base, {})
        roots = [base / name for name in ROOTS]
        with (
            Server(*roots, home=base, command=command) as peer,
            Server("--tools", "reference", *roots, home=base) as own,
        ):
            return 1 if compare(peer, own, base, options.calls, options.seed) else 0


if __name__ == "__main__":
    sys.exit(main())
