"""The command that starts this installation from any folder, whatever PATH holds."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import filesystem_mcp
from filesystem_mcp.errors import StartupError

_INSTALL_FIRST = "Install it first, by giving its folder, wheel or git URL to `uv tool install` or pip."


def launch_command() -> list[str]:
    # uvx and `pipx run` make their environments inside a tagged cache, which may be emptied at any time.
    if any(os.path.exists(folder / "CACHEDIR.TAG") for folder in Path(sys.prefix).resolve().parents):
        return _through_uv()
    # The link isn't resolved, since that would leave the virtual environment. Without -P, a project's own
    # json.py would be imported, and run, when a client starts the server in that project.
    python = [sys.executable, "-P"]
    if not _imports_this_copy(python):
        raise StartupError(f"A client could not start this copy, which isn't installed. {_INSTALL_FIRST}")
    return [*python, "-m", "filesystem_mcp"]


def _imports_this_copy(python: list[str]) -> bool:
    """A copy that was found through PYTHONPATH or the working folder is out of a client's reach."""
    check = (
        "import filesystem_mcp, os, sys; sys.exit(not os.path.samefile(filesystem_mcp.__file__, sys.argv[1]))"
    )
    command = [*python, "-E", "-c", check, filesystem_mcp.__file__]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def _through_uv() -> list[str]:
    uv = shutil.which(os.environ.get("UV") or "uv")
    source = _source()
    if not uv or not source:
        raise StartupError(f"This copy runs from a cache that may be emptied. {_INSTALL_FIRST}")
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return [os.path.abspath(uv), "tool", "run", "--python", version, "--from", source, "filesystem-mcp"]


def _source() -> str | None:
    """Where the installer got this copy (PEP 610). A bare name is never used: it may be someone else's."""
    records = (
        found.read_text("direct_url.json") for found in metadata.distributions(name="filesystem-mcp-py")
    )
    record = json.loads(next(records, None) or "{}")
    url: str | None = record.get("url")
    if repository := record.get("vcs_info"):
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    return f"{url}#subdirectory={record['subdirectory']}" if "subdirectory" in record else url
