"""`--setup CLIENT`: prints a client's configuration, or merges it into the client's file."""

from __future__ import annotations

import io
import re
import sys
from pathlib import Path

from filesystem_mcp.clients import files
from filesystem_mcp.clients.launch import launch_command
from filesystem_mcp.clients.merging import merge
from filesystem_mcp.clients.table import CLIENTS, SERVER_NAME, Client
from filesystem_mcp.errors import StartupError
from filesystem_mcp.settings.parsing import CLIENT_VARIABLE
from filesystem_mcp.text.decoding import UNDECODED

_FLAGS_THAT_END_STDIO = ("--port", "--print-config")


def set_up(client: str, arguments: list[str], *, write: bool) -> str:
    """Return what to print: the configuration alone or, with `write`, what was done with it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # on Windows, a pipe gets a code page that no client reads
    chosen = CLIENTS.get(client)
    if chosen is None:
        raise StartupError(f"--setup doesn't know {client!r}. Choose one of: {', '.join(CLIENTS)}.")
    command = [*launch_command(), *arguments]
    for word in command:
        _check_expressible(chosen, word)

    path = files.locate(chosen)
    if path is None:
        advice = f"{chosen.title} keeps its configuration on {' or '.join(chosen.files)}: run --setup there."
        if write:
            raise StartupError(advice)
    elif write:
        return _write(chosen, path, command)
    else:
        advice = f"This belongs in {path}. Add --write to have it merged there."
    print(advice, file=sys.stderr)
    return merge(chosen, "", command).strip()


def _check_expressible(client: Client, word: str) -> None:
    if (flag := word.partition("=")[0]) in _FLAGS_THAT_END_STDIO:
        raise StartupError(f"--setup has the client start the server over stdio, which {flag} would prevent.")
    if UNDECODED.search(word):
        problem = "A configuration file can hold only Unicode names"
    elif (
        client.variables
        and not CLIENT_VARIABLE.fullmatch(word)
        and (variable := re.search(client.variables, word))
    ):
        problem = f"{client.title} would take {variable[0]!r} for a variable"
    else:
        return
    raise StartupError(f"{problem}, so it can't be given {word!r}. Rename it, or give a link to it.")


def _write(client: Client, path: Path, command: list[str]) -> str:
    try:
        old = files.read(path)
        new = merge(client, (old or b"").decode(), command).encode()
        if new == old:
            return f"{client.title} is already set up this way in {path}."
        backup = files.replace(path, old, new)
    except (OSError, ValueError, RecursionError) as error:
        raise StartupError(
            f"{path} was left alone: {_reason(error)}. Mend that, or leave out --write and paste the result."
        ) from error
    kept = f"\nThe previous file is kept as {backup}." if backup else ""
    return f'Wrote the "{SERVER_NAME}" server to {path}.{kept}\nRestart {client.title} to use it.'


def _reason(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text"
    return getattr(error, "strerror", None) or str(error)
