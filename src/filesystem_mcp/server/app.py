"""The server as the SDK runs it, whatever the transport."""

from __future__ import annotations

from typing import Any

from mcp.server import CacheHint, Server
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.types import NotificationParams

from filesystem_mcp import __version__
from filesystem_mcp.server.calls import Calls
from filesystem_mcp.server.client_roots import ClientRoots
from filesystem_mcp.tools.catalog import tools_for
from filesystem_mcp.tools.kit.services import Services

NAME = "filesystem-mcp"


class App:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.tools = tools_for(services.settings)
        self.roots = ClientRoots(services)
        self.calls = Calls(services, self.tools, self.roots)
        declarations = {name: tool.declaration() for name, tool in self.tools.items()}

        async def list_tools(*_: object) -> Any:
            return {"tools": list(declarations.values()), "resultType": "complete"}

        self.server: Server[Any] = Server(
            NAME,
            version=__version__,
            cache_hints={"tools/list": CacheHint()},
            get_tool_input_schema=lambda name: (
                declarations[name]["inputSchema"] if name in declarations else None
            ),
            on_list_tools=list_tools,
            on_call_tool=self.calls.on_call_tool,
        )
        for method in ("notifications/initialized", "notifications/roots/list_changed"):
            self.server.add_notification_handler(method, NotificationParams, self.roots.refresh)
        key = services.settings.request_state_key
        security = RequestStateSecurity(keys=[key]) if key else RequestStateSecurity.ephemeral()
        # In place of the SDK's default, which is OpenTelemetry.
        self.server.middleware = [RequestStateBoundary(security, default_audience=NAME)]
