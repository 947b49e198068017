"""The globs that tools take, such as `pattern` and `exclude`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.globs import PatternSet, expand_braces, translate
from filesystem_mcp.sandbox.names import appearance, plain_form

_NEGATED_GROUP = re.compile(r"!(\([^()]*\))")
_WILDCARD = re.compile(r"[*?\[{]|[@+!]\(")


class Glob:
    """Matches paths relative to the searched folder. Without a `/`, a glob matches names at any depth.

    It ignores case unless it has a capital. `exact` turns both of these conveniences off.
    """

    def __init__(self, globs: Iterable[str], *, exact: bool = False) -> None:
        self._exact = exact
        self._regexes: list[str] = []
        self._vetoes: dict[int, PatternSet] = {}
        self._leads: list[str] = []
        self._dot_names: list[str] = []
        self._is_anchored = True
        for glob in globs:
            spelt = appearance(glob).replace(os.sep, "/")
            flags = "" if exact or spelt != spelt.lower() else "(?i)"
            # Braces that expand may also be meant as spelt, as in "{{name}}/{a,b}.txt".
            for alternative in dict.fromkeys([*expand_braces(spelt), spelt]):
                self._add(alternative, flags)
        self._patterns = PatternSet(self._regexes, plain_form)
        self._lead_patterns = PatternSet(self._leads, plain_form) if self._is_anchored else None
        self._dot_patterns = PatternSet(self._dot_names, plain_form) if self._dot_names else None

    def _add(self, glob: str, flags: str) -> None:
        anchored = self._exact or "/" in glob.rstrip("/")
        names = [name for name in glob.split("/") if name not in ("", ".")]
        if glob.endswith("/") or not names:
            names.append("**")

        def regex(names: Sequence[str], *, anchored: bool = anchored, negation: str = "*") -> str:
            positive = _NEGATED_GROUP.sub(negation, "/".join(names))
            return flags + translate(positive, anchored=anchored, extended=True)

        if _NEGATED_GROUP.search(glob):  # RE2 has no lookahead: "!(a)" is "*", unless "@(a)" matches too
            self._vetoes[len(self._regexes)] = PatternSet([regex(names, negation=r"@\1")], plain_form)
        self._regexes.append(regex(names))
        self._dot_names += [regex([name], anchored=False) for name in names if name.startswith(".")]
        self._is_anchored &= anchored and names[0] != "**"
        for count, name in enumerate(names, 1):
            if count < len(names) or name == "**":
                self._leads.append(regex(names[:count]))
            if name == "**":
                break

    def select(self, prefix: str, names: Sequence[str]) -> list[str]:
        """Return the names for which `prefix + name` matches."""
        hits = self._patterns.select(prefix, names)
        if not self._vetoes:
            return list(hits)
        return [
            name
            for name, found in hits.items()
            if any(i not in self._vetoes or not self._vetoes[i].matching(prefix + name) for i in found)
        ]

    def worth_entering(self, prefix: str, folders: list[str]) -> list[str]:
        return list(self._lead_patterns.select(prefix, folders)) if self._lead_patterns else folders

    def asks_for(self, dot_name: str) -> bool:
        """Whether the glob spells out this hidden name's dot."""
        return bool(self._dot_patterns and self._dot_patterns.matching(dot_name))


def file_glob(pattern: str | None, *, loose: bool = False) -> Glob | None:
    """If `loose`, a pattern with no wildcard matches the names that contain it."""
    if not pattern:
        return None
    _check(pattern)
    if not loose or _WILDCARD.search(pattern) or pattern.endswith("/") or pattern.startswith("./"):
        return Glob([pattern])
    return Glob([pattern + "*", f"**/*{pattern}*"])


def exclusion_glob(patterns: Sequence[str]) -> Glob | None:
    """`build/` and `build/**` both exclude the folder itself, so that it is never entered."""
    globs = []
    for pattern in filter(None, patterns):
        _check(pattern)
        folder = pattern.removesuffix("/**")
        globs.append(pattern.rstrip("/") if folder == pattern else "./" + folder)
    return Glob(globs) if globs else None


def _check(pattern: str) -> None:
    if os.path.isabs(pattern) or pattern.startswith(("/", "~/")) or ".." in pattern.split("/"):
        raise Failure(
            Code.INVALID_INPUT,
            f"The glob {pattern!r} must be relative to the searched folder.",
            "Put the folder in path, and only what is beneath it in the glob.",
        )
    if pattern.startswith("!") and not pattern.startswith("!("):
        raise Failure(
            Code.INVALID_INPUT,
            "A glob can't be negated with !.",
            "Use exclude. For a name that starts with !, write [\\!] in its place.",
        )
