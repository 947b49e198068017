"""Measure the installed server, and print the ratios as Markdown tables.

Needs Debian 12, micromamba and this project's dev extra. The first run downloads and generates
about 4 GB. Exits with 1 if a result is wrong; a missed target is only marked.
"""

import argparse
import os
import platform
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.bench import Bench, compile_bytecode
from benchmarks.sections import SECTIONS
from benchmarks.table import print_table


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:10} {run.__doc__}" for name, run in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument(
        "--cache",
        type=Path,
        default=user_cache_path("filesystem-mcp-benchmarks"),
        metavar="DIR",
        help="where peers and trees are kept, and where files are written (default: %(default)s)",
    )
    parser.add_argument(
        "--command",
        type=Path,
        default=Path(sys.executable).with_name("filesystem-mcp"),
        metavar="PATH",
        help="the server, in a virtual environment (default: %(default)s)",
    )
    parser.add_argument(
        "--rounds", type=int, default=3, metavar="N", help="quick calls get 100 times as many (default: 3)"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}: choose from {', '.join(SECTIONS)}")
    if not arguments.command.is_file():
        parser.error(f"{arguments.command} is not installed")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    command, cache = arguments.command.absolute(), arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    compile_bytecode(command)
    print(f"Medians of {arguments.rounds} or more rounds, on {os.cpu_count()} {platform.machine()} cores.")
    failures = 0
    for name in arguments.sections or SECTIONS:
        section, start = SECTIONS[name], time.monotonic()
        with tempfile.TemporaryDirectory(dir=cache) as scratch, ExitStack() as cleanup:
            bench = Bench(command, cache, arguments.rounds, Path(scratch), cleanup)
            failures += print_table(f"{name}: {section.__doc__}", section(bench))
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
    if failures:
        sys.exit(f"FAILED: {failures} of the rows had a wrong result, or none.")


if __name__ == "__main__":
    main()
