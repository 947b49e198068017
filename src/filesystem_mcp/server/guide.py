"""The guide for the model, made from the tools' declarations and the settings in force."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from filesystem_mcp.errors import Code
from filesystem_mcp.settings.options import Settings
from filesystem_mcp.tools.kit.tool import Tool

GUIDE_URI = "internal://instructions"
TOPICS = ("guidelines", "tools_overview", "constraints", "error_recovery")

Tools = Mapping[str, Tool[Any]]

# Each piece of advice is given only if its tool is on offer.
_ESSENTIALS = {
    "list_roots": "Paths are absolute, or relative to a folder that list_roots names.",
    "search_text": "Find with search_text or find_files, then read only the lines you need.",
    "read": "A reply that stops early ends with the call that continues it: send that as printed.",
    "edit": "A writing call happens whole or not at all, so put related edits in one call.",
}
_MORE_ADVICE = {
    "find_files": "Lines that start with // say what was skipped, and which argument would include it.",
    "query": "For totals or filters over a CSV file or workbook, use query instead of reading every row.",
    "replace_text": "For a rename across files, use replace_text, first with dryRun.",
    "create": "To be sure a file hasn't changed, read it with includeHash and write with expectedHash.",
    "undo": "Each change gives an id, by which undo reverts it.",
}
_RECOVERY = {
    Code.ACCESS_DENIED: "The path is outside the allowed folders, or protected. Only the user can lift that.",
    Code.CANCELLED: "The user declined. Don't retry unless they ask.",
    Code.CONFIRMATION_REQUIRED: "Something would be lost. Ask the user, then pass what the reply names.",
    Code.CONFLICT: "A file changed meanwhile. Read it again, and redo the change on what is there now.",
    Code.INVALID_INPUT: "The message names the argument, or shows the lines nearest to a missed edit.",
    Code.NOT_DIRECTORY: "A folder was needed. Check the path with stat.",
    Code.NOT_FILE: "A regular file was needed. For a folder, use list.",
    Code.NOT_FOUND: "Look for the name with find_files.",
    Code.PERMISSION_DENIED: "The operating system refused. Tell the user.",
    Code.SYMLINK_NOT_ALLOWED: "A link loops, or appeared during the call. Inspect it with stat.",
    Code.TIMEOUT: "Narrow the call, or retry later.",
    Code.TOO_LARGE: "Ask for less: a line range, fewer paths or a narrower pattern.",
    Code.UNKNOWN: "The message has the cause, such as a full disk.",
}


def instructions(tools: Tools) -> str:
    """Clients put this in every prompt, so it is short."""
    essentials = " ".join(advice for tool, advice in _ESSENTIALS.items() if tool in tools)
    return f"Works on files inside the allowed folders only. {essentials} The full guide is {GUIDE_URI}."


def guide(tools: Tools, settings: Settings, topic: str | None = None) -> str:
    """Return one of the `TOPICS` as Markdown, or all of them."""
    sections = (
        [advice for tool, advice in (_ESSENTIALS | _MORE_ADVICE).items() if tool in tools],
        [_overview(tool.declaration()) for tool in tools.values()],
        _constraints(tools, settings),
        [f"`{code}`: {_RECOVERY[code]}" for code in Code],
    )
    return "\n".join(
        f"## {name.replace('_', ' ').capitalize()}\n\n" + "".join(f"- {item}\n" for item in items)
        for name, items in zip(TOPICS, sections, strict=True)
        if topic in (None, name)
    )


def _overview(declaration: Mapping[str, Any]) -> str:
    schema = declaration["inputSchema"]
    arguments = ", ".join(name + "?" * (name not in schema["required"]) for name in schema["properties"])
    return f"`{declaration['name']}({arguments})`: {declaration['description']}"


def _constraints(tools: Tools, settings: Settings) -> list[str]:
    constraints = [
        "Nothing outside the allowed folders can be reached, through a link or otherwise.",
        f"A reply holds up to {settings.max_output:,} characters.",
        f"A scan or query stops after {settings.timeout:g} seconds.",
        f"Files up to {settings.max_file_size:,} bytes are loaded whole. Ranges and searches have no limit.",
    ]
    if not settings.allow_sensitive:
        constraints.append("Names that tend to hold secrets, such as .env, are denied. .git is read-only.")
    if "undo" not in tools:
        constraints.append("The server is read-only.")
    elif not settings.history_size:
        constraints.append("The server keeps no history, so changes can't be undone.")
    return constraints
