"""This platform's folder handles. Each back end offers the same names."""

import sys
from collections.abc import Iterable

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.listing import Listing

if sys.platform == "win32":
    from filesystem_mcp.sandbox.windows.folder import CAN_SYNC_VOLUME, Folder, sync_file
    from filesystem_mcp.sandbox.windows.locking import open_claimable, try_lock_byte, try_lock_file
    from filesystem_mcp.sandbox.windows.metadata import copy_metadata, set_mode
    from filesystem_mcp.sandbox.windows.paths import check_name
else:
    from filesystem_mcp.sandbox.posix import (
        CAN_SYNC_VOLUME,
        Folder,
        copy_metadata,
        open_claimable,
        set_mode,
        sync_file,
        try_lock_byte,
        try_lock_file,
    )

__all__ = [
    "CAN_SYNC_VOLUME",
    "Folder",
    "Listing",
    "check_names",
    "copy_metadata",
    "open_claimable",
    "set_mode",
    "sync_file",
    "try_lock_byte",
    "try_lock_file",
]


def check_names(names: Iterable[str]) -> None:
    """Refuse names that the OS can't store, or would take for something else."""
    for name in names:
        if len(name) > 255:
            raise Failure(Code.INVALID_INPUT, "A name in the path is longer than 255 characters.")
        if sys.platform == "win32":
            check_name(name)
