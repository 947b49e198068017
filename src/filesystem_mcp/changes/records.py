"""A change as history stores it. docs/history.md describes the format, which later releases must open."""

from __future__ import annotations

import json
import re
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Literal

FORMAT_VERSION = 1
ID = re.compile(r"[0-9a-f]{19}")
RECORD, DRAFT = "change.json", "draft.json"

_clock_lock = threading.Lock()
_last_tick = 0


def new_id() -> str:
    """Ids sort by time: microseconds, then enough chance to keep replicas apart."""
    global _last_tick
    with _clock_lock:  # a clock may be coarse, or be set back
        _last_tick = max(_last_tick + 1, time.time_ns() // 1000)
        return f"{_last_tick:013x}{secrets.token_hex(3)}"


@dataclass(frozen=True, slots=True)
class Effect:
    action: Literal["made", "added", "replaced", "removed", "moved"]
    """An empty folder is "made"; any other new entry is "added"."""
    path: str
    digest: str | None = None
    """Of what was left at `path`."""
    kept: str | None = None
    """The name, in the change's folder, of what was at `path` before."""
    source: str | None = None
    start: int = 0
    """The offset from which a file was replaced. `digest` and `kept` are of the bytes from there on."""


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    time: float
    tool: str
    effects: tuple[Effect, ...]
    size: int
    """The bytes kept."""
    undoable: bool
    undoes: str | None = None

    def to_json(self) -> bytes:
        effects = [{name: value for name in e.__slots__ if (value := getattr(e, name))} for e in self.effects]
        fields = {name: getattr(self, name) for name in ("id", "time", "tool", "size", "undoable", "undoes")}
        return json.dumps({"version": FORMAT_VERSION, **fields, "effects": effects}).encode()

    @classmethod
    def from_json(cls, data: bytes) -> Change:
        """Raises `ValueError` for anything but a whole record of this format."""
        try:
            fields = json.loads(data)
            if fields.pop("version") != FORMAT_VERSION:
                raise ValueError("another format version")
            return cls(**fields | {"effects": tuple(Effect(**effect) for effect in fields["effects"])})
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("not a change record") from error
