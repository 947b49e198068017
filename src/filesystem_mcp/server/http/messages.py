"""An HTTP request and its response, over ASGI."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping
from typing import Any

from mcp.types import INVALID_REQUEST, JSONRPCError

from filesystem_mcp.server.framing import TOO_LARGE, encode, error_reply
from filesystem_mcp.settings.options import MAX_REQUEST_SIZE

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]

JSON, EVENT_STREAM = "application/json", "text/event-stream"
_SERVER_ERROR = -32000
_SECONDS_FOR_BODY = 120


class Refusal(Exception):
    """Ends a request with an HTTP status and a JSON-RPC error."""

    def __init__(
        self, status: int, error: str | JSONRPCError, headers: Mapping[str, str] | None = None
    ) -> None:
        self.status, self.headers = status, headers or {}
        self.body = encode(error_reply(None, _SERVER_ERROR, error) if isinstance(error, str) else error)


class Request:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.peer: str = scope["client"][0] if scope.get("client") else ""
        self.headers = _joined(scope["headers"])
        self.reply_headers: dict[str, str] = {}
        self.has_begun_reply = False
        self._receive, self._send = receive, send

    async def body(self) -> bytearray:
        body, declared = bytearray(), int(self.headers.get("content-length", 0))
        try:
            async with asyncio.timeout(_SECONDS_FOR_BODY):
                while max(declared, len(body)) <= MAX_REQUEST_SIZE:
                    message = await self._receive()
                    if message["type"] == "http.disconnect":
                        raise Refusal(400, "The body is incomplete.")
                    body += message.get("body", b"")
                    if not message.get("more_body") and len(body) <= MAX_REQUEST_SIZE:
                        return body
        except TimeoutError:
            raise Refusal(408, "The body took too long to arrive.", {"connection": "close"}) from None
        raise Refusal(413, error_reply(None, INVALID_REQUEST, TOO_LARGE))

    async def disconnected(self) -> None:
        """Wait until the client has gone. The body must have been read."""
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def respond(self, status: int, body: bytes = b"", content_type: str = JSON) -> None:
        if status != 204:
            self.reply_headers["content-length"] = str(len(body))
        await self.begin(status, content_type if body else None)
        await self.write(body, is_last=True)

    async def refuse(self, refusal: Refusal) -> None:
        if self.has_begun_reply:
            await self.write(b"", is_last=True)
        else:
            self.reply_headers |= refusal.headers
            await self.respond(refusal.status, refusal.body)

    async def begin(self, status: int, content_type: str | None) -> None:
        self.has_begun_reply = True
        if content_type:
            self.reply_headers["content-type"] = content_type
        headers = [(name.encode(), value.encode("latin-1")) for name, value in self.reply_headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, data: bytes, *, is_last: bool = False) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": not is_last})


def _joined(raw: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """A repeated header becomes a list, which fails any check that expects one value."""
    values: dict[bytes, list[bytes]] = {}
    for name, value in raw:
        values.setdefault(name, []).append(value.strip())
    return {name.decode("latin-1"): b", ".join(each).decode("latin-1") for name, each in values.items()}
