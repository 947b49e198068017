"""Reads a configuration as each client's documentation says that it does, without the product's table."""

import json
import tomllib

SECTIONS = {
    "claude-desktop": "mcpServers",
    "claude-code": "mcpServers",
    "cursor": "mcpServers",
    "vscode": "servers",
    "visual-studio": "servers",
    "copilot-cli": "mcpServers",
    "codex": "mcp_servers",
    "gemini-cli": "mcpServers",
}

AWKWARD_FOLDERS = [
    "/data/Été 2026/日本語 📁",
    '/data/it\'s "quoted", a:b',
    "/data/back\\slash/$ 5/$$/100%/`date`/[x] #1",
    "/data/<img src=x onerror=alert(1)></script>/*a*//b",
    "/data/delete\x7fescape\x1b",
]


def entry_in(text, client):
    document = tomllib.loads(text) if client == "codex" else json.loads(text)
    return document[SECTIONS[client]]["filesystem"]
