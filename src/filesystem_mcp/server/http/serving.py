"""Listening on the port until a signal comes."""

from __future__ import annotations

import asyncio
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from filesystem_mcp.errors import StartupError
from filesystem_mcp.server.app import App
from filesystem_mcp.server.http.rules import Rules
from filesystem_mcp.server.http.site import Site
from filesystem_mcp.server.signals import on_stop_signal
from filesystem_mcp.settings.options import MIB, Settings

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 10
# Longer than nginx and most balancers keep a connection, so they never reuse one that is just closing.
_SECONDS_IDLE = 75
_MAX_HEAD_SIZE = MIB


async def serve(app: App) -> int:
    settings = app.services.settings
    if settings.tools == "reference" and not app.services.access.sandbox.roots:
        raise StartupError("no folder is allowed, and over HTTP a client can't give Roots")
    family, address = _address(settings)
    site = Site(app, Rules(settings, ip_address(address[0])))
    config = uvicorn.Config(
        site,
        interface="asgi3",
        http=_Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_SECONDS_IDLE,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    server = _Server(config, app)
    on_stop_signal(server.stop)
    with _listen(family, address) as listener:
        host = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        log.info("Serving http://%s:%d/mcp", host, settings.port)
        if settings.trust_proxy and not settings.request_state_key:
            log.warning("Replicas must share an FS_REQUEST_STATE_KEY, or confirmations fail between them.")
        await server.serve([listener])
    if cancelled := server.server_state.tasks:
        await asyncio.wait(cancelled, timeout=1)
    return 0


def _address(settings: Settings) -> tuple[socket.AddressFamily, Any]:
    try:
        found = socket.getaddrinfo(settings.http_host.strip("[]"), settings.port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise StartupError(f"--http-host {settings.http_host!r} is not a known address") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _listen(family: socket.AddressFamily, address: Any) -> socket.socket:
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=address[0] == "::")
    except (OSError, ValueError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise StartupError(f"can't listen on port {address[1]} of {address[0]}: {reason}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: App) -> None:
        super().__init__(config)
        self._app = app

    def stop(self) -> None:
        """Let the running calls finish, unless this is the second time of asking."""
        if self.should_exit:
            for task in self.server_state.tasks:
                task.cancel()
        self.should_exit = True
        self._app.end_subscriptions()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own handling raises the signal again at the end, which would be the exit status."""
        yield


class _Protocol(HttpToolsProtocol):
    """uvicorn would wait for headers for ever, and keep any amount of them, before a key is asked for."""

    _head_size: int | None = None
    _head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_head()
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        self._head_size = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._end_head()
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_size is not None and not self.transport.is_closing():
            self._head_size += len(data)
            self._expect_head()
            if self._head_size > _MAX_HEAD_SIZE:
                self.send_400_response("The headers are too large.")

    def _expect_head(self) -> None:
        self._head_timer = self._head_timer or self.loop.call_later(_SECONDS_IDLE, self.transport.close)

    def _end_head(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        self._head_size = self._head_timer = None
