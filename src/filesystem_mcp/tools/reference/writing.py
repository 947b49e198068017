"""The four tools that change files. Each only builds a plan, and none asks for confirmation."""

from __future__ import annotations

import errno
import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Code, Failure, os_error
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.text.decoding import Text
from filesystem_mcp.text.diffing import diff_texts
from filesystem_mcp.text.edits import Edit
from filesystem_mcp.text.line_ends import with_lf
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.contents import write_text
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.texts import edited, load_text
from filesystem_mcp.tools.kit.written import Written
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, locate, spelt, text_reply
from filesystem_mcp.tools.reference.failures import operation
from filesystem_mcp.tools.reference.reading import shown

_CONTEXT_LINES = 4
_HUNK_HEADER = re.compile(r"^@@ -(\d+)(,\d+)? \+(\d+)(,\d+)? @@", re.MULTILINE)


class WriteArguments(OnePath):
    content: str


class Replacement(Arguments):
    old_text: Annotated[str, Field(description="Must occur exactly once")]
    new_text: str


class EditArguments(OnePath):
    edits: list[Replacement]
    dry_run: Annotated[bool, Field(description="Only show the diff")] = False


class MoveArguments(Arguments):
    source: str
    destination: str

    def paths_used(self) -> Sequence[str | None]:
        return [self.source, self.destination]


def write_file(call: Call, arguments: WriteArguments) -> Reply:
    with call.planning([spelt(arguments.path)]) as plan:
        location = locate(call, arguments.path, write=True)
        with operation("open", location):
            _require_parent(plan, location)
            written = write_text(call, plan, location, arguments.content)
            call.commit(plan, ask=False)
    return text_reply(f"Successfully wrote to {arguments.path}", _link_notes(written))


def edit_file(call: Call, arguments: EditArguments) -> Reply:
    with call.planning([spelt(arguments.path)]) as plan:
        location = locate(call, arguments.path, write=True)
        with operation("open", location):
            text = load_text(call, plan, location)
            content = text.content
            for item in arguments.edits:
                content = _replaced(call, text, content, item)
            if content != text.content:
                plan.write(location, text.encode(content))
            notes = _link_notes(Written.planned(plan, location, 0, text.encoding))
            diff = _fenced_diff(call, location, shown(text, text.content), shown(text, content))
            if not arguments.dry_run:
                call.commit(plan, ask=False)
    return text_reply(diff, () if arguments.dry_run else notes)


def create_directory(call: Call, arguments: OnePath) -> Reply:
    with call.planning([spelt(arguments.path)]) as plan:
        location = locate(call, arguments.path, write=True)
        with operation("mkdir", location):
            if (entry := plan.find(location)) and entry.kind != "directory":
                raise os_error(errno.EEXIST)
            plan.make_folder(location)
            call.commit(plan, ask=False)
    return text_reply(f"Successfully created directory {arguments.path}")


def move_file(call: Call, arguments: MoveArguments) -> Reply:
    paths = [arguments.source, arguments.destination]
    with call.planning(map(spelt, paths), follow=False) as plan:
        source, destination = (locate(call, path, follow=False, write=True) for path in paths)
        with operation("rename", source, destination):
            plan.find(source)  # a path through a file is reported before a taken name
            if plan.find(destination):
                raise Failure(Code.CONFLICT, f"Destination already exists: {escape(destination.path)}")
            plan.entry(source)
            _require_parent(plan, destination)
            if destination.is_within(source):
                raise os_error(errno.EINVAL)
            plan.move(source, destination)
            call.commit(plan, ask=False)
    return text_reply(f"Successfully moved {arguments.source} to {arguments.destination}")


def _replaced(call: Call, text: Text, content: str, item: Replacement) -> str:
    old, new = item.old_text, item.new_text
    is_loose = with_lf(old) not in with_lf(content) and _trimmed(old.strip()) in _trimmed(content)
    if is_loose and new.strip() and "\n" not in new:  # one line takes the match's indent, whatever its own
        new = old.removesuffix(old.lstrip(" \t")) + new.lstrip()
    try:
        return edited(call, text, content, Edit(old, new), ignore_whitespace=is_loose)
    except Failure as failure:
        if old:
            failure.suggestion = f"{failure.suggestion or ''} Its oldText was:\n{old}".lstrip()
        raise


def _trimmed(text: str) -> str:
    """Nobody asked for a loose match here, so it is held to whole lines that differ only at their ends."""
    return "\n".join(["", *(line.strip() for line in text.split("\n")), ""])


def _require_parent(plan: Plan, location: Location) -> None:
    """A plan would make it, but in this set a missing one is an error."""
    plan.entry(location.parent)


def _link_notes(written: Written) -> list[str]:
    return ["The file was hard-linked. Its other names keep the old content."] * written.had_other_names


def _fenced_diff(call: Call, location: Location, old: str, new: str) -> str:
    hunks = diff_texts(with_lf(old), with_lf(new), _CONTEXT_LINES, call.job).hunks
    # Git leaves out a count of 1, and this format doesn't.
    hunks = _HUNK_HEADER.sub(lambda m: f"@@ -{m[1]}{m[2] or ',1'} +{m[3]}{m[4] or ',1'} @@", hunks)
    path = escape(location.path)
    diff = f"Index: {path}\n{'=' * 67}\n--- {path}\toriginal\n+++ {path}\tmodified\n{hunks}"
    fence = max(re.findall("``+", diff), default="``") + "`"
    return f"{fence}diff\n{diff}{fence}\n\n"


WRITE_FILE = adapter(
    "write_file",
    "Write File",
    "Write a text file, replacing any that has this path. Its folder must exist.",
    WriteArguments,
    write_file,
    writes=True,
    hints={"idempotentHint": True},
)
EDIT_FILE = adapter(
    "edit_file",
    "Edit File",
    "Replace text in a file and show the diff. The edits apply in order, all or none. "
    "Failing an exact match, whole lines may differ in indentation.",
    EditArguments,
    edit_file,
    writes=True,
    hints={"idempotentHint": False},
)
CREATE_DIRECTORY = adapter(
    "create_directory",
    "Create Directory",
    "Make a folder and any missing parents. It may exist already.",
    OnePath,
    create_directory,
    writes=True,
    hints={"idempotentHint": True, "destructiveHint": False},
)
MOVE_FILE = adapter(
    "move_file",
    "Move File",
    "Move or rename a file or folder. The destination is its full new path: free, in a folder that exists.",
    MoveArguments,
    move_file,
    writes=True,
    hints={"idempotentHint": False},
)
