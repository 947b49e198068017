"""The server as the SDK runs it, whatever the transport."""

from __future__ import annotations

import os
from functools import partial
from typing import Any

import mcp.types as types
from mcp.server.caching import CACHEABLE_METHODS, CacheHint
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity

from filesystem_mcp import __version__
from filesystem_mcp.server.calls import Calls
from filesystem_mcp.server.client_roots import ClientRoots
from filesystem_mcp.server.completion import complete
from filesystem_mcp.server.guide import instructions
from filesystem_mcp.server.prompts import Prompts
from filesystem_mcp.server.resources import Resources
from filesystem_mcp.server.subscriptions import Subscriptions
from filesystem_mcp.tools.catalog import tools_for
from filesystem_mcp.tools.kit.services import Services

NAME = "filesystem-mcp"


class App:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        self.services = services
        self.roots = ClientRoots(services)
        self._tools = tools_for(settings)
        self._calls = Calls(services, self._tools, self.roots)
        self._subscriptions = Subscriptions(services, self._calls)
        self.server: Server[Any] = Server(
            NAME,
            version=__version__,
            # Files change at any time, and the rest with a restart, so nothing is to be cached.
            cache_hints=dict.fromkeys(CACHEABLE_METHODS, CacheHint()),  # type: ignore[arg-type]
            on_list_tools=self._list_tools,
            on_call_tool=self._calls.on_call_tool,
        )
        for method in ("notifications/initialized", "notifications/roots/list_changed"):
            self.server.add_notification_handler(method, types.NotificationParams, self.roots.refresh)
        if settings.tools != "reference":
            self._offer_more_than_tools()
        key = os.fsencode(settings.request_state_key or "")
        security = RequestStateSecurity(keys=[key]) if key else RequestStateSecurity.ephemeral()
        # In place of the SDK's default, which is OpenTelemetry.
        self.server.middleware = [RequestStateBoundary(security, default_audience=NAME)]
        can_notify = not settings.port  # a 2025 client on HTTP has no stream to be told on
        self.greeting = self.server.create_initialization_options(NotificationOptions(*[can_notify] * 3))

    def end_subscriptions(self) -> None:
        self._subscriptions.close()

    def close(self) -> None:
        self.end_subscriptions()
        self._calls.close()

    async def _list_tools(self, *_: object) -> Any:
        return {"tools": [tool.declaration() for tool in self._tools.values()], "resultType": "complete"}

    def _offer_more_than_tools(self) -> None:
        settings, subscriptions = self.services.settings, self._subscriptions
        prompts = Prompts(self._tools, settings)
        resources = Resources(self._calls, self._tools, settings)
        self._calls.on_reply = resources.remember
        resources.on_listed = subscriptions.note_lister
        resources.on_list_changed = subscriptions.announce_list_change
        self.server.instructions = instructions(self._tools)
        handle = self.server.add_request_handler
        handle("prompts/list", types.PaginatedRequestParams, prompts.on_list)
        handle("prompts/get", types.GetPromptRequestParams, prompts.on_get)
        handle("completion/complete", types.CompleteRequestParams, partial(complete, self._calls))
        handle("resources/list", types.PaginatedRequestParams, resources.on_list)
        handle("resources/templates/list", types.PaginatedRequestParams, resources.on_list_templates)
        handle("resources/read", types.ReadResourceRequestParams, resources.on_read)
        handle("subscriptions/listen", types.SubscriptionsListenRequestParams, subscriptions.on_listen)
        if not settings.port:
            handle("resources/subscribe", types.SubscribeRequestParams, subscriptions.on_subscribe)
            handle("resources/unsubscribe", types.UnsubscribeRequestParams, subscriptions.on_unsubscribe)
