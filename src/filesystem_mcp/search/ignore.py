"""Ignore files, applied as git applies them."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache

from filesystem_mcp.errors import Failure
from filesystem_mcp.globs import PatternSet, translate
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

ALWAYS_IGNORED = frozenset({".git", ".hg", ".svn", ".bzr", ".jj", "node_modules", "__pycache__"})
MARKERS = frozenset({".git", ".gitignore", ".ignore"})
"""The entries that change which rules hold in their folder."""

_MAX_FILE_SIZE = 4 << 20
_UNTIL_TRAILING_SPACES = re.compile(r"(?:\\.|[^\\ ]| ++(?!$))*+")


class _RuleFile:
    def __init__(self, data: bytes) -> None:
        self._rules: list[tuple[bool, bool]] = []  # (ignores, only folders)
        regexes = []
        for line in os.fsdecode(data).removeprefix("\ufeff").split("\n"):
            kept = _UNTIL_TRAILING_SPACES.match(line.removesuffix("\r"))
            rule = kept[0] if kept and not line.startswith("#") else ""
            if glob := rule.removeprefix("!").removesuffix("/"):
                self._rules.append((not rule.startswith("!"), rule.endswith("/")))
                regexes.append(translate(glob.removeprefix("/"), anchored="/" in glob))
        self._patterns = PatternSet(regexes)

    def verdicts(self, prefix: str, names: list[str], folders: list[str]) -> dict[str, bool]:
        """Return, for each name that a rule covers, whether the last such rule ignores it."""
        verdicts, found = {}, self._patterns.select(prefix, names)
        folder_names = set(folders) if found else ()
        for name, hits in found.items():
            for index in sorted(hits):
                ignores, only_folders = self._rules[index]
                if not only_folders or name in folder_names:
                    verdicts[name] = ignores
        return verdicts


_parse = lru_cache(maxsize=2048)(_RuleFile)
_Layers = tuple[tuple[int, _RuleFile], ...]
"""Rule files, weakest first, each with the depth of its folder."""


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The rules in force in one folder. Those of `.ignore` files beat git's."""

    git: _Layers = ()
    own: _Layers = ()

    def entering(self, trail: Trail, folder: Location, present: Container[str]) -> IgnoreRules:
        """Return the rules for a child `folder`, in which some of the `MARKERS` are `present`."""
        git, own = self.git, self.own
        if ".git" in present:  # a repository of its own takes no rules from one around it
            git = _load(trail, folder, ".git", "info", "exclude")
        if ".gitignore" in present:
            git += _load(trail, folder, ".gitignore")
        if ".ignore" in present:
            own += _load(trail, folder, ".ignore")
        return self if git is self.git and own is self.own else IgnoreRules(git, own)

    def ignored(self, folder: Location, names: list[str], folders: list[str]) -> frozenset[str]:
        verdicts: dict[str, bool] = {}
        for depth, rules in self.git + self.own:
            verdicts |= rules.verdicts("/".join((*folder[depth:], "")), names, folders)
        always = ALWAYS_IGNORED.intersection(names)
        return always.union(name for name in verdicts if verdicts[name]) if verdicts else always


def _load(trail: Trail, folder: Location, *names: str) -> _Layers:
    try:
        with trail.open(folder.join(*names)) as file:
            return ((len(folder), _parse(file.whole(_MAX_FILE_SIZE))),)
    except (OSError, Failure):  # rules that can't be read hide nothing
        return ()
