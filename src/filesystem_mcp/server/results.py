"""A tool's reply as the protocol carries it."""

from typing import Any

from filesystem_mcp.tools.kit.reply import Reply

_FIRST_VERSION_WITH_LINKS = "2025-06-18"


def result_of(reply: Reply, version: str) -> dict[str, Any]:
    content = [] if reply.text is None else [{"type": "text", "text": reply.text}]
    has_links = version >= _FIRST_VERSION_WITH_LINKS
    content += [block for block in reply.blocks if has_links or block["type"] != "resource_link"]
    result: dict[str, Any] = {"content": content, "resultType": "complete"}
    if reply.data:
        result["structuredContent" if reply.is_structured else "_meta"] = reply.data
    if reply.is_error:
        result["isError"] = True
    return result
