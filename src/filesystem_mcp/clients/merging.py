"""Puts this server's entry into the text of a client's configuration."""

from __future__ import annotations

from collections.abc import Sequence

from filesystem_mcp.clients import jsonc, toml
from filesystem_mcp.clients.table import SERVER_NAME, Client
from filesystem_mcp.text.decoding import BOM


def merge(client: Client, text: str, command: Sequence[str]) -> str:
    """Return `text` with an entry that runs `command`. Raises ValueError for text that can't take one."""
    bom = BOM if text.startswith(BOM) else ""
    newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
    merged = _merge(client, text.removeprefix(bom).replace(newline, "\n"), command)
    return bom + merged.replace("\n", newline)


def _merge(client: Client, text: str, command: Sequence[str]) -> str:
    syntax = toml if client.syntax == "toml" else jsonc
    document = syntax.parse(text)
    if not isinstance(document, dict):
        raise ValueError("it does not hold an object")
    servers = document.setdefault(client.section, {})
    if not isinstance(servers, dict):
        raise ValueError(f'"{client.section}" does not hold servers by name')

    keys = [client.section, SERVER_NAME]
    launch = {"command": command[0], "args": list(command[1:])}
    old = servers.get(SERVER_NAME)
    if isinstance(old, dict) and "command" in old:
        # The user's variables, time limits and choice of tools stay.
        entry = {**client.defaults, **old, **launch}
        for key, value in entry.items():
            if old.get(key) != value:
                text = syntax.assign(text, [*keys, key], value)
    else:
        entry = {**launch, **client.defaults}
        text = syntax.assign(text, keys, entry)

    servers[SERVER_NAME] = entry
    if syntax.parse(text) != document:
        raise ValueError("adding the entry would change other settings")
    return text
