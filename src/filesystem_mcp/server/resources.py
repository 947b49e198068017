"""Resources: the guide, files, and the whole result of a paged call."""

from __future__ import annotations

import base64
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from cachetools import TTLCache
from mcp.types import ReadResourceRequestParams

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.documents.images import image_format
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.server.calls import Calls, Context
from filesystem_mcp.server.guide import GUIDE_URI, Tools, guide
from filesystem_mcp.server.uris import FILE_TEMPLATE, about_resource, path_of
from filesystem_mcp.settings.options import MIB, Settings
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import mime_type, text_mime_type
from filesystem_mcp.tools.kit.paging import PAGE_SIZE_ARGUMENTS, RESULT_URI_PREFIX, unpack
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import compact

_JSON, _MARKDOWN = "application/json", "text/markdown"
_PAGING_TOOLS = ("list", "find_files", "search_text")
_MAX_RESULT_CHARS = 8 * MIB
_MAX_RECENT = 64
_SECONDS_LISTED = 60


class Resources:
    def __init__(self, calls: Calls, tools: Tools, settings: Settings) -> None:
        self._calls, self._tools, self._settings = calls, tools, settings
        self._recent: TTLCache[str, str] = TTLCache(_MAX_RECENT, _SECONDS_LISTED)
        self.on_listed: Callable[[Context], None] = lambda _: None
        self.on_list_changed: Callable[[], None] = lambda: None

    def remember(self, tool: str, reply: Reply) -> None:
        """List the whole result that a reply links to. Its URI works whether listed or not."""
        if tool in _PAGING_TOOLS and (uri := reply.data.get("resourceUri")):
            is_new = uri not in self._recent
            self._recent[uri] = tool
            if is_new:
                self.on_list_changed()

    async def on_list(self, context: Context, _: object) -> Any:
        self.on_listed(context)
        self._recent.expire()
        resources = [
            {"uri": GUIDE_URI, "name": "filesystem-mcp-instructions", "title": "Guide", "mimeType": _MARKDOWN}
        ]
        resources += [
            {"uri": uri, "name": f"all results of {tool}", "mimeType": _JSON}
            for uri in list(self._recent)
            if (tool := self._recent.get(uri))
        ]
        return {"resources": resources, "resultType": "complete"}

    async def on_list_templates(self, *_: object) -> Any:
        file = {
            "uriTemplate": FILE_TEMPLATE,
            "name": "filesystem-mcp-file",
            "description": "A file in an allowed folder",
        }
        result = {
            "uriTemplate": RESULT_URI_PREFIX + "{id}",
            "name": "filesystem-mcp-result",
            "description": "All results of a paged call, which gives this URI",
            "mimeType": _JSON,
        }
        return {"resourceTemplates": [file, result], "resultType": "complete"}

    async def on_read(self, context: Context, params: ReadResourceRequestParams) -> Any:
        uri = params.uri
        with about_resource(uri):
            if uri == GUIDE_URI:
                content = {"mimeType": _MARKDOWN, "text": guide(self._tools, self._settings)}
            elif uri.startswith(RESULT_URI_PREFIX):
                tool, arguments = self._call_in(uri)
                work = partial(_whole_result, tool, arguments)
                content = await self._calls.in_thread(context.method, arguments.paths_used(), work)
            else:
                path = path_of(uri)
                content = await self._calls.in_thread(context.method, [path], partial(_file, path))
        return {"contents": [{"uri": uri, **content}], "resultType": "complete"}

    def _call_in(self, uri: str) -> tuple[Tool[Any], Arguments]:
        """Anyone can make such an id, so it can only name a call that they could make themselves."""
        with suppress(ValueError):
            match unpack(uri.removeprefix(RESULT_URI_PREFIX)):
                case [str(name), dict(given)] if name in _PAGING_TOOLS:
                    model = self._tools[name].arguments
                    return self._tools[name], model.parse(given | _largest_page(model))
        raise Failure(Code.NOT_FOUND, "There is no such result.", "Repeat the call that gave it.")


def _largest_page(model: type[Arguments]) -> dict[str, int]:
    return {
        field.alias: rule.le
        for field in model.model_fields.values()
        if field.alias in PAGE_SIZE_ARGUMENTS
        for rule in field.metadata
        if hasattr(rule, "le")
    }


def _whole_result(tool: Tool[Any], arguments: Arguments, call: Call) -> Data:
    call.tool, call.max_output = tool.name, max(call.max_output, _MAX_RESULT_CHARS)
    data = tool.run(call, arguments).data
    data.pop("resourceUri", None)  # if even this page is full, `nextCursor` goes on from it
    return {"mimeType": _JSON, "text": compact(data)}


def _file(path: str, call: Call) -> Data:
    location = call.resolve(path)
    with call.about(path), call.trail.open(location) as file:
        data = file.whole(call.settings.max_file_size)
    if not document_format(location.name) and not image_format(data):
        with suppress(Failure, UnicodeEncodeError):
            text = call.services.decoder.decode(data).content
            text.encode()  # bytes that no encoding explains can only travel in a blob
            return {"mimeType": text_mime_type(location.name), "text": text}
    mime = mime_type(location.name) or "application/octet-stream"
    return {"mimeType": mime, "blob": base64.b64encode(data).decode()}
