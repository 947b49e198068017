"""Replacing every match of a query in a text."""

from __future__ import annotations

import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job
from filesystem_mcp.text.line_ends import respelled
from filesystem_mcp.text.matching import Match, Matcher, Query

_TOKEN = re.compile(rb"\$(?:([$&`'])|(\d\d?)|<([^>]*)>)")
_NAMES_CR = re.compile(r"\r|\\(?:r|x0[dD]|015)")

_Piece = bytes | Callable[[Match, bytes], bytes]


class Replacer:
    """A regex's replacement expands `$1`, `$<name>`, `$&`, ``$` ``, `$'` and `$$`; a literal one, nothing.

    Unless the pattern names CR, it sees CRLF as LF, and new lines end as their neighbours do.
    """

    def __init__(self, query: Query, replacement: str, max_size: int) -> None:
        if not query.is_regex and "\r" in replacement:  # both were copied from a CRLF file
            query = replace(query, pattern=query.pattern.replace("\r\n", "\n"))
        self._query, self._replacement, self._max_size = query, replacement, max_size
        self._sees_cr = bool(_NAMES_CR.search(query.pattern) if query.is_regex else "\r" in query.pattern)
        self._matcher = Matcher(query, by_line=False)
        self._any_case = Matcher(replace(query, case_sensitive=False), by_line=False)
        self._pieces = list(self._parse(replacement.encode())) if query.is_regex else [replacement.encode()]
        is_plain = query.case_sensitive and not (query.is_regex or query.whole_word or query.spellings[1:])
        self._is_plain = is_plain and "\n" not in query.pattern + replacement

    def apply(self, content: str, job: Job) -> tuple[str, int]:
        """Return the new content and the number of matches."""
        if self._is_plain:
            count = content.count(self._query.pattern)
            self._check_size(len(content) + count * (len(self._replacement) - len(self._query.pattern)))
            return content.replace(self._query.pattern, self._replacement), count
        data = content.encode("utf-8", "surrogatepass")
        seen = self._as_seen(data)
        # Where each hidden CR would be in `seen`, to map its offsets back.
        hidden = [m.start() - n for n, m in enumerate(re.finditer(b"\r\n", data))] if seen != data else []
        bytewise = data.decode("latin-1")
        result, done, count = io.BytesIO(), 0, 0
        for match in _in_time(self._matcher.matches(seen), job):
            start, end = (at + bisect_left(hidden, at) for at in match.span(self._matcher.first_group))
            new = self._new_text(match, seen)
            if b"\n" in new and not self._sees_cr:
                new = respelled(new.decode("latin-1"), bytewise, start, end).encode("latin-1")
            result.writelines((data[done:start], new))
            self._check_size(result.tell())
            done, count = end, count + 1
        result.write(data[done:])
        return result.getvalue().decode("utf-8", "surrogatepass"), count

    def occurs_in(self, data: bytes) -> bool:
        return self._matcher.first(self._as_seen(data), 0) is not None

    def count_in_any_case(self, content: str, job: Job) -> int:
        if self._is_plain and content.isascii() and self._query.pattern.isascii():
            return content.lower().count(self._query.pattern.lower())
        seen = self._as_seen(content.encode("utf-8", "surrogatepass"))
        return sum(1 for _ in _in_time(self._any_case.matches(seen), job))

    def _new_text(self, match: Match, seen: bytes) -> bytes:
        new = bytearray()
        for piece in self._pieces:
            new += piece if isinstance(piece, bytes) else piece(match, seen)
            self._check_size(len(new))  # each piece may be as long as the file
        return bytes(new)

    def _as_seen(self, data: bytes) -> bytes:
        return data if self._sees_cr else data.replace(b"\r\n", b"\n")

    def _check_size(self, size: int) -> None:
        if size > self._max_size:
            raise Failure(
                Code.TOO_LARGE, f"The replacements would grow the file past {self._max_size:,} bytes."
            )

    def _parse(self, template: bytes) -> Iterator[_Piece]:
        done = 0
        for token in _TOKEN.finditer(template):
            yield template[done : token.start()]
            yield from self._expand(token)
            done = token.end()
        yield template[done:]

    def _expand(self, token: re.Match[bytes]) -> list[_Piece]:
        symbol, digits, name = token.groups()
        whole = self._matcher.first_group
        if symbol:
            by_symbol: dict[bytes, _Piece] = {
                b"$": b"$",
                b"&": self._group(0),
                b"`": lambda match, text: text[: match.span(whole)[0]],
                b"'": lambda match, text: text[match.span(whole)[1] :],
            }
            return [by_symbol[symbol]]
        if digits:
            for length in (2, 1):  # with one group, "$10" is that group and a zero
                if 1 <= int(digits[:length]) <= self._matcher.group_count:
                    return [self._group(int(digits[:length])), digits[length:]]
            return [token[0]]
        if name not in self._matcher.group_numbers:
            raise Failure(Code.INVALID_INPUT, f"The regex has no group named {name.decode()!r}.")
        return [self._group(self._matcher.group_numbers[name])]

    def _group(self, number: int) -> _Piece:
        group = self._matcher.first_group + number
        return lambda match, _: match.group(group) or b""


def _in_time(matches: Iterator[Match], job: Job) -> Iterator[Match]:
    """RE2 finds one match in linear time, but for a regex such as `a.*b|a` each may cost the whole text.

    The clock is the file's own, since a file that was planned in time may be worked out again for staging.
    """
    clock = Job(job.seconds)
    for match in matches:
        job.check()
        if clock.expired:
            raise Failure(
                Code.TIMEOUT,
                "Time ran out while going through the matches in this file.",
                "Use a pattern that matches less often, or leave the file out with exclude.",
            )
        yield match
