"""A text file that a plan writes, as replies describe it."""

from __future__ import annotations

import time
from dataclasses import dataclass

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.text.decoding import UTF8
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import file_link, file_uri, text_mime_type
from filesystem_mcp.tools.kit.reply import Data
from filesystem_mcp.tools.kit.wording import timestamp


@dataclass(frozen=True, slots=True)
class Written:
    location: Location
    size: int
    line_count: int
    encoding: str = UTF8
    had_other_names: bool = False

    @classmethod
    def planned(cls, plan: Plan, location: Location, line_count: int, encoding: str) -> Written:
        entry = plan.entry(location)
        is_linked = bool(entry.content and entry.status and entry.status.st_nlink > 1)
        return cls(location, entry.size, line_count, encoding, is_linked)

    @property
    def notes(self) -> list[str]:
        notes = [f"kept as {self.encoding}"] * (self.encoding != UTF8)
        return notes + ["it was hard-linked: its other names keep the old content"] * self.had_other_names

    @property
    def remarks(self) -> str:
        return f" ({'; '.join(self.notes)})" if self.notes else ""

    def as_data(self, call: Call) -> Data:
        status = call.status_of(self.location)
        return {
            "path": escape(self.location.path),
            "size": self.size,
            "lineCount": self.line_count,
            "mimeType": text_mime_type(self.location.name),
            "kind": "text",
            "resourceUri": file_uri(self.location),
            "modified": timestamp(status.st_mtime if status else time.time()),
            **({"notes": self.notes} if self.notes else {}),
        }

    def link(self) -> Data:
        return file_link(self.location, text_mime_type(self.location.name), self.size)
