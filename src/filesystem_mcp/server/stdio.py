"""The stdio transport. Unlike the SDK's, it answers bad input, and finishes running calls when input ends."""

from __future__ import annotations

import asyncio
import logging
import math
import signal
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Self

import anyio
import pydantic_core
from mcp.server import NotificationOptions
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from mcp.types import (
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from filesystem_mcp.server.app import App
from filesystem_mcp.server.framing import Framer, Rejected
from filesystem_mcp.server.wire import Wire

log = logging.getLogger(__name__)

_SECONDS_TO_FLUSH_WHEN_STOPPED = 1


async def serve(app: App) -> int:
    """Serve until input ends or a signal comes, and return the exit status."""
    transport, status = _Transport(), 0
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        try:
            loop.add_signal_handler(number, transport.stop)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(transport.stop))

    def give_up() -> None:
        nonlocal status
        log.error("No folder is allowed, and the client offers no Roots. Name a folder on the command line.")
        status = 1
        transport.stop()

    if app.services.settings.tools == "reference":
        app.roots.on_no_folders = give_up
    options = app.server.create_initialization_options(NotificationOptions(True, True, True))
    await app.server.run(transport.incoming, transport, options)
    await transport.flushed()
    return status


class _Transport:
    """The SDK's write stream, and the source of its read stream."""

    def __init__(self) -> None:
        self._arrivals, self.incoming = anyio.create_memory_object_stream[SessionMessage | Exception](
            math.inf
        )
        self._framer = Framer()
        self._owed: Counter[RequestId] = Counter()
        self._awaited: set[RequestId] = set()
        self._input_has_ended = False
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
            else:
                self._deliver(message)
        self._input_has_ended |= not chunk
        self._wind_down()

    def _deliver(self, message: JSONRPCMessage) -> None:
        metadata = None
        if isinstance(message, JSONRPCRequest):
            if message.method != "subscriptions/listen":  # which only ends with the connection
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
                self._deliver(_error(request_id, CONNECTION_CLOSED, "The client has closed its end."))
            if not self._owed:
                self._arrivals.close()

    def _write(self, message: JSONRPCMessage) -> None:
        try:
            line = message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True)
        except pydantic_core.PydanticSerializationError:
            log.exception("A message could not be encoded")
            if isinstance(message, JSONRPCResponse):
                self._write(_error(message.id, INTERNAL_ERROR, "The result could not be encoded."))
        else:
            self._wire.write(line + b"\n")


def _error(request_id: RequestId, code: int, message: str) -> JSONRPCError:
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=code, message=message))
