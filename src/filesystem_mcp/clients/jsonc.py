"""Reads JSON that may have comments and trailing commas, and changes one value in its text."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# Strings are matched only so that what they hold is stepped over.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SEPARATORS = re.compile(r"[\s,:]*")
_FIRST_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


class _Span(NamedTuple):
    start: int
    end: int


def parse(text: str) -> Any:
    plain = _as_plain_json(text)
    return json.loads(plain) if plain.strip() else {}


def assign(text: str, keys: Sequence[str], value: object) -> str:
    """Return `text` with `value` at `keys`. Missing objects are added; the rest stays as it was written."""
    if not _as_plain_json(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    plain = _as_plain_json(text)
    unit = match[0] if (match := _FIRST_INDENT.search(plain)) else "  "

    def written(value: object, depth: int) -> str:
        return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", "\n" + unit * depth)

    span = _Span(plain.index("{"), len(plain.rstrip()))
    for depth, key in enumerate(keys, 1):
        members = _members(plain, span)
        if key not in members:
            for inner in reversed(keys[depth:]):
                value = {inner: value}
            member = f"{unit * depth}{written(key, depth)}: {written(value, depth)}\n{unit * (depth - 1)}"
            return _append(text, span, member)
        span = members[key]
    return text[: span.start] + written(value, len(keys)) + text[span.end :]


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn the pattern's group into spaces, so that offsets and line numbers hold."""
    return pattern.sub(lambda match: re.sub(".", " ", match[1]) if match[1] else match[0], text)


def _as_plain_json(text: str) -> str:
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _members(plain: str, parent: _Span) -> dict[str, _Span]:
    """Where each value of an object lies. Of two with one key the last counts, as it does for clients."""
    decode = json.JSONDecoder().raw_decode

    def next_token(position: int) -> int:
        separators = _SEPARATORS.match(plain, position)
        return separators.end() if separators else position

    members = {}
    end = parent.start + 1
    while plain[start := next_token(end)] != "}":
        key, end = decode(plain, start)
        _, end = decode(plain, start := next_token(end))
        members[key] = _Span(start, end)
    return members


def _append(text: str, parent: _Span, member: str) -> str:
    """The comma goes right after the last value, and the member after any comments that follow it."""
    brace = parent.end - 1
    code = _blank(_COMMENT, text)[:brace].rstrip()
    comma = "" if code.endswith(("{", ",")) else ","
    return f"{text[: len(code)]}{comma}{text[len(code) : brace].rstrip()}\n{member}{text[brace:]}"
