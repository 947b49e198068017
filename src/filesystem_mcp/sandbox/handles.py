"""This platform's folder handles. Each back end offers the same names."""

from filesystem_mcp.sandbox.posix import (
    CAN_SYNC_VOLUME,
    Folder,
    Listing,
    check_names,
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
