"""`--audit-log`: one JSON line for each change and each denial, with no file's contents."""

from __future__ import annotations

import json
import logging
import os
from datetime import UTC, datetime
from typing import Any

from filesystem_mcp.changes.records import Change
from filesystem_mcp.errors import Failure, StartupError

log = logging.getLogger(__name__)


class AuditLog:
    def __init__(self, path: str | None) -> None:
        self._path = path

    def open(self) -> None:
        try:
            self._append(b"")
        except OSError as error:
            raise StartupError(f"--audit-log {self._path!r} can't be written: {error.strerror}") from None

    def change(self, change: Change) -> None:
        if self._path:
            effects = [
                {"action": effect.action, "path": effect.path}
                | ({"from": effect.source} if effect.source else {})
                for effect in change.effects
            ]
            self._write("change", change.tool, id=change.id, undoes=change.undoes, effects=effects)

    def denial(self, tool: str, failure: Failure) -> None:
        self._write("denial", tool, code=failure.code, path=failure.path, reason=failure.message)

    def _write(self, event: str, tool: str, **details: Any) -> None:
        fields = {"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, "tool": tool}
        line = json.dumps(fields | {name: value for name, value in details.items() if value is not None})
        try:
            self._append(line.encode() + b"\n")
        except OSError as error:
            log.error("The audit log can't be written (%s). The lost line: %s", error.strerror, line)

    def _append(self, data: bytes) -> None:
        # Opened for each line, so the file can be rotated; one appending write, so servers can share it.
        if self._path:
            with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(data)
