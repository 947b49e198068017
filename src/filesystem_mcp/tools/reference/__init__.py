"""The tools of `@modelcontextprotocol/server-filesystem`, in its order and formats, on this engine."""

from typing import Any

from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.reference import facts, listing, media, reading, walking, writing

TOOLS: tuple[Tool[Any], ...] = (
    reading.READ_FILE,
    reading.READ_TEXT_FILE,
    media.READ_MEDIA_FILE,
    reading.READ_MULTIPLE_FILES,
    writing.WRITE_FILE,
    writing.EDIT_FILE,
    writing.CREATE_DIRECTORY,
    listing.LIST_DIRECTORY,
    listing.LIST_DIRECTORY_WITH_SIZES,
    walking.DIRECTORY_TREE,
    writing.MOVE_FILE,
    walking.SEARCH_FILES,
    facts.GET_FILE_INFO,
    facts.LIST_ALLOWED_DIRECTORIES,
)
