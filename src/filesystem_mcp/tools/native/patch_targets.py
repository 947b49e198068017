"""Which files the parts of a diff are for, and in what order they can be applied."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import appearance, escape
from filesystem_mcp.sandbox.spelling import unambiguous
from filesystem_mcp.sandbox.trail import kind_of
from filesystem_mcp.text.patches import FilePatch
from filesystem_mcp.tools.kit.call import Call

_ORDER = ("copy", "delete", "rename", "modify", "create")


@dataclass(frozen=True, slots=True)
class Target:
    patch: FilePatch
    old: str
    new: str
    base: Location | None = None
    """Folders below this go when their last file does."""

    @property
    def paths_to_lock(self) -> list[str]:
        may_remove_folders = self.base and self.patch.action in ("delete", "rename")
        return [self.old, self.new, *([escape(self.base.path)] if self.base and may_remove_folders else [])]


def targets_of(call: Call, patches: Sequence[FilePatch], path: str | None) -> list[Target]:
    folder = None
    if path is not None:
        location = call.resolve(path, write=True)
        status = call.trail.find(location)
        if not status or kind_of(status) != "directory":
            return [_for_file(call, patch, path, location) for patch in patches]
        folder = location
    return [_as_named(call, patch, folder) for patch in patches]


def in_safe_order(targets: list[Target]) -> list[Target]:
    """Git lists one commit's files by name, though a new one may need the place that a later one leaves.

    A series of commits, which comes back to a file, is applied as it stands.
    """
    written: set[str] = set()
    for target in targets:
        if target.new in written or (target.patch.action == "rename" and target.old in written):
            return targets
        if target.patch.action != "delete":
            written.add(target.new)
    folders_left = {os.path.dirname(t.old) for t in targets if t.patch.action == "rename"}
    return sorted(targets, key=lambda target: (_ORDER.index(target.patch.action), target.new in folders_left))


def _as_named(call: Call, patch: FilePatch, folder: Location | None) -> Target:
    names = [name for name in (patch.old_path, patch.new_path) if name]
    if not names:
        raise Failure(
            Code.INVALID_INPUT, "The diff names no file.", "Give the file as path, or add --- and +++ lines."
        )
    paths = [
        escape(os.path.join(folder.path, name)) if folder else unambiguous(escape(name)) for name in names
    ]
    old, new = paths[0], paths[-1]
    if patch.action == "modify" and old != new:  # as after `diff -u notes.orig notes`
        location = _in_reach(call, new, follow=True)
        old = new = new if location and call.trail.find(location) else old
    base = folder
    if not base and patch.action in ("delete", "rename"):
        location = _in_reach(call, old, follow=False)
        root = call.sandbox.root_of(location) if location else None
        base = root.location if root else None
    return Target(patch, old, new, base)


def _for_file(call: Call, patch: FilePatch, path: str, location: Location) -> Target:
    spellings = {
        appearance(place.path.replace(os.sep, "/")) for place in (location, call.resolve(path, follow=False))
    }
    names = [name for name in (patch.old_path, patch.new_path) if name]
    wanted = [appearance("/" + name.replace(os.sep, "/").removeprefix("./").lstrip("/")) for name in names]
    if names and not any(("/" + spelt).endswith(name) for spelt in spellings for name in wanted):
        raise Failure(
            Code.INVALID_INPUT,
            f"The diff is for {escape(names[-1])}, not for this file.",
            "Leave path out to patch the files that the diff names, or name this one in its +++ line.",
            path,
        )
    if patch.action in ("copy", "rename"):
        raise Failure(Code.INVALID_INPUT, f"A {patch.action} concerns two files.", "Leave path out.", path)
    return Target(patch, path, path)


def _in_reach(call: Call, path: str, *, follow: bool) -> Location | None:
    try:
        return call.resolve(path, follow=follow)
    except Failure as failure:
        if failure.errno:  # a fault of the disk may pass, and the patch would then do something else
            raise
        return None
