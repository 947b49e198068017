"""Wildcard patterns, for tool arguments, the access policy and ignore files alike.

They compile to RE2, because a backtracking engine needs years for `*a*a*a*a*a*a*a*a*b` and can't be
interrupted. Paths are matched between NULs, so one pass over a folder's joined names rules them all out.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

import bracex
import re2

from filesystem_mcp.errors import Code, Failure

MAX_ALTERNATIVES = 1000

_ONE = r"[^/\x00]"
_NOTHING = r"[^\x00-\x{10FFFF}]"
_TOKEN = re.compile(
    r"""\\(?P<escaped>.)
      | (?P<operator>[?*+@])\((?P<choices>[^()]*(?:\([^()]*\)[^()]*)*)\)
      | (?P<star>\*)(?:\*(?!\())*
      | (?P<one>\?)
      | \[(?P<negated>[!^]?+)(?P<members>(?:\[:[a-z]+:\]|\\.|[^\\])(?:\[:[a-z]+:\]|\\.|[^]\\])*+)\]
      | (?P<literal>.)""",
    re.VERBOSE | re.DOTALL,
)
_CLASS_MEMBER = re.compile(r"(\[:[a-z]+:\])|\\?(.)(?:-\\?(.))?", re.DOTALL)
_NAMED_CLASSES = re.compile(
    r"\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]"
)


def expand_braces(glob: str) -> list[str]:
    try:
        return list(bracex.expand(glob, keep_escapes=True, limit=MAX_ALTERNATIVES))
    except (bracex.ExpansionLimitException, RecursionError):
        raise Failure(
            Code.INVALID_INPUT,
            f"The glob expands to more than {MAX_ALTERNATIVES:,} alternatives.",
            "Use * or a [...] class in place of some braces.",
        ) from None


def translate(glob: str, *, anchored: bool, extended: bool = False) -> str:
    """Return the regex for `glob`: from the start of a path if `anchored`, else from any of its names.

    `extended` adds groups such as `@(a|b)`, and lets brackets and groups also match their own spelling.
    """
    *folders, name = glob.split("/")
    pieces = [f"(?:{_ONE}*/)*" if part == "**" else _translate_name(part, extended) + "/" for part in folders]
    pieces.append(r"[^\x00]+" if name == "**" else _translate_name(name, extended))
    return (r"\x00" if anchored else r"[\x00/]") + "".join(pieces) + r"\x00"


def _translate_name(glob: str, extended: bool) -> str:
    return "".join(_translate_token(token, extended) for token in _TOKEN.finditer(glob))


def _translate_token(token: re.Match[str], extended: bool) -> str:
    if operator := token["operator"]:
        as_spelt = _translate_name(operator, extended) + _translate_name(token[0][1:], extended)
        if not extended:
            return as_spelt
        choices = "|".join(_translate_name(choice, extended) for choice in token["choices"].split("|"))
        return f"(?:(?:{choices}){operator.strip('@')}|{as_spelt})"
    if token["members"]:
        one_of = _translate_class(token["members"], negated=bool(token["negated"]))
        return f"(?:{one_of}|{_literal(token[0])})" if extended else one_of
    if token["star"]:
        return _ONE + "*"
    return _ONE if token["one"] else _literal(token["escaped"] or token["literal"])


def _translate_class(members: str, *, negated: bool) -> str:
    ranges = []
    for named, first, last in _CLASS_MEMBER.findall(members):
        if named:
            if not _NAMED_CLASSES.fullmatch(named):
                return _NOTHING
            ranges.append(named)
            continue
        last = max(first, last)
        # Leave "/" out of a range that spans it.
        for low, high in ((first, min(last, ".")), (max(first, "0"), last)):
            if low <= high:
                ranges.append(f"{_literal(low)}-{_literal(high)}")
    if negated:
        return rf"[^/\x00{''.join(ranges)}]"
    return f"[{''.join(ranges)}]" if ranges else _NOTHING


def _literal(text: str) -> str:
    return "".join(char if char.isascii() and char.isalnum() else rf"\x{{{ord(char):X}}}" for char in text)


class PatternSet:
    """Translated globs, matched together. `fold` is applied to each path first."""

    def __init__(self, regexes: Iterable[str], fold: Callable[[str], str] | None = None) -> None:
        options = re2.Options()
        options.log_errors = False
        options.max_mem = 256 << 20
        patterns = re2.Set.SearchSet(options)
        try:
            for regex in regexes:
                patterns.Add(regex)
            patterns.Compile()
        except re2.error:
            raise Failure(Code.INVALID_INPUT, "The glob is too complex.", "Use a simpler one.") from None
        self._match: Callable[[bytes], list[int] | None] = patterns.Match
        self._fold = fold

    def matching(self, path: str) -> Sequence[int]:
        """Return the positions of the patterns that match `path`, in no order."""
        if self._fold:
            path = self._fold(path)
        return self._match(f"\0{path}\0".encode("utf-8", "surrogatepass")) or ()

    def select(self, prefix: str, names: Sequence[str]) -> dict[str, Sequence[int]]:
        """Return `matching(prefix + name)` for each name that any pattern matches."""
        if not names or not self.matching(prefix + ("\0" + prefix).join(names)):
            return {}
        if len(names) <= 8:
            return {name: hits for name in names if (hits := self.matching(prefix + name))}
        half = len(names) // 2
        return self.select(prefix, names[:half]) | self.select(prefix, names[half:])
