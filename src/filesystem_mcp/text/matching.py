"""What a search pattern matches. RE2 alone decides, on UTF-8."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import re2

from filesystem_mcp.errors import Code, Failure

_WORD = r"\pL\pM\pN_"


@dataclass(frozen=True, slots=True)
class Query:
    pattern: str
    is_regex: bool = False
    case_sensitive: bool = False
    whole_word: bool = False

    @property
    def spellings(self) -> list[str]:
        """Of plain text: with its accents joined to their letters, and apart, which looks the same."""
        forms = [unicodedata.normalize("NFC", self.pattern), unicodedata.normalize("NFD", self.pattern)]
        return list(dict.fromkeys(forms)) if self.pattern in forms else [self.pattern]


class Match(Protocol):
    def span(self, group: int = 0) -> tuple[int, int]: ...

    def group(self, group: int) -> bytes | None: ...


class Matcher:
    """With `by_line`, no match holds a line end, and `^` and `$` mean a line's ends instead of the text's."""

    def __init__(self, query: Query, *, by_line: bool) -> None:
        options = re2.Options()
        options.log_errors = False
        options.case_sensitive = query.case_sensitive
        options.never_nl = by_line
        options.never_capture = by_line and not query.whole_word
        options.max_mem = 64 << 20
        pattern = query.pattern if query.is_regex else "|".join(map(re2.escape, query.spellings))
        bare, flags = _compile(pattern, options), "(?m)" * by_line
        self.group_count: int = bare.groups
        self.group_numbers: dict[bytes, int] = dict(bare.groupindex)
        self.first_group = int(query.whole_word)
        """The group that holds the pattern's match; the pattern's own groups follow it."""
        if query.whole_word:
            # RE2 has no lookaround and its \b knows only ASCII, so what precedes is checked in `first`.
            pattern = f"({pattern})(?:(?m:$)|[^{_WORD}])"
            self._ends_in_word = _compile(rf"[{_WORD}]\z", re2.Options()).search
            self._search_next_word = _compile(f"{flags}(?:(?m:^)|[^{_WORD}]){pattern}", options).search
        self._search = _compile(flags + pattern, options).search

    def first(self, data: bytes, start: int, end: int | None = None) -> Match | None:
        match: Match | None = self._search(data, start, end)
        if self.first_group and match:
            begin = match.span()[0]
            if self._ends_in_word(data[max(begin - 4, 0) : begin]):
                # In one pass: trying each later place in turn would cost `id.*` the whole line every time.
                match = self._search_next_word(data, begin, end)
        return match

    def matches(self, data: bytes, start: int = 0, end: int | None = None) -> Iterator[Match]:
        limit = len(data) if end is None else end
        while start <= limit and (match := self.first(data, start, end)):
            yield match
            begin, start = match.span(self.first_group)
            if start == begin:
                start = _next_character(data, start)


def _next_character(data: bytes, offset: int) -> int:
    offset += 1
    while offset < len(data) and data[offset] & 0xC0 == 0x80:
        offset += 1
    return offset


def _compile(pattern: str, options: re2.Options) -> re2._Regexp:
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise Failure(
            Code.INVALID_INPUT,
            f"The regex is not valid: {reason}",
            "The syntax is RE2's: no lookaround or backreferences. For plain text, leave isRegex out.",
        ) from None
