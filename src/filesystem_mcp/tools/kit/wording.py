"""Small pieces of reply text."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def compact(value: Any) -> str:
    return _COMPACT.encode(value)


def call_text(tool: str, arguments: Mapping[str, Any]) -> str:
    return f"{tool} {compact(arguments)}"


def timestamp(seconds: float) -> str:
    # Not `fromtimestamp`, which refuses times before 1970 on Windows. The bounds are years 1 and 9999.
    moment = _EPOCH + timedelta(seconds=min(max(seconds, -62e9), 253e9))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def first_of(lines: Sequence[str], limit: int) -> list[str]:
    rest = len(lines) - limit
    return [*lines[:limit], f"… and {rest} more"] if rest > 0 else list(lines)


def clipped(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters, at a line end if one is near, and say how much is missing."""
    if len(text) <= limit:
        return text
    room = max(limit - 50, 0)
    end = text.rfind("\n", room // 2, room)
    kept = text[: room if end < 0 else end]
    return f"{kept}\n// {len(text) - len(kept)} more characters are not shown"
