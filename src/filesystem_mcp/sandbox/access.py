"""What the server may reach right now, as Roots come and go and grants are given."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Sequence

from filesystem_mcp.errors import Failure
from filesystem_mcp.sandbox import spelling
from filesystem_mcp.sandbox.boundary import Sandbox
from filesystem_mcp.sandbox.links import trace
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import fold
from filesystem_mcp.sandbox.policy import Policy, Protection
from filesystem_mcp.sandbox.roots import Root, is_too_broad, merged, within_boundary
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)


class Access:
    """Holds the current `Sandbox`. Each change makes a new one, so a running call sees a steady view."""

    def __init__(
        self,
        configured: Sequence[Root],
        policy: Policy,
        *,
        read_only: Sequence[Location] = (),
        boundary: Sequence[Location] = (),
        first_root_wins: bool = False,
    ) -> None:
        self._configured = tuple(configured)
        self._policy = policy
        self._read_only = read_only
        self._boundary = boundary
        self._first_root_wins = first_root_wins
        self._from_client: tuple[Root, ...] = ()
        self._granted: tuple[Root, ...] = ()
        self.listeners: list[Callable[[], None]] = []
        self._rebuild()

    def set_client_roots(self, uris: Iterable[str], *, replace_configured: bool = False) -> None:
        roots = []
        for uri in uris:
            try:
                path = spelling.parse(uri)
            except Failure as failure:
                log.warning("Ignoring the client's Root %r: %s", uri, failure.message)
                continue
            if os.path.isabs(path) and self._admits(root := Root.at(path)):
                roots.append(root)
            else:
                log.warning("Ignoring the client's Root %r: too broad, or outside the boundary", uri)
        if replace_configured:
            self._configured = ()
            roots = [root for root in roots if os.path.isdir(root.location.path)]
        self._from_client = tuple(roots)
        self._rebuild()

    def grant_needed(self, text: str, *, write: bool) -> Root | None:
        """Return the grant that would bring a path within reach, if it needs one and may have one."""
        try:
            path = spelling.parse(text)
        except Failure:
            return None
        if not os.path.isabs(path) or self.sandbox.covers(Location.of(path), write=write):
            return None
        folder = Location.of(path)
        try:  # before anything here lets the OS follow the path
            with Trail() as trail:
                reached = trace(trail, path, self.sandbox.anchors | {fold(f[0]) for f in self._boundary})
        except (OSError, Failure):
            return None
        if any(self._policy.protection(place, 1) is Protection.DENIED for place in (folder, reached)):
            return None
        while len(folder) > 1 and not os.path.isdir(folder.path):
            folder = folder.parent
        root = Root.at(folder.path, writable=write)
        return root if self._admits(root) else None

    def grant(self, root: Root) -> None:
        self._granted += (root,)
        self._rebuild()

    def _admits(self, root: Root) -> bool:
        return within_boundary(root.location, self._boundary) and not is_too_broad(root.location)

    def _rebuild(self) -> None:
        roots = merged(self._configured + self._from_client + self._granted)
        self.sandbox = Sandbox(roots, self._policy, self._read_only, first_root_wins=self._first_root_wins)
        for listener in self.listeners:
            listener()
