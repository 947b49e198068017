"""Reading a file's bytes, as an image, as audio or as an embedded resource."""

from __future__ import annotations

import base64
from pathlib import PurePath

from filesystem_mcp.documents.images import image_format
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import mime_type
from filesystem_mcp.tools.kit.reply import Data, Reply, media_block
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, check_size, locate
from filesystem_mcp.tools.reference.failures import operation

_SVG, _UNKNOWN = "image/svg+xml", "application/octet-stream"
_BLOCK_TYPES = {
    *(_SVG, "image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"),
    *("audio/mpeg", "audio/wav", "audio/ogg", "audio/flac"),
}
_SUMMARY = {
    "type": "object",
    "properties": {"type": {"type": "string"}, "mimeType": {"type": "string"}, "size": {"type": "integer"}},
    "required": ["type", "mimeType", "size"],
}


def read_media_file(call: Call, arguments: OnePath) -> Reply:
    location = locate(call, arguments.path)
    with operation("open", location), call.trail.open(location) as file:
        check_size(call, file.status.st_size, "The user can start the server with a larger one.")
        data = file.whole(call.settings.max_file_size)
    mime = _type_of(location.name, data)
    block: Data
    if mime in _BLOCK_TYPES:
        block = media_block(data, mime)
    else:
        uri, blob = PurePath(location.path).as_uri(), base64.b64encode(data).decode()
        block = {"type": "resource", "resource": {"uri": uri, "mimeType": mime, "blob": blob}}
    summary = {"type": block["type"], "mimeType": mime, "size": len(data)}
    return Reply(None, {"content": [summary]}, [block], is_structured=True)


def _type_of(name: str, data: bytes) -> str:
    """An image goes by its content: a model API refuses a whole request over one that is mislabelled."""
    if kind := image_format(data):
        return f"image/{kind}"
    named = mime_type(name) or _UNKNOWN
    return _UNKNOWN if named.startswith("image/") and named != _SVG else named


READ_MEDIA_FILE = adapter(
    "read_media_file",
    "Read Media File",
    "Read an image or an audio file. Any other file comes as an embedded resource, in base64.",
    OnePath,
    read_media_file,
    output_schema={
        "type": "object",
        "properties": {"content": {"type": "array", "items": _SUMMARY}},
        "required": ["content"],
    },
)
