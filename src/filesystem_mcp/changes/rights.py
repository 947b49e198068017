"""What the operating system will let a plan do, found out while it can still be refused."""

from __future__ import annotations

import os
import sys

from filesystem_mcp.changes.trees import Entry, Tree
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail, require_file


def check_replaceable(trail: Trail, entry: Entry) -> None:
    require_file(entry.kind)
    if entry.origin and entry.status:
        may_write = trail.folder(entry.origin.parent).may_write(entry.origin.name)
        if not (entry.status.st_mode & 0o222 and may_write):
            raise Failure(
                Code.PERMISSION_DENIED, "The file is read-only.", "Ask the user to make it writable."
            )


def check_can_empty(trail: Trail, tree: Tree) -> None:
    """Leftovers are removed after the commit, when it is too late to refuse."""
    filled = {names[:-1] for names, _ in tree if names}
    for names, entry in tree:
        if names in filled and entry.origin and not trail.folder(entry.origin).may_write():
            raise Failure(Code.PERMISSION_DENIED, "The folder is read-only, or holds one that is.")


def check_one_volume(tree: Tree) -> None:
    if len({entry.status.st_dev for _, entry in tree if entry.status and entry.kind == "directory"}) > 1:
        raise Failure(Code.INVALID_INPUT, "Another volume is mounted inside this folder.")


def can_rename(trail: Trail, out_of: Location, into: Location) -> bool:
    with Trail() as other:
        return trail.folder(out_of).can_rename_into(other.folder(into))


def belongs_to_another(entry: Entry) -> bool:
    """Whether this process couldn't give a new file the entry's owner and group."""
    if sys.platform == "win32" or not entry.status or os.geteuid() == 0:
        return False
    return entry.status.st_uid != os.geteuid() or entry.status.st_gid not in (os.getegid(), *os.getgroups())
