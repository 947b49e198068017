"""This set's globs: anchored at the searched folder, case-sensitive, and negated by a leading `!`."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Sequence

from filesystem_mcp.globs import expand_braces
from filesystem_mcp.search.patterns import Glob

_NEGATION = re.compile(r"(?:!(?!\())*")
_NAME_AT_ANY_DEPTH = re.compile(r"\*\*/(?!\.\Z)([\w .*{,}-]+)", re.ASCII)


class NameGlob(Glob):
    """`**/` and a name with only `*` and braces: the usual search, which needs no look at the folders."""

    def __init__(self, name: str, *, exact: bool) -> None:
        super().__init__(["**/" + name], exact=exact)
        # `fnmatch` puts each star in an atomic group, so there is no runaway backtracking.
        regex = "|".join(map(fnmatch.translate, {name, *expand_braces(name)}))
        self._matches = re.compile(regex, 0 if exact else re.IGNORECASE).match

    def select(self, prefix: str, names: Sequence[str]) -> list[str]:
        return list(filter(self._matches, names))


class Pattern:
    def __init__(self, text: str) -> None:
        glob = _NEGATION.sub("", text, 1)
        self.is_negated = (len(text) - len(glob)) % 2 == 1
        self._exact = _compiled(glob, exact=True) if glob else None
        self.widest = None if self.is_negated else self._exact
        """Matches all that this does, and where that is plain also what differs only in case."""
        if self.widest and glob == glob.lower() and not re.search(r"[\[!]", glob):
            self.widest = _compiled(glob, exact=False)

    def select(self, prefix: str, names: Sequence[str]) -> list[str]:
        hits = self._exact.select(prefix, names) if self._exact else []
        return list(set(names).difference(hits)) if self.is_negated else hits


def exclusions(texts: Sequence[str]) -> tuple[Glob | None, list[Pattern]]:
    """Return the plain patterns as one glob, and the negated ones. One with no `*` matches at any depth."""
    plain = [text for text in texts if text and not text.startswith("!")]
    globs = [text if "*" in text or text.startswith(("./", "/")) else f"**/{text}" for text in plain]
    return Glob(globs, exact=True) if globs else None, [Pattern(t) for t in texts if t.startswith("!")]


def _compiled(glob: str, *, exact: bool) -> Glob:
    if simple := _NAME_AT_ANY_DEPTH.fullmatch(glob):
        return NameGlob(simple[1], exact=exact)
    return Glob(["./" + glob], exact=exact)
