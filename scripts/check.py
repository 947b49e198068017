"""Set up if need be, and run every check: `python3 scripts/check.py [pytest arguments]`."""

import subprocess
import sys

from environment import CHECKOUT, prepare, program

CHECKS = (
    ("ruff", "check"),
    ("ruff", "format", "--check"),
    *(("mypy", f"--platform={platform}") for platform in ("linux", "darwin", "win32")),
    ("lint-imports",),
    ("deptry", "src"),
    ("vulture",),  # the source alone, so that code which only tests use counts as dead
    ("vulture", "src", "tests", "scripts", "benchmarks"),
    ("pytest", "--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "-q", *sys.argv[1:]),
)

prepare(for_development=True)
failed = []
for name, *arguments in CHECKS:
    print(f"\n== {name}", *arguments, flush=True)
    if subprocess.run([program(name), *arguments], cwd=CHECKOUT).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
