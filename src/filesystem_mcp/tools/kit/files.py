"""How replies describe a file: its media type, its resource URI and a link to it."""

from __future__ import annotations

import mimetypes
import os
import re
from urllib.parse import quote_from_bytes

from filesystem_mcp.documents.formats import document_format
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.tools.kit.reply import Data

FILE_URI_PREFIX = "filesystem-mcp://file/"

# The standard table, then what it lacks or has differently. The system's own tables differ by machine.
_TYPES = {
    **mimetypes.types_map,
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), "text/javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts", ".tsx"), "text/typescript"),
    **dict.fromkeys((".md", ".markdown"), "text/markdown"),
    **dict.fromkeys((".yaml", ".yml"), "application/yaml"),
    ".toml": "application/toml",
    ".webp": "image/webp",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
    ".ogg": "audio/ogg",
    ".m4a": "audio/mp4",
}
_TEXTUAL = re.compile(r"text/|.*(json|xml|yaml|toml|sh)$")


def mime_type(name: str) -> str | None:
    """Go by the extension alone."""
    if document := document_format(name):
        return document.mime_type
    stem, dot, extension = name.rpartition(".")
    return _TYPES.get(dot + extension.lower()) if stem else None


def text_mime_type(name: str) -> str:
    """For a file that is known to hold text, whatever it is called."""
    named = mime_type(name)
    return named if named and _TEXTUAL.match(named) else "text/plain"


def file_uri(location: Location) -> str:
    return FILE_URI_PREFIX + quote_from_bytes(os.fsencode(location.path.replace(os.sep, "/")), safe="/:")


def file_link(location: Location, mime: str, size: int) -> Data:
    return {
        "type": "resource_link",
        "uri": file_uri(location),
        "name": escape(location.name),
        "mimeType": mime,
        "size": size,
        "annotations": {"audience": ["user", "assistant"]},
    }


def created_at(status: os.stat_result) -> float:
    """Where the status has no birth time, as on Linux, this is the earliest time that it does have."""
    return float(getattr(status, "st_birthtime", min(status.st_ctime, status.st_mtime)))
