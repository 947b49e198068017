"""Failures as this set words them. Callers go by how the text starts: `Access denied`, or an errno's name."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.text.decoding import BinaryFile
from filesystem_mcp.tools.kit.call import Call

# For what the engine refuses before the OS could.
_ERRNO_OF_CODE = {
    Code.NOT_FOUND: errno.ENOENT,
    Code.NOT_DIRECTORY: errno.ENOTDIR,
    Code.PERMISSION_DENIED: errno.EACCES,
    Code.SYMLINK_NOT_ALLOWED: errno.ELOOP,
}


@contextmanager
def operation(name: str, *locations: Location) -> Iterator[None]:
    """Say what was being done, as Node does at the end of an OS error: `open '/a/b'`."""
    try:
        yield
    except OSError as error:
        error.add_note(f"{name} " + " -> ".join(f"'{escape(place.path)}'" for place in locations))
        raise


def error_text(call: Call, error: OSError | Failure) -> str:
    failure = call.failure(error)
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        parts = [os.strerror(error.errno).lower(), *getattr(error, "__notes__", ())]
        return f"{errno.errorcode[error.errno]}: {', '.join(parts)}"
    if isinstance(failure, BinaryFile):
        return f"{failure.message} Use read_media_file for it."
    message = f"{failure.message} Path: {failure.path}" if failure.path else failure.message
    if name := errno.errorcode.get(failure.errno or _ERRNO_OF_CODE.get(failure.code, 0)):
        return f"{name}: {message}"
    marker = "Access denied - " * (failure.code is Code.ACCESS_DENIED)
    return marker + "\n".join(filter(None, (message, failure.suggestion)))
