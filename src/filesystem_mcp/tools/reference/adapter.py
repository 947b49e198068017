"""What the tools of this set share: how they are declared, take a path and answer."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.spelling import parse
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply, present
from filesystem_mcp.tools.kit.tool import A, Tool
from filesystem_mcp.tools.kit.wording import clipped
from filesystem_mcp.tools.reference.failures import error_text

_TEXT_OUTPUT = {
    "type": "object",
    "properties": {"content": {"type": "string"}, "notes": {"type": "string"}},
    "required": ["content"],
}
_GIT_BASH_DRIVE = re.compile(r"^/([A-Za-z])/")


class OnePath(Arguments):
    path: str


def adapter(
    name: str,
    title: str,
    description: str,
    arguments: type[A],
    run: Callable[[Call, A], Reply],
    *,
    writes: bool = False,
    hints: Mapping[str, bool] | None = None,
    output_schema: Mapping[str, Any] = _TEXT_OUTPUT,
) -> Tool[A]:
    """Declare a tool whose failures take this set's form."""

    def answer(call: Call, given: A) -> Reply:
        try:
            return run(call, given)
        except (OSError, Failure) as error:
            return Reply(clipped(error_text(call, error), call.max_output), is_error=True)

    return Tool(name, title, description, arguments, answer, writes, hints or {}, output_schema)


def text_reply(text: str, notes: Sequence[str] = ()) -> Reply:
    """Programs parse `text`, so anything that its format has no place for goes in a second block."""
    remarks = "\n".join(notes)
    blocks = [{"type": "text", "text": remarks}] if remarks else []
    return Reply(text, present(content=text, notes=remarks or None), blocks, is_structured=True)


def check_size(call: Call, size: int, advice: str) -> None:
    """These formats can't say that they were cut, so a result is whole or an error."""
    if size > call.settings.max_file_size:
        raise too_large(call, advice)


def too_large(call: Call, advice: str) -> Failure:
    limit = call.settings.max_file_size
    return Failure(Code.TOO_LARGE, f"The result is over the --max-file-size of {limit:,} bytes.", advice)


def spelt(path: str) -> str:
    """Return `path` as the engine writes it. Here an empty one is the first allowed folder."""
    return (_GIT_BASH_DRIVE.sub(r"\1:/", path) if os.name == "nt" else path) or "."


def locate(call: Call, path: str, *, follow: bool = True, write: bool = False) -> Location:
    try:
        return call.resolve(spelt(path), follow=follow, write=write)
    except Failure as failure:
        try:
            parse(spelt(path))
        except Failure:  # what is no path on this system is in no allowed folder
            raise explain(call.sandbox.outside(failure.message), failure.path) from None
        raise
