"""The stdio transport. Unlike the SDK's, it answers bad input, and finishes running calls when input ends."""

from __future__ import annotations

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

import anyio
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp.types import (
    CONNECTION_CLOSED,
    METHOD_NOT_FOUND,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from filesystem_mcp.server.app import App
from filesystem_mcp.server.framing import Framer, Rejected, encode, error_reply, is_modern
from filesystem_mcp.server.signals import on_stop_signal
from filesystem_mcp.server.wire import Wire

log = logging.getLogger(__name__)

_SECONDS_TO_FLUSH_WHEN_STOPPED = 1
_NEEDS_ROOTS = "No folder is allowed. Name one on the command line, or send initialize and offer Roots."


async def serve(app: App) -> int:
    """Serve until input ends or a signal comes, and return the exit status."""
    transport, status = _Transport(app.end_subscriptions), 0
    on_stop_signal(transport.stop)

    def give_up() -> None:
        nonlocal status
        log.error("No folder is allowed, and the client offers no Roots. Name a folder on the command line.")
        status = 1
        transport.stop()

    if app.services.settings.tools == "reference":
        app.roots.on_no_folders = give_up
        if not app.services.access.sandbox.roots:
            transport.without_handshake = give_up
    await app.server.run(transport.incoming, transport, app.greeting)
    await transport.flushed()
    return status


class _Transport:
    """The SDK's write stream, and the source of its read stream."""

    def __init__(self, on_end_of_input: Callable[[], None]) -> None:
        self._on_end_of_input = on_end_of_input
        self._arrivals, self.incoming = anyio.create_memory_object_stream[SessionMessage | Exception](
            math.inf
        )
        self._framer = Framer()
        self._owed: Counter[RequestId] = Counter()
        self._awaited: set[RequestId] = set()
        self._input_has_ended = False
        self.without_handshake: Callable[[], None] | None = None
        """Set if only a 2025 client, with its Roots, can be served. Called for one that won't be that."""
        self._stopped = asyncio.Event()
        self._wire = Wire(self._receive, self.stop)

    def stop(self) -> None:
        """End the connection now. The SDK then cancels the running calls."""
        self._stopped.set()
        self._arrivals.close()

    async def flushed(self) -> None:
        drained = asyncio.ensure_future(self._wire.drained())
        await asyncio.wait(
            [drained, asyncio.ensure_future(self._stopped.wait())], return_when="FIRST_COMPLETED"
        )
        await asyncio.wait([drained], timeout=_SECONDS_TO_FLUSH_WHEN_STOPPED)

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        self._write(message)
        if isinstance(message, JSONRPCRequest):
            self._awaited.add(message.id)
        elif isinstance(message, JSONRPCResponse | JSONRPCError) and message.id is not None:
            await self._settle(message.id)
        self._wind_down()

    async def aclose(self) -> None:
        """The wire stays open, to flush what is left."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _receive(self, chunk: bytes) -> None:
        for message in self._framer.feed(chunk or b"\n"):
            if isinstance(message, Rejected):
                self._write(message.reply)
            elif self.without_handshake and isinstance(message, JSONRPCRequest) and is_modern(message):
                self._write(error_reply(message.id, METHOD_NOT_FOUND, _NEEDS_ROOTS))
                if message.method != "server/discover":  # a probe, after which clients fall back
                    self.without_handshake()
            else:
                self._deliver(message)
        if not chunk:
            self._input_has_ended = True
            self._on_end_of_input()
        self._wind_down()

    def _deliver(self, message: JSONRPCMessage) -> None:
        metadata = None
        if isinstance(message, JSONRPCRequest):
            self.without_handshake = None
            self._owed[message.id] += 1
            metadata = ServerMessageMetadata(on_request_unanswered=partial(self._settle, message.id))
        elif isinstance(message, JSONRPCResponse | JSONRPCError):
            self._awaited.discard(message.id)
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            self._arrivals.send_nowait(SessionMessage(message, metadata))

    async def _settle(self, request_id: RequestId) -> None:
        self._owed[request_id] -= 1
        if self._owed[request_id] <= 0:
            del self._owed[request_id]
        self._wind_down()

    def _wind_down(self) -> None:
        """Once input has ended, no question will be answered, and the last reply ends the connection."""
        if self._input_has_ended:
            for request_id in list(self._awaited):
                self._deliver(error_reply(request_id, CONNECTION_CLOSED, "The client has closed its end."))
            if not self._owed:
                self._arrivals.close()

    def _write(self, message: JSONRPCMessage) -> None:
        self._wire.write(encode(message) + b"\n")
