"""The tools that a server with given settings offers. Only the chosen set is imported."""

from typing import Any

from filesystem_mcp.settings.options import Settings
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.tool import Tool


def tools_for(settings: Settings) -> dict[str, Tool[Any]]:
    if settings.tools == "reference":
        from filesystem_mcp.tools import reference

        tools = reference.TOOLS
    else:
        from filesystem_mcp.tools import native

        tools = native.TOOLS
    return {tool.name: tool for tool in tools if not (tool.writes and settings.read_only)}


def rejection(settings: Settings, message: str) -> Reply | None:
    """Return the reply to an unknown tool or to bad arguments, if the chosen set has a form of its own."""
    return Reply(f"MCP error -32602: {message}", is_error=True) if settings.tools == "reference" else None
