"""One POST: a message in, and out its reply, after any notifications.

The SDK's rules, validation and dispatch, without its session manager, which sets up streams and several
tasks for each request.
"""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any

import anyio
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.shared import inbound
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.transport_context import TransportContext
from mcp.types import (
    DEFAULT_NEGOTIATED_VERSION,
    INVALID_PARAMS,
    INVALID_REQUEST,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)
from mcp.types.methods import validate_client_request
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError

from filesystem_mcp.server.app import App
from filesystem_mcp.server.framing import Rejected, encode, error_reply, is_modern, parse
from filesystem_mcp.server.http.messages import EVENT_STREAM, Refusal, Request

_SECONDS_UNATTENDED = 0.05
_SECONDS_BETWEEN_PINGS = 15
_STREAM_HEADERS = {"cache-control": "no-cache, no-transform", "x-accel-buffering": "no"}


async def exchange(app: App, request: Request) -> None:
    message = parse(await request.body())
    if isinstance(message, Rejected):
        raise Refusal(400, message.reply)
    version = request.headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, DEFAULT_NEGOTIATED_VERSION)
    is_legacy = version in HANDSHAKE_PROTOCOL_VERSIONS
    if not isinstance(message, JSONRPCRequest):
        # Even a cancellation is dropped: its id is the client's own choice, so it could name another's call.
        _check_other_message(message, version, is_legacy=is_legacy)
        return await request.respond(202)
    is_legacy = is_legacy and not is_modern(message)
    connection = Connection.from_envelope(version, None, None) if is_legacy else _connection(message, request)
    runner = ServerRunner(app.server, connection, None, init_options=app.greeting)
    return await _Exchange(request, message, connection.protocol_version, is_legacy=is_legacy).run(runner)


def _check_other_message(message: object, version: str, *, is_legacy: bool) -> None:
    if not is_legacy:
        if rejection := inbound.unsupported_protocol_version_rejection(version):
            raise _refusal(None, rejection)
        if not isinstance(message, JSONRPCNotification):
            raise Refusal(
                400, error_reply(None, INVALID_REQUEST, "The server has sent no request to answer.")
            )


def _connection(message: JSONRPCRequest, request: Request) -> Connection:
    """A 2026 request says who sends it, and must agree with its headers."""
    version = request.headers.get(inbound.MCP_PROTOCOL_VERSION_HEADER, "")
    route = inbound.classify_inbound_request(
        {"method": message.method, "params": message.params}, headers=request.headers
    )
    if isinstance(route, inbound.InboundLadderRejection):
        unknown = not is_modern(message) and inbound.unsupported_protocol_version_rejection(version)
        raise _refusal(message.id, unknown or route)
    return Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)


def _refusal(request_id: RequestId | None, rejection: inbound.InboundLadderRejection) -> Refusal:
    reply = error_reply(request_id, rejection.code, rejection.message, rejection.data)
    return Refusal(inbound.ERROR_CODE_HTTP_STATUS[rejection.code], reply)


class _Exchange:
    """The SDK's `DispatchContext` for one request. The response becomes a stream only when it has to."""

    transport = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request = False
    message_metadata = None

    def __init__(self, request: Request, message: JSONRPCRequest, version: str, *, is_legacy: bool) -> None:
        self._request, self._message, self._version, self._is_legacy = request, message, version, is_legacy
        self.request_id = message.id
        self.progress_token = progress_token_from_params(message.params)
        self._writing = asyncio.Lock()
        self._attendant: asyncio.Task[None] | None = None

    async def run(self, runner: ServerRunner[Any]) -> None:
        reply: JSONRPCResponse | JSONRPCError
        # Most calls are over before anyone need look after their connection.
        timer = asyncio.get_running_loop().call_later(_SECONDS_UNATTENDED, self._start_attending)
        with anyio.CancelScope() as self._scope:
            try:
                result = await runner.on_request(self, self._message.method, self._message.params)
                reply = JSONRPCResponse(jsonrpc="2.0", id=self.request_id, result=result)
            except Exception as error:
                problem = modern_error_data(error)
                reply = error_reply(self.request_id, problem.code, problem.message, problem.data)
            finally:
                timer.cancel()
                if self._attendant:
                    self._attendant.cancel()
            await self._finish(reply)

    @property
    def cancel_requested(self) -> anyio.Event:
        """Never set: over HTTP a client cancels by hanging up."""
        return anyio.Event()

    async def send_raw_request(self, method: str, params: object, opts: object = None) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> None:
        await self._stream(
            _event(JSONRPCNotification(jsonrpc="2.0", method=method, params=dict(params or {})))
        )

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        await self.notify(
            "notifications/progress", {"progressToken": self.progress_token, "progress": progress}
        )

    def _start_attending(self) -> None:
        self._attendant = asyncio.create_task(self._attend())

    async def _attend(self) -> None:
        """Keep proxies from closing a quiet response, and notice when the client hangs up."""
        while True:
            try:
                await asyncio.wait_for(self._request.disconnected(), _SECONDS_BETWEEN_PINGS)
                break
            except TimeoutError:
                await self._stream(b": ping\n\n")
        if not self._is_legacy:  # until 2026, hanging up was expressly not a cancellation
            self._scope.cancel()

    async def _stream(self, data: bytes, *, is_last: bool = False) -> None:
        async with self._writing:
            if not self._request.has_begun_reply:
                self._request.reply_headers |= _STREAM_HEADERS
                await self._request.begin(200, EVENT_STREAM)
            await self._request.write(data, is_last=is_last)

    async def _finish(self, reply: JSONRPCResponse | JSONRPCError) -> None:
        if self._request.has_begun_reply:
            await self._stream(_event(reply), is_last=True)
        elif self._is_legacy:
            await self._request.respond(200, _event(reply), EVENT_STREAM)
        else:
            await self._request.respond(self._status(reply), encode(reply))

    def _status(self, reply: JSONRPCResponse | JSONRPCError) -> int:
        if isinstance(reply, JSONRPCResponse):
            return 200
        if reply.error.code == INVALID_PARAMS:  # which is a 400 only if the envelope is at fault
            try:
                validate_client_request("server/discover", self._version, self._message.params)
                return 200
            except ValidationError:
                return 400
        return inbound.ERROR_CODE_HTTP_STATUS.get(reply.error.code, 200)


def _event(message: JSONRPCResponse | JSONRPCError | JSONRPCNotification) -> bytes:
    return b"event: message\ndata: %b\n\n" % encode(message)
