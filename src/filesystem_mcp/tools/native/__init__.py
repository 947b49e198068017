"""The default tool set. To add a tool, write its file here and list it below."""

from typing import Any

from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.native import (
    create,
    delete,
    diff,
    edit,
    find_files,
    list_folder,
    list_roots,
    move,
    patch,
    query,
    read,
    replace_text,
    search_text,
    stat,
    undo,
)

TOOLS: tuple[Tool[Any], ...] = (
    create.TOOL,
    delete.TOOL,
    diff.TOOL,
    edit.TOOL,
    list_folder.TOOL,
    move.TOOL,
    patch.TOOL,
    read.TOOL,
    replace_text.TOOL,
    list_roots.TOOL,
    search_text.TOOL,
    find_files.TOOL,
    stat.TOOL,
    undo.TOOL,
    query.TOOL,
)
