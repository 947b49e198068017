"""What each client calls things, and where it keeps them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

# Also the reference server's usual name, so that switching leaves one file server and not two.
SERVER_NAME = "filesystem"

# The configuration page uses these too, so they must mean the same in Python and in JavaScript.
_BRACED = r"\$\{[^}]*\}"
_BRACED_OR_BARE = _BRACED + r"|\$[A-Za-z0-9_]+"


@dataclass(frozen=True)
class Client:
    title: str
    # The user-wide file on each system. Of several, the last is the one to create.
    files: Mapping[str, Sequence[str]]
    # A variable that moves the file, and the file's path below that variable's folder.
    moved_by: tuple[str, str] | None = None
    syntax: Literal["json", "toml"] = "json"
    section: str = "mcpServers"
    # What a new entry holds besides its command and arguments.
    defaults: Mapping[str, object] = field(default_factory=dict)
    # Text that the client replaces in commands and arguments. None of them documents an escape.
    variables: str | None = None


def _in_home(path: str) -> dict[str, list[str]]:
    return {"macOS": [f"~/{path}"], "Windows": [f"%USERPROFILE%/{path}"], "Linux": [f"~/{path}"]}


def _in_application_data(path: str, *, windows_package: str | None = None) -> dict[str, list[str]]:
    # A packaged (MSIX) application sees its own copy of %APPDATA% in front of the real one.
    packaged = [f"%LOCALAPPDATA%/Packages/{windows_package}/LocalCache/Roaming/{path}"]
    return {
        "macOS": [f"~/Library/Application Support/{path}"],
        "Windows": [*(packaged if windows_package else []), f"%APPDATA%/{path}"],
        "Linux": [f"~/.config/{path}"],
    }


CLIENTS = {
    "claude-desktop": Client(
        "Claude Desktop",
        _in_application_data("Claude/claude_desktop_config.json", windows_package="Claude_pzs8sxrjxfjjc"),
    ),
    "claude-code": Client(
        "Claude Code",
        _in_home(".claude.json"),
        moved_by=("CLAUDE_CONFIG_DIR", ".claude.json"),
        defaults={"type": "stdio"},
        variables=_BRACED,
    ),
    "cursor": Client(
        "Cursor",
        _in_home(".cursor/mcp.json"),
        defaults={"type": "stdio"},
        variables=_BRACED,
    ),
    "vscode": Client(
        "VS Code",
        _in_application_data("Code/User/mcp.json"),
        section="servers",
        defaults={"type": "stdio"},
        variables=_BRACED,
    ),
    "visual-studio": Client(
        "Visual Studio",
        {"Windows": ["%USERPROFILE%/.mcp.json"]},
        section="servers",
        defaults={"type": "stdio"},
        variables=_BRACED,
    ),
    "copilot-cli": Client(
        "Copilot CLI",
        _in_home(".copilot/mcp-config.json"),
        moved_by=("COPILOT_HOME", "mcp-config.json"),
        defaults={"type": "local", "tools": ["*"]},
        variables=_BRACED_OR_BARE,
    ),
    "codex": Client(
        "Codex",
        _in_home(".codex/config.toml"),
        moved_by=("CODEX_HOME", "config.toml"),
        syntax="toml",
        section="mcp_servers",
        # Its own limit is too short for a first start through uvx, which installs the dependencies.
        defaults={"startup_timeout_sec": 60},
    ),
    "gemini-cli": Client(
        "Gemini CLI",
        _in_home(".gemini/settings.json"),
        moved_by=("GEMINI_CLI_HOME", ".gemini/settings.json"),
        variables=_BRACED_OR_BARE,
    ),
}
