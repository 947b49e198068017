"""Progress notifications for one call: rising, and all sent before its result."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from mcp.server.context import ServerRequestContext


class Progress:
    """Entered for each run of the tool. Entering gives the function that the run's thread reports to."""

    def __init__(self, context: ServerRequestContext[Any, Any]) -> None:
        self._session = context.session
        self._latest = self._sent = 0
        self._sender: asyncio.Task[None] | None = None
        self._is_running = False

    @classmethod
    def of(cls, context: ServerRequestContext[Any, Any]) -> Progress | None:
        return cls(context) if context.meta and context.meta.get("progress_token") is not None else None

    async def __aenter__(self) -> Callable[[int], Any]:
        self._is_running = True
        loop = asyncio.get_running_loop()
        return lambda done: loop.call_soon_threadsafe(self._report, done)

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._is_running = False
        if self._sender and isinstance(error, asyncio.CancelledError):
            self._sender.cancel()
        elif self._sender:
            await self._sender

    def _report(self, done: int) -> None:
        # A tool that runs again after a question counts from zero, and the protocol forbids going back.
        if self._is_running and done > self._latest:
            self._latest = done
            if not self._sender or self._sender.done():
                self._sender = asyncio.create_task(self._send())

    async def _send(self) -> None:
        """A client that reads slowly gets the latest count, not a backlog."""
        while self._sent < self._latest:
            self._sent = self._latest
            await self._session.report_progress(self._sent)
