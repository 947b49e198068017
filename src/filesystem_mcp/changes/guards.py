"""The policy applied to whole trees, so that an operation on a folder can't get round it."""

from __future__ import annotations

from itertools import groupby

from filesystem_mcp.changes.trees import Tree
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.policy import Protection
from filesystem_mcp.sandbox.spelling import MAX_DEPTH

_Verdicts = dict[tuple[str, ...], Protection]


def check_removal(sandbox: Sandbox, tree: Tree, location: Location) -> None:
    sandbox.check_removable(location)
    _check_place(sandbox, tree, location)  # or undo couldn't put it back
    if protected := _protections(sandbox, tree, location):
        raise Failure(
            Code.ACCESS_DENIED,
            f"The folder holds {len(protected)} entries that the policy protects, such as secrets or .git.",
            "Delete its other entries by name, or ask the user to delete the folder.",
        )


def check_move(sandbox: Sandbox, tree: Tree, source: Location, destination: Location) -> None:
    _check_place(sandbox, tree, source)
    _check_landing(sandbox, tree, destination)
    if _protections(sandbox, tree, source) != _protections(sandbox, tree, destination):
        raise Failure(
            Code.ACCESS_DENIED,
            "An entry in this folder would lose its protection, or land under a protected name.",
            "Move the other entries by name.",
        )


def check_arrival(sandbox: Sandbox, tree: Tree, location: Location) -> None:
    _check_landing(sandbox, tree, location)
    if _protections(sandbox, tree, location):
        raise Failure(Code.ACCESS_DENIED, "An entry would land under a protected name.")


def copyable(sandbox: Sandbox, tree: Tree, source: Location, destination: Location) -> Tree:
    """Return the tree less what is denied, would land under a protected name, or isn't a file at all."""
    left_out = {names for names, p in _protections(sandbox, tree, source).items() if p is Protection.DENIED}
    left_out.update(_protections(sandbox, tree, destination))
    for names, entry in tree:
        if entry.kind == "other" or names[:-1] in left_out:
            left_out.add(names)
    return [item for item in tree if item[0] not in left_out]


def _check_landing(sandbox: Sandbox, tree: Tree, location: Location) -> None:
    sandbox.check(location, write=True)
    sandbox.check_no_read_only_folder_in(location)
    _check_place(sandbox, tree, location)


def _check_place(sandbox: Sandbox, tree: Tree, location: Location) -> None:
    """What holds wherever a tree comes or goes."""
    root = sandbox.root_of(location.parent)
    if root is None:
        raise Failure(Code.NOT_FOUND, "The allowed folder itself doesn't exist. Is its drive mounted?")
    room = MAX_DEPTH - len(location.below(root.location))
    if any(len(names) > room + (entry.kind != "directory") for names, entry in tree):
        raise Failure(Code.TOO_LARGE, f"The tree is, or would be, more than {MAX_DEPTH:,} folders deep.")
    for names, entry in tree:
        if entry.kind == "symlink" and sandbox.policy.leads_to_protected(link := location.join(*names)):
            raise Failure(
                Code.ACCESS_DENIED,
                f"Files beneath the name {link.name!r} are protected, so a link can't take it or leave it.",
                "Ask the user to do this.",
            )


def _protections(sandbox: Sandbox, tree: Tree, location: Location) -> _Verdicts:
    """Return the protected entries below the top of `tree`, were it at `location`."""
    verdicts: _Verdicts = {}
    for parent, siblings in groupby((names for names, _ in tree[1:]), lambda names: names[:-1]):
        children = [names[-1] for names in siblings]
        if verdicts.get(parent) is Protection.DENIED:
            found = dict.fromkeys(children, Protection.DENIED)
        else:
            found = sandbox.protected_in(location.join(*parent), children)
        verdicts.update({(*parent, name): verdict for name, verdict in found.items()})
    return verdicts
