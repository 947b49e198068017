"""One steady view of the roots and the policy: what is in reach, and what it is called."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import appearance, escape, fold
from filesystem_mcp.sandbox.policy import Policy, Protection
from filesystem_mcp.sandbox.roots import Root, real_location
from filesystem_mcp.sandbox.spelling import unambiguous


class Sandbox:
    """With `first_root_wins`, a relative path means the first root, and roots have no names."""

    def __init__(
        self,
        roots: Sequence[Root],
        policy: Policy,
        read_only: Sequence[Location] = (),
        *,
        first_root_wins: bool = False,
    ) -> None:
        self.first_root_wins = first_root_wins
        self.roots = tuple(roots)
        self.policy = policy
        self._read_only = tuple(read_only)
        self._innermost_first = sorted(roots, key=lambda root: -len(root.location))
        self.anchors = {fold(spelt[0]) for root in roots for spelt in root.spellings}
        names = Counter(root.location.name for root in roots if not first_root_wins)
        self.by_name = {
            root.location.name: root
            for root in roots
            if len(roots) > 1 and len(root.location) > 1 and names[root.location.name] == 1
        }

    def root_of(self, location: Location) -> Root | None:
        """Return the innermost root that holds `location`."""
        for root in self._innermost_first:
            if location.is_within(root.location):
                return root
        return None

    def through_root(self, written: Location) -> Location | None:
        """Return an absolute path with its root, under whichever name, replaced by the root's real place."""
        for is_within in (Location.is_within, _is_within_on_disk, _is_within_look_alike):
            for root in self._innermost_first:
                for spelt in root.spellings:
                    if is_within(written, spelt):
                        return root.location.join(*written.below(spelt))
        return None

    def root_named(self, name: str) -> Root | None:
        """The exact name wins, and failing that the only one that looks the same."""
        if name in self.by_name:
            return self.by_name[name]
        alike = [root for own, root in self.by_name.items() if _look(own) == _look(name)]
        return alike[0] if len(alike) == 1 else None

    def covers(self, written: Location, *, write: bool) -> bool:
        """Whether a grant would add nothing: what the operator made read-only stays so."""
        location = self.through_root(written)
        if location is None:
            return False
        return not write or self._in_writable_root(location) or self._in_read_only_folder(location)

    def protection(self, location: Location) -> Protection:
        verdicts = [
            self.policy.protection(spelt.join(*location.below(root.location)), len(spelt))
            for root in self.roots
            if location.is_within(root.location)
            for spelt in root.spellings
        ]
        return max(verdicts) if verdicts else Protection.DENIED

    def can_read(self, location: Location) -> bool:
        return self.protection(location) is not Protection.DENIED

    def is_writable(self, location: Location) -> bool:
        """Whether its folder may be changed. The policy may still protect its name."""
        return self._in_writable_root(location) and not self._in_read_only_folder(location)

    def is_changeable(self, location: Location) -> bool:
        return self.is_writable(location) and self.protection(location) is Protection.NONE

    def protected_in(self, folder: Location, names: Sequence[str]) -> dict[str, Protection]:
        """Return the policy's verdict on those entries of an allowed folder that it protects."""
        verdicts = self.policy.protected_in(folder, names)
        for root in self.roots:
            for alias in root.aliases if folder.is_within(root.location) else ():
                under_alias = self.policy.protected_in(alias.join(*folder.below(root.location)), names)
                for name, verdict in under_alias.items():
                    verdicts[name] = max(verdict, verdicts.get(name, verdict))
        return verdicts

    def denied_in(self, folder: Location, names: Sequence[str]) -> set[str]:
        return {
            name for name, verdict in self.protected_in(folder, names).items() if verdict is Protection.DENIED
        }

    def check(self, location: Location, *, write: bool = False) -> None:
        protection = self.protection(location)
        if protection is Protection.DENIED:
            if self.root_of(location) is None:
                raise self.outside("The path is outside the allowed folders.")
            raise Failure(
                Code.ACCESS_DENIED,
                "The server's policy denies this name, which may hold secrets.",
                "If a default rule is wrong here, the user can start the server with --allow PATTERN.",
            )
        if write and protection is Protection.READ_ONLY:
            raise Failure(
                Code.ACCESS_DENIED,
                "This can be read but not changed: writing it could run code or widen the server's access.",
                "The user can lift that by starting the server with --allow PATTERN.",
            )
        if write and not self.is_writable(location):
            raise Failure(Code.ACCESS_DENIED, "This folder is read-only.")

    def check_removable(self, location: Location) -> None:
        """Refuse to move or delete a root, a read-only folder, or a folder that holds one."""
        self.check(location, write=True)
        if any(_is_within_on_disk(root.location, location) for root in self.roots):
            raise Failure(Code.ACCESS_DENIED, "An allowed folder itself can't be moved, replaced or deleted.")
        self.check_no_read_only_folder_in(location)

    def check_no_read_only_folder_in(self, location: Location) -> None:
        if any(_is_within_on_disk(folder, location) for folder in self._read_only):
            raise Failure(Code.ACCESS_DENIED, "This holds a read-only folder.")

    def outside(self, message: str) -> Failure:
        if not self.roots:
            advice = "No folder is allowed yet. The user can name one on the server's command line."
        else:
            advice = "Allowed: " + ", ".join(escape(root.location.path) for root in self.roots)
        return Failure(Code.ACCESS_DENIED, message, advice)

    def show(self, location: Location) -> str:
        """Return the short form of a path that resolves to `location` again."""
        root = self.root_of(location)
        if root is None or (len(self.roots) > 1 and self.by_name.get(root.location.name) is not root):
            return escape(location.path)
        names = location[len(root.location) - (len(self.roots) > 1) :]
        return unambiguous(escape("/".join(names))) if names else "."

    def _in_writable_root(self, location: Location) -> bool:
        return any(root.writable and location.is_within(root.location) for root in self.roots)

    def _in_read_only_folder(self, location: Location) -> bool:
        return any(_is_within_on_disk(location, folder) for folder in self._read_only)


def _look(path: str) -> str:
    return os.path.normcase(appearance(path))


def _is_within_look_alike(location: Location, folder: Location) -> bool:
    head = Location(location[: len(folder)])
    return head[0] == folder[0] and _look(head.path) == _look(folder.path) and not os.path.lexists(head.path)


def _is_within_on_disk(location: Location, folder: Location) -> bool:
    """Like `is_within`, but not misled by a volume that ignores case or Unicode form."""
    head = Location(location[: len(folder)])
    if head == folder:
        return True
    if fold(head.path) != fold(folder.path):
        return False
    # Not by inode: FUSE and SMB volumes may give each spelling its own.
    if os.name == "nt" or real_location(head.path) == real_location(folder.path):
        return True
    return not os.path.lexists(head.path) and not os.path.lexists(folder.path)
