"""Completing the prompt's topic and the file template's path."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import partial
from typing import Any

from mcp.types import CompleteRequestParams, PromptReference

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape, fold, unescape
from filesystem_mcp.server.calls import Calls, Context
from filesystem_mcp.server.guide import TOPICS
from filesystem_mcp.server.prompts import PROMPT
from filesystem_mcp.server.uris import FILE_TEMPLATE, path_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import FILE_URI_PREFIX, file_uri

_MAX_VALUES = 100
_PERCENT_CODE = re.compile("%[0-9A-Fa-f]{2}")

_Match = tuple[Location, bool]
"""A place, and whether it is a folder."""


async def complete(calls: Calls, context: Context, params: CompleteRequestParams) -> Any:
    reference, name, typed = params.ref, params.argument.name, params.argument.value
    target = reference.name if isinstance(reference, PromptReference) else reference.uri
    values, total = list[str](), 0
    if (target, name) == (PROMPT, "topic"):
        values = [topic for topic in TOPICS if topic.startswith(typed.lower())]
        total = len(values)
    elif (target, name) == (FILE_TEMPLATE, "path"):
        path = path_of(FILE_URI_PREFIX + typed.replace(os.sep, "/"))
        matches = await calls.in_thread(context.method, (), partial(_matches, path))
        values, total = [_value(*match) for match in matches[:_MAX_VALUES]], len(matches)
    completion = {"values": values, "total": total, "hasMore": total > len(values)}
    return {"completion": completion, "resultType": "complete"}


def _matches(path: str, call: Call) -> list[_Match]:
    begun = fold(unescape(path))
    roots = [root.location for root in call.sandbox.roots]
    matches = [
        (root, True)
        for root in roots
        if any(fold(name).startswith(begun) for name in (root.path.replace(os.sep, "/"), root.name))
    ]
    folder, slash, start = path.rpartition("/")
    if len(roots) == 1 and (folder + slash).startswith(escape(roots[0].name) + "/"):
        # Tools take a root's name only where there are several.
        matches += _entries(call, "." + folder.removeprefix(escape(roots[0].name)), start)
    if path:
        matches += _entries(call, folder + slash or ".", start)
    return list(dict.fromkeys(matches))


def _entries(call: Call, folder: str, start: str) -> list[_Match]:
    with suppress(OSError, Failure):  # a half-typed path leads nowhere, which is no error
        location, begun = call.resolve(folder), fold(unescape(start))
        listing = call.trail.folder(location).listing()
        names = [name for name in listing.names if fold(name).startswith(begun)]
        denied, folders = call.sandbox.denied_in(location, names), set(listing.folders)
        names.sort(key=lambda name: (name not in folders, fold(name), name))
        return [(location.join(name), name in folders) for name in names if name not in denied]
    return []


def _value(location: Location, is_folder: bool) -> str:
    """The path as it is, unless the template would then not lead back to it."""
    path = location.path.replace(os.sep, "/")
    if escape(path) != path or _PERCENT_CODE.search(path):
        path = file_uri(location).removeprefix(FILE_URI_PREFIX)
    return path.rstrip("/") + "/" if is_folder else path
