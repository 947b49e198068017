"""The client's Roots, which only a 2025 client on stdio can be asked for."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import ListRootsRequest
from pydantic import BaseModel, ValidationError

from filesystem_mcp.tools.kit.services import Services

log = logging.getLogger(__name__)

_SECONDS_FOR_CALLS_TO_WAIT = 3


class _Root(BaseModel, defer_build=True):
    uri: str


class _Roots(BaseModel, defer_build=True):
    """Looser than the SDK's model, with which one odd URI would void the whole list."""

    roots: list[_Root]


class ClientRoots:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._asked = 0
        self._has_listed = False
        self._fresh = asyncio.Event()
        self._fresh.set()
        self.on_no_folders: Callable[[], None] = lambda: None
        """Called if the handshake leaves the server with no folder and no way to get one."""

    async def settled(self) -> None:
        """Wait, briefly, for a list that has been asked for."""
        await self._fresh.wait()

    async def refresh(self, context: ServerRequestContext[Any, Any], _params: object) -> None:
        capabilities, access = context.session.client_capabilities, self._services.access
        if self._services.settings.port or not capabilities or capabilities.roots is None:
            if not access.sandbox.roots:
                self.on_no_folders()
            return
        self._asked += 1
        number = self._asked
        self._fresh.clear()
        patience = asyncio.get_running_loop().call_later(
            _SECONDS_FOR_CALLS_TO_WAIT, self._adopt, number, None
        )
        try:
            listed = await context.session.send_request(ListRootsRequest(), _Roots)
            self._adopt(number, [root.uri for root in listed.roots])
        except (MCPError, ValidationError) as error:
            log.warning("The client didn't list its Roots: %r", str(error))
            self._adopt(number, None)
        finally:
            patience.cancel()

    def _adopt(self, number: int, uris: list[str] | None) -> None:
        """Without an answer, the old Roots go too: the client has said that they changed."""
        if number != self._asked:
            return
        replaces = self._services.settings.tools == "reference" and uris is not None
        # That server keeps its own folders if the first list is empty, as it is when no project is open.
        replaces = replaces and (self._has_listed or bool(uris))
        self._services.access.set_client_roots(uris or (), replace_configured=replaces)
        self._has_listed |= uris is not None
        self._fresh.set()
