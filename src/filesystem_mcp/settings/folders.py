"""The roots that the settings ask for."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence

from filesystem_mcp.errors import StartupError
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.roots import Root, is_too_broad, merged, real_location, within_boundary
from filesystem_mcp.settings.options import Settings, absolute

log = logging.getLogger(__name__)

_PROJECT_MARKERS = (".git", "package.json", "pyproject.toml")


def boundary_of(settings: Settings) -> list[Location]:
    return [real_location(path) for path in settings.root_boundary]


def configured_roots(settings: Settings) -> tuple[Root, ...]:
    boundary = boundary_of(settings)
    is_reference = settings.tools == "reference"  # that server passes over bad folders

    def usable(paths: Sequence[str], *, required: bool, writable: bool = True) -> Iterator[Root]:
        for path in paths:
            root = Root.at(path, writable=writable)
            if not (problem := _problem_with(root, settings, boundary)):
                yield root
            elif required:
                raise StartupError(f"{path!r} {problem}")
            else:
                log.warning("Skipping %r: it %s", path, problem)

    roots = [
        *usable(settings.folders, required=not is_reference),
        *usable(settings.allowed_dirs, required=False),
    ]
    if settings.allow_cwd or settings.walk_cwd:
        roots += usable(_working_folder(settings, boundary), required=False)
    roots += [
        folder
        for folder in usable(settings.read_only_dir, required=True, writable=False)
        if not any(folder.location.is_within(root.location) for root in roots)
    ]
    if settings.folders and not roots:
        raise StartupError("none of the given folders can be used")
    return merged(roots)


def _problem_with(root: Root, settings: Settings, boundary: Sequence[Location]) -> str | None:
    path = root.location.path
    if not within_boundary(root.location, boundary):
        return "is outside --root-boundary"
    if os.path.isdir(path):
        return None if os.access(path, os.X_OK) else "can't be entered: permission denied"
    if os.path.lexists(path):
        return "is not a folder"
    return None if settings.allow_missing_roots else "doesn't exist (--allow-missing-roots would wait for it)"


def _working_folder(settings: Settings, boundary: Sequence[Location]) -> list[str]:
    folder = place = real_location(absolute("."))
    limits = boundary or [real_location("~")]
    while settings.walk_cwd and within_boundary(place, limits) and not is_too_broad(place):
        if any(os.path.lexists(place.join(marker).path) for marker in _PROJECT_MARKERS):
            folder = place
            break
        place = place.parent
    if is_too_broad(folder):
        log.warning("Skipping the working folder %r: to allow one so broad, name it", folder.path)
        return []
    return [folder.path]
