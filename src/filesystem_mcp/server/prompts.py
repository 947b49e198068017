"""The one prompt, which gives the guide."""

from __future__ import annotations

from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, GetPromptRequestParams

from filesystem_mcp.server.guide import TOPICS, Tools, guide
from filesystem_mcp.settings.options import Settings

PROMPT = "get-help"


class Prompts:
    def __init__(self, tools: Tools, settings: Settings) -> None:
        self._tools, self._settings = tools, settings

    async def on_list(self, *_: object) -> Any:
        topic = {"name": "topic", "description": f"One of {', '.join(TOPICS)}", "required": False}
        prompt = {"name": PROMPT, "title": "Help", "description": "How to use this server's tools"}
        return {"prompts": [{**prompt, "arguments": [topic]}], "resultType": "complete"}

    async def on_get(self, _: object, params: GetPromptRequestParams) -> Any:
        if params.name != PROMPT:
            raise MCPError(INVALID_PARAMS, f"Unknown prompt {params.name[:80]!r}. There is: {PROMPT}")
        topic = (params.arguments or {}).get("topic", "").strip().lower()
        text = guide(self._tools, self._settings, topic if topic in TOPICS else None)
        if topic and topic not in TOPICS:
            text = f"There is no topic {topic[:80]!r}, so here are all: {', '.join(TOPICS)}.\n\n{text}"
        message = {"role": "user", "content": {"type": "text", "text": text}}
        return {"messages": [message], "resultType": "complete"}
