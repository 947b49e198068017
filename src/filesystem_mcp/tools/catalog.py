"""The tools that a server with given settings offers."""

from typing import Any

from filesystem_mcp.settings.options import Settings
from filesystem_mcp.tools.kit.tool import Tool


def tools_for(settings: Settings) -> dict[str, Tool[Any]]:
    from filesystem_mcp.tools.native import TOOLS

    return {tool.name: tool for tool in TOOLS if not (tool.writes and settings.read_only)}
