import os
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.resolution import end_of_link
from filesystem_mcp.text.decoding import Text
from filesystem_mcp.text.hunks import patched
from filesystem_mcp.text.patches import FilePatch, parse_patch
from filesystem_mcp.text.slicing import count_lines
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.batches import attempt_each, batch_data, refusal, values_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import carry_out
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.texts import editable
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped
from filesystem_mcp.tools.kit.written import Written
from filesystem_mcp.tools.native.patch_targets import Target, in_safe_order, targets_of

_LINK_MODE = 0o120000


class PatchArguments(Arguments):
    diff: str
    path: Annotated[
        str | None, Field(description="The one file, or the folder that the diff's names are in")
    ] = None
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class _Patched:
    patch: FilePatch
    location: Location
    file: Written | None = None
    """None unless the result is a file with new content."""

    def count(self, mark: str) -> int:
        return sum(line[0] == mark for hunk in self.patch.hunks for line in hunk.lines)


def run(call: Call, arguments: PatchArguments) -> Reply:
    targets = in_safe_order(targets_of(call, parse_patch(arguments.diff), arguments.path))
    paths = [target.new for target in targets]
    with call.planning(path for target in targets for path in target.paths_to_lock) as plan:
        outcomes = attempt_each(
            call, targets, lambda target: target.new, lambda target: _plan(call, plan, target)
        )
        done = values_of(outcomes)
        if done is None:
            return refusal(call, paths, outcomes)
        receipt = carry_out(call, plan, dry_run=arguments.dry_run)
        values = [_value(call, item) for item in done]
    data = (values[0] if len(values) == 1 else {}) | batch_data(paths, values)
    data |= {name: sum(value[name] for value in values) for name in ("linesAdded", "linesRemoved")}
    if arguments.dry_run:
        data["diff"] = clipped(arguments.diff, call.max_output)
    rows = [_report(call, item) for item in done]
    return receipt.reply(call, rows, data, [item.file.link() for item in done if item.file])


def _plan(call: Call, plan: Plan, target: Target) -> _Patched:
    patch = target.patch
    is_link = _LINK_MODE in (patch.mode, patch.old_mode)
    follow = patch.action == "modify" and not is_link
    location = call.resolve(target.new, follow=follow, write=True)
    if patch.action in ("create", "copy", "rename") and plan.find(location):
        raise Failure(Code.CONFLICT, "The diff makes this file, but it exists already.")
    if patch.action in ("copy", "rename"):
        source = call.resolve(target.old, follow=False, write=patch.action == "rename")
        with call.about(target.old):
            if plan.entry(source).kind == "directory":
                raise Failure(Code.NOT_FILE, "This is a folder, not a file.", "Use move.")
        if patch.action == "copy":
            plan.copy(source, location)
        else:
            plan.move(source, location)
            _remove_emptied(plan, source.parent, target.base)
    if not (patch.hunks or patch.mode or patch.action in ("create", "delete")):
        plan.entry(location)
        return _Patched(patch, location)

    old, new = _contents(call, plan, patch, location)
    if patch.action == "delete":
        if new not in (b"", old.encode("")):  # a BOM is no line
            raise Failure(
                Code.INVALID_INPUT, "The diff deletes this file, but the file has lines that it doesn't."
            )
        plan.remove(location)
        _remove_emptied(plan, location.parent, target.base)
    elif is_link:
        _relink(call, plan, location, os.fsdecode(new))
    else:
        plan.write(location, new, executable=bool(patch.mode & 0o100) if patch.mode else None)
        lines = count_lines(new.decode(old.encoding, "replace"))
        return _Patched(patch, location, Written.planned(plan, location, lines, old.encoding))
    return _Patched(patch, location)


def _contents(call: Call, plan: Plan, patch: FilePatch, location: Location) -> tuple[Text, bytes]:
    """Return the text before the hunks, and the bytes after them. A link's content is its target."""
    old = Text("")
    if patch.action != "create":
        entry = plan.entry(location)
        if entry.kind == "symlink":
            if entry.origin:
                call.check_link_target(entry.origin)
            old = Text(entry.link_target(plan.trail))
        else:
            data = plan.read(location, call.settings.max_file_size)
            if not patch.hunks:
                return old, data
            old = editable(location, data, call.services.decoder)
    return old, patched(old, patch.hunks)


def _relink(call: Call, plan: Plan, location: Location, target: str) -> None:
    if not target or "\0" in target:
        raise Failure(Code.INVALID_INPUT, "The diff makes a link, but its target is not a path.")
    # This server wouldn't follow such a link, but other programs would.
    call.sandbox.check(end_of_link(call.sandbox, call.trail, os.path.join(location.parent.path, target)))
    if entry := plan.find(location):
        plan.make_way(location, entry)
    plan.make_link(location, target)


def _remove_emptied(plan: Plan, folder: Location, base: Location | None) -> None:
    """As git does, since a diff has no way to mention folders."""
    while base and folder != base and folder.is_within(base) and not plan.names_in(folder):
        try:
            plan.remove(folder)
        except Failure:  # a root, say
            return
        folder = folder.parent


def _value(call: Call, item: _Patched) -> Data:
    facts = item.file.as_data(call) if item.file else {"path": escape(item.location.path)}
    return facts | {
        "action": item.patch.action,
        "linesAdded": item.count("+"),
        "linesRemoved": item.count("-"),
    }


def _report(call: Call, item: _Patched) -> str:
    action = "" if item.patch.action == "modify" else f" ({item.patch.action})"
    remarks = item.file.remarks if item.file else ""
    return f"patch: {call.show(item.location)} +{item.count('+')} -{item.count('-')}{action}{remarks}"


TOOL = Tool(
    "patch",
    "Patch",
    "Apply a unified diff as git writes it, all or none. It may change, create, delete and rename files.",
    PatchArguments,
    run,
    writes=True,
)
