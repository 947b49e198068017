"""One search, put in the same terms to a server and to ripgrep, and how their lines are compared."""

import os
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path

from benchmarks import supplies
from benchmarks.client import GaveUp, Json, Server
from benchmarks.timing import Contender, inequality
from filesystem_mcp.sandbox.policy import SECRETS

Lines = dict[tuple[str, int], str]
"""Text by file and line number."""

_CLIPPED_PAST = 500


@dataclass(frozen=True)
class Query:
    pattern: str
    regex: bool = False
    cased: bool = False
    word: bool = False

    def __str__(self) -> str:
        options = ["regex"] * self.regex + ["exact case"] * self.cased + ["whole word"] * self.word
        return f"`{self.pattern}`" + f" ({', '.join(options)})" * bool(options)


@dataclass(frozen=True)
class Tree:
    name: str
    root: Path
    include_ignored: bool = False

    def search(self, server: Server, query: Query) -> Contender:
        arguments = {
            "searchPattern": query.pattern,
            "isRegex": query.regex,
            "caseSensitive": query.cased,
            "includeIgnored": self.include_ignored,
            "maxResults": 10_000,
            **({"wholeWord": True} if query.word else {}),  # j0hanz has no such argument
        }
        return Contender(server.name, partial(server.pages, "search_text", **arguments), _page_lines)

    def ripgrep(self, cache: Path, query: Query) -> Contender:
        command = [
            str(supplies.ripgrep(cache)),
            *("--no-config", "--line-number", "--null"),
            *("--no-require-git", "--no-ignore-parent", "--no-ignore-global"),
            "--glob=!.*",  # or it would search the hidden files that a .gitignore exempts
            *["--no-ignore"] * self.include_ignored,
            *["--fixed-strings"] * (not query.regex),
            *["--ignore-case"] * (not query.cased),
            *["--word-regexp"] * query.word,
            *("--regexp", query.pattern, "."),
        ]
        run = partial(subprocess.run, command, cwd=self.root, capture_output=True)
        return Contender("ripgrep", run, _ripgrep_lines)


def linux(cache: Path) -> Tree:
    return Tree("Linux", supplies.linux(cache))


def node_modules(cache: Path) -> Tree:
    return Tree("node_modules", supplies.web_project(cache), include_ignored=True)


def line_difference(found: Lines, expected: Lines) -> str:
    return inequality(set(found), set(expected)) or next(
        (
            f"{inequality(text, expected[place])} at {place}"
            for place, text in found.items()
            if text != expected[place] and not _is_clip(text, expected[place])
        ),
        "",
    )


def _is_clip(text: str, line: str) -> bool:
    return len(line) > _CLIPPED_PAST <= len(text) and text.removeprefix("…").removesuffix("…") in line


def _page_lines(pages: list[Json]) -> Lines:
    matches = [match for page in pages for match in page["matches"]]
    lines = {(match["file"], match["line"]): match["content"] for match in matches}
    if len(lines) < len(matches):
        raise GaveUp("its pages repeat a line")
    return lines


def _ripgrep_lines(process: subprocess.CompletedProcess[bytes]) -> Lines:
    process.check_returncode()  # a query that finds nothing would prove nothing
    lines = {}
    for row in process.stdout.split(b"\n"):
        path, is_match, rest = row.partition(b"\0")
        if is_match and not _is_denied(file := os.fsdecode(path).removeprefix("./")):
            number, _, text = rest.partition(b":")
            lines[file, int(number)] = text.removesuffix(b"\r").decode(errors="replace")
    return lines


@cache
def _is_denied(file: str) -> bool:
    return any(fnmatch(os.path.basename(file).lower(), glob) for glob in SECRETS)
