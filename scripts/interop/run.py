"""Check the server against the official clients and the conformance suite.

    python scripts/interop/run.py
    python scripts/interop/run.py --install wheel git --tree ~/linux --symbol "int __init rest_init"

Needs Node 22 or later, npm, git and diff. All that it installs goes into a temporary folder.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
sys.path.insert(0, str(CHECKOUT))

from tests.protocol.support import HttpServer  # noqa: E402
from tests.support.client import COMMAND, LEGACY, MODERN, environment  # noqa: E402

PACKAGES = ("@modelcontextprotocol/client@2.6.0", "@modelcontextprotocol/conformance@0.2.0-alpha.12")
SCENARIOS = {
    LEGACY: ("server-initialize", "ping"),
    MODERN: ("caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"),
}
IN_BOTH_ERAS = ("tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")
# These call tools that only the suite's own test server has.
NEED_TEST_TOOLS = {
    "sep-2575-server-rejects-undeclared-capability",
    "sep-2575-missing-capability-http-400",
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2575-server-sends-prompts-list-changed-on-subscription",
    "sep-2575-server-sends-tools-list-changed-on-subscription",
}
SECONDS_PER_STEP = 600


def run(*command, check=True, **options):
    command = [shutil.which(command[0]) or command[0], *map(str, command[1:])]
    return subprocess.run(command, check=check, timeout=SECONDS_PER_STEP, **options)


def installed(source, work):
    """Return the command of a server that is installed from `source`, outside the checkout."""
    if source == "current":
        return COMMAND
    pip = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
    target = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", work / "dist", CHECKOUT)
        (target,) = (work / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", work / source)
    run(*pip, "--python", work / source, "install", target)
    return [shutil.which("filesystem-mcp", path=work / source / ("Scripts" if os.name == "nt" else "bin"))]


def check_conformance(work):
    """Yield each scenario's name, its outcome and whether that is a pass."""
    suite = work / "node_modules/@modelcontextprotocol/conformance/dist/index.js"
    with HttpServer(work / "served", home=work / "home") as server:
        for era, scenarios in SCENARIOS.items():
            for scenario in (*scenarios, *IN_BOTH_ERAS):
                output = work / "results" / era / scenario
                options = ("--url", server.url, "--scenario", scenario, "--spec-version", era, "-o", output)
                run("node", suite, "server", *options, check=False, capture_output=True)
                checks = [c for file in output.rglob("checks.json") for c in json.loads(file.read_bytes())]
                passed = sum(check["status"] == "SUCCESS" for check in checks)
                others = {c["id"]: c for c in checks if c["status"] not in ("SUCCESS", "INFO")}
                failed = [
                    f"{name}: {c.get('errorMessage')}"
                    for name, c in others.items()
                    if name not in NEED_TEST_TOOLS
                ]
                outcome = f"{passed} passed, {len(failed)} failed, {len(others) - len(failed)} left out"
                yield f"{scenario}, {era}", "\n    ".join([outcome, *failed]), passed and not failed


def check_clients(source, work, tree, symbol):
    """Each client edits `symbol` in a copy of `tree`, which must then differ in that line alone."""
    command, served = installed(source, work), work / "served"
    copy, draft, outside = served / "tree", served / "drafts/draft.txt", served / "outside/note.txt"
    clients = {"Python": (sys.executable, HERE / "client.py"), "TypeScript": ("node", work / "client.mjs")}
    arguments = [str(copy), str(draft.parent), "--root-boundary", str(served)]
    for client, era, transport in itertools.product(clients, (LEGACY, MODERN), ("stdio", "HTTP")):
        for file, content in ((draft, "draft"), (outside, "outside")):
            file.parent.mkdir(exist_ok=True)
            file.write_text(content)
        job = {"era": era, "symbol": symbol, "replacement": f"{symbol} /* checked */", "url": None}
        job |= {"command": [*command, *arguments], "draft": str(draft), "outside": str(outside)}
        with ExitStack() as servers:
            if transport == "HTTP":
                job["url"] = servers.enter_context(
                    HttpServer(*arguments, home=work / "home", command=command)
                ).url
            ended = run(
                *clients[client], json.dumps(job), check=False, cwd=work, env=environment(work / "home")
            )
        lines = run(
            "diff", "-r", "--no-dereference", tree, copy, check=False, capture_output=True, text=True
        ).stdout.splitlines()
        is_alone = len(lines) == 5 and lines[4][1:] == lines[2][1:].replace(symbol, job["replacement"])
        outcome = f"exit {ended.returncode}, " + ("that change alone" if is_alone else f"diff: {lines[:9]}")
        yield f"{client}, {era}, {transport}, from {source}", outcome, is_alone and not ended.returncode
        if is_alone:
            changed = Path(lines[0].partition(f" {copy}")[2].lstrip("/\\"))
            shutil.copyfile(tree / changed, copy / changed)


def link_or_copy(source, destination):
    """An edit replaces a hard-linked file under one name only, so the original is safe."""
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--install", nargs="*", choices=("current", "wheel", "git"), default=["current"])
    parser.add_argument("--tree", type=Path, help="a source tree to copy and edit (default: a tiny one)")
    parser.add_argument("--symbol", default="int answer(void)", help="text that is in the tree once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name).resolve()
        for folder in ("home", "served", "sample"):
            (work / folder).mkdir()
        (work / "sample/answer.c").write_text("int answer(void)\n{\n\treturn 42;\n}\n")
        tree = (options.tree or work / "sample").resolve()
        shutil.copytree(tree, work / "served/tree", symlinks=True, copy_function=link_or_copy)
        shutil.copy(HERE / "client.mjs", work)
        run("npm", "install", "--silent", "--ignore-scripts", "--prefix", work, *PACKAGES)
        checks = [check_clients(source, work, tree, options.symbol) for source in options.install]
        failures = 0
        for name, outcome, is_pass in itertools.chain(check_conformance(work), *checks):
            print(f"{'ok  ' if is_pass else 'FAIL'} {name}: {outcome}", flush=True)
            failures += not is_pass
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
