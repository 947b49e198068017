"""The failures that a caller is told about. Anything else is a bug, and stays in the log."""

from __future__ import annotations

import errno
import os
from dataclasses import astuple, dataclass
from enum import StrEnum


class Code(StrEnum):
    ACCESS_DENIED = "ACCESS_DENIED"
    CANCELLED = "CANCELLED"
    CONFIRMATION_REQUIRED = "CONFIRMATION_REQUIRED"
    CONFLICT = "CONFLICT"
    INVALID_INPUT = "INVALID_INPUT"
    NOT_DIRECTORY = "NOT_DIRECTORY"
    NOT_FILE = "NOT_FILE"
    NOT_FOUND = "NOT_FOUND"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    SYMLINK_NOT_ALLOWED = "SYMLINK_NOT_ALLOWED"
    TIMEOUT = "TIMEOUT"
    TOO_LARGE = "TOO_LARGE"
    UNKNOWN = "UNKNOWN"


@dataclass(eq=False)
class Failure(Exception):
    """An expected failure: a stable code, what went wrong, and what to try next."""

    code: Code
    message: str
    suggestion: str | None = None
    path: str | None = None
    errno: int | None = None
    """If the OS was the cause."""

    def __str__(self) -> str:
        lines = [f"{self.code}: {self.message}"]
        if self.path is not None:
            lines.append(f"Path: {self.path}")
        if self.suggestion:
            lines.append(self.suggestion)
        return "\n".join(lines)

    def __reduce__(self) -> tuple[type[Failure], tuple[object, ...]]:
        return Failure, astuple(self)

    def as_data(self) -> dict[str, str]:
        fields = {
            "code": self.code,
            "message": self.message,
            "path": self.path,
            "suggestion": self.suggestion,
        }
        return {name: str(value) for name, value in fields.items() if value is not None}


class StartupError(Exception):
    """The server can't start as configured. The message is the one line that the user sees."""


_MEANING_OF_ERRNO = {
    errno.ENOENT: (Code.NOT_FOUND, "No such file or folder.", "Check the name with list or find_files."),
    errno.ENOTDIR: (Code.NOT_DIRECTORY, "A part of the path that must be a folder is not one.", None),
    errno.EISDIR: (Code.NOT_FILE, "This is a folder, not a file.", "Use list to see what it holds."),
    errno.EACCES: (Code.PERMISSION_DENIED, "The operating system denied access.", None),
    errno.EPERM: (Code.PERMISSION_DENIED, "The operating system does not permit this.", None),
    errno.EROFS: (Code.PERMISSION_DENIED, "The volume is mounted read-only.", None),
    errno.ELOOP: (Code.SYMLINK_NOT_ALLOWED, "A link loops, or appeared while the call ran.", None),
    errno.EEXIST: (Code.CONFLICT, "Something else took this name while the call ran.", "Look, then retry."),
    errno.ENAMETOOLONG: (Code.INVALID_INPUT, "A name in the path is too long for this volume.", None),
    errno.EXDEV: (
        Code.PERMISSION_DENIED,
        "This volume can't move or delete the folder whole, as happens to those from a container's image.",
        "Its files can still be moved or deleted, and the folder can be copied.",
    ),
    errno.ENOSPC: (Code.UNKNOWN, "The disk is full.", "Free some space, then retry."),
    errno.EMFILE: (Code.UNKNOWN, "The server has too many files open.", "Retry with fewer calls at once."),
}


def os_error(number: int) -> OSError:
    """Return the error that the OS would raise, which is of the subclass for `number`."""
    return OSError(number, os.strerror(number))


def explain(error: OSError | Failure, path: str | None = None) -> Failure:
    """Return `error` as a failure about `path`. The OS's own file names are left out: they may be private."""
    if isinstance(error, OSError):
        unknown = (Code.UNKNOWN, f"{error.strerror or type(error).__name__}.", None)
        failure = Failure(*_MEANING_OF_ERRNO.get(error.errno or 0, unknown), errno=error.errno)
    else:
        failure = error
    if failure.path is None:
        failure.path = path
    return failure
