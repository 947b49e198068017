"""The ASCII strings that every match of a query must hold, so that most files need no regex at all.

Only ASCII, because it is spelt alike in UTF-8 and in the legacy encodings. Where the pattern says
something that isn't understood here, less is required: that costs time, never a match.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from filesystem_mcp.text.matching import Query

AnyOf = frozenset[bytes]
_Reading = Callable[[re.Match[str]], str]
"""Gives the character that a token stands for, if it is of the kind that is being gathered."""

_MIN_LENGTH = 2
_MAX_LENGTH = 32
_MAX_CLAUSES = 4
_MAX_CHOICES = 64
_MAX_NESTING = 50
_PLAIN_RUN = re.compile(r"[\t -~]+")
_TOKEN = re.compile(
    r"""(?P<flags>\(\?[a-zA-Z-]*\))
      | (?P<open>\((?:\?(?:P?<\w+>|[a-zA-Z-]*:))?)
      | (?P<close>\))
      | (?P<bar>\|)
      | (?P<optional>(?:[*?]|\{0+(?:,\d*)?\})\??)
      | (?P<repeated>(?:\+|\{\d+(?:,\d*)?\})\??)
      | \\(?P<escaped>[ -/:-@\[-`{-~])
      | (?P<unknown>\[\^?+(?:\[:\^?[a-z]+:\]|\\.|[^\\])(?:\[:\^?[a-z]+:\]|\\.|[^]\\])*+\]
          | \\[xpP]\{[^}]*\} | \\x.. | \\[pP]. | \\\d+ | \\. | [.^$] | [^\t -~])
      | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Required:
    clauses: tuple[AnyOf, ...]
    """A match holds one string of each clause, the most telling clause first."""
    any_case: bool
    """If so, the strings are in lower case."""
    non_ascii: bool
    """Whether a match must hold a character beyond ASCII."""


def required_by(query: Query) -> Required:
    pattern = query.pattern
    any_case = not query.case_sensitive or (query.is_regex and bool(re.search(r"\(\?[a-zA-Z]*i", pattern)))
    if not query.is_regex:
        composed = query.spellings[0]  # taking its accents apart only adds ASCII
        clauses = [frozenset([run.encode()]) for run in _PLAIN_RUN.findall(composed)]
        non_ascii = not composed.casefold().isascii()
    elif r"\Q" in pattern or pattern.count("(") > _MAX_NESTING:
        clauses, non_ascii = [], False
    else:
        tokens = [token for token in _TOKEN.finditer(pattern) if token.lastgroup != "flags"]
        clauses = _alternation(deque(tokens), _ascii_character)
        non_ascii = bool(_alternation(deque(tokens), _other_character))
    useful = {
        frozenset((text.lower() if any_case else text)[:_MAX_LENGTH] for text in clause)
        for clause in clauses
        if _strength(clause) >= _MIN_LENGTH and len(clause) <= _MAX_CHOICES
    }
    best_first = sorted(useful, key=lambda clause: (-_strength(clause), sorted(clause)))
    return Required(tuple(best_first[:_MAX_CLAUSES]), any_case, non_ascii)


def _strength(clause: AnyOf) -> int:
    return min(map(len, clause))


def _ascii_character(token: re.Match[str]) -> str:
    return token["plain"] or token["escaped"] or ""


def _other_character(token: re.Match[str]) -> str:
    return token[0] if len(token[0]) == 1 and not token[0].casefold().isascii() else ""


def _alternation(tokens: deque[re.Match[str]], character_of: _Reading) -> list[AnyOf]:
    branches = [_sequence(tokens, character_of)]
    while tokens and tokens.popleft().lastgroup == "bar":  # or else this consumes the group's ")"
        branches.append(_sequence(tokens, character_of))
    if len(branches) == 1:
        return branches[0]
    if not all(branches):
        return []
    return [frozenset().union(*(max(branch, key=_strength) for branch in branches))]


def _sequence(tokens: deque[re.Match[str]], character_of: _Reading) -> list[AnyOf]:
    clauses: list[AnyOf] = []
    runs = [""]
    while tokens and tokens[0].lastgroup not in ("bar", "close"):
        token = tokens.popleft()
        inner = _alternation(tokens, character_of) if token.lastgroup == "open" else []
        quantifiers = set()
        while tokens and tokens[0].lastgroup in ("optional", "repeated"):
            quantifiers.add(tokens.popleft().lastgroup)
        character = character_of(token)
        if "optional" not in quantifiers:
            clauses += inner
            runs[-1] += character
        if quantifiers or not character:
            runs.append("")
    return clauses + [frozenset([run.encode()]) for run in runs if run]
