"""Pages and cursors. A cursor holds a position, so it never expires and any replica can take it."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.search.walk import Position
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.wording import call_text, clipped

RESULT_URI_PREFIX = "filesystem-mcp://result/"
PAGE_SIZE_ARGUMENTS = ("maxResults", "maxEntries")


class Cursor(NamedTuple):
    position: Position = Position()
    offset: int = 0
    """A line in the file at `position`, or whatever else the tool counts from there."""
    key: tuple[int, str, int, str] | None = None
    """The first item of the page, when items aren't in walking order."""
    until: Position | None = None
    shown: int = 0
    totals: tuple[int, ...] = ()
    """As the first page found them, if it got to the end. The first is the number of items."""


def pack(value: Any) -> str:
    return base64.urlsafe_b64encode(json.dumps(value, separators=(",", ":")).encode()).decode().rstrip("=")


def unpack(token: str) -> Any:
    """Raises `ValueError` for what `pack` didn't make."""
    try:
        return json.loads(base64.urlsafe_b64decode(token + "=="))
    except RecursionError:
        raise ValueError("nested too deeply") from None


@cache
def _cursor_type() -> TypeAdapter[tuple[int, Cursor]]:
    return TypeAdapter(tuple[int, Cursor])


@dataclass(frozen=True, slots=True)
class Page:
    count: int
    """How many of the rows it holds."""
    text: str
    next_cursor: str | None
    full_result_uri: str | None

    def reply(self, data: Data) -> Reply:
        blocks = []
        if self.next_cursor:
            data["nextCursor"] = self.next_cursor
        if uri := self.full_result_uri:
            data["resourceUri"] = uri
            link: Data = {"uri": uri, "name": "all results", "mimeType": "application/json"}
            # Not for the model: a client that follows links would give it every page at once.
            blocks = [{"type": "resource_link", **link, "annotations": {"audience": ["user"]}}]
        return Reply(self.text, data, blocks)


class Pager:
    def __init__(self, call: Call, arguments: Arguments) -> None:
        self._call = call
        self._arguments = arguments.as_given()
        token = self._arguments.pop("cursor", None)
        query = {name: value for name, value in self._arguments.items() if name not in PAGE_SIZE_ARGUMENTS}
        # With no path, positions count the roots, so other roots make another query.
        roots = [] if all(arguments.paths_used()) else [root.location for root in call.sandbox.roots]
        self._query = zlib.crc32(ascii((call.tool, query, roots)).encode())
        self.is_first = token is None
        self.cursor = Cursor() if token is None else self._read(token)

    def next_call(self, cursor: Cursor) -> tuple[str, str]:
        """Return the cursor as a token, and the call that takes it, in full if there is room."""
        token = pack((self._query, cursor))
        whole = call_text(self._call.tool, self._arguments | {"cursor": token})
        is_too_long = len(whole) - len(token) > self._call.max_output // 2
        return token, f'the same call, with cursor "{token}"' if is_too_long else whole

    def page(
        self,
        rows: Sequence[str],
        cursor_at: Callable[[int], Cursor],
        *,
        size: int,
        totals: tuple[int, ...],
        known: int = 0,
        stopped_at: Cursor | None = None,
        notes: Sequence[str] = (),
        heading: str = "",
        empty: str = "No matches.",
        linkable: bool = True,
    ) -> Page:
        """Return the first `size` rows, or as many as fit. `rows` must hold one more, if there is one.

        Without `totals`, there are at least `known` items. `stopped_at` is where time ran out.
        """
        count, shown = min(len(rows), size), self.cursor.shown
        totals = totals or self.cursor.totals
        while True:
            cursor = cursor_at(count) if count < len(rows) else stopped_at
            token, footer = None, ""
            if shown and count:
                footer = f"// showing {shown + 1}-{shown + count} of {shown + count}"
            if cursor:
                token, call = self.next_call(cursor._replace(shown=shown + count, totals=totals))
                least = max(known, shown + len(rows))
                total = max(totals[0], least) if totals else f"at least {least}"
                span = f"showing {shown + 1}-{shown + count} of {total}" if count else "nothing found yet"
                cause = "; the time limit ended the scan" if count == len(rows) else ""
                footer = f"// {span}{cause}. Next: {call}"
            body = rows[:count] or [empty] * (cursor is None)
            text = "\n".join(filter(None, (heading, *body, *notes)))
            room = self._call.max_output - len(footer) - bool(footer)
            excess = len(text) - room
            if excess <= 0 or count <= 1:
                break
            while excess > 0 and count > 1:
                count -= 1
                excess -= len(rows[count]) + 1
        text = "\n".join(filter(None, (clipped(text, room), footer)))
        uri = RESULT_URI_PREFIX + pack((self._call.tool, self._arguments)) if linkable else None
        return Page(count, text, token, uri if token and self.is_first else None)

    def _read(self, token: str) -> Cursor:
        with suppress(ValueError):
            query, cursor = _cursor_type().validate_python(unpack(token))
            if query == self._query and min(cursor.position.start, cursor.offset, cursor.shown) >= 0:
                return cursor
        raise bad_cursor()


def bad_cursor() -> Failure:
    return Failure(
        Code.INVALID_INPUT,
        "The cursor is damaged, or belongs to a call with other arguments.",
        "Repeat the call exactly as it was printed, or start again without a cursor.",
    )
