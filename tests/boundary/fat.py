"""Runs the real server on Linux as if its files were on FAT, or on a network volume that has as little.

Names answer to any case, to a short form and to a closing dot. There are no modes, extended attributes,
folder locks or exclusive renames, and a folder can't be flushed. Some names answer but are never listed.
"""

import ctypes
import errno
import fcntl
import os
import stat
import sys

from filesystem_mcp.cli import main

SHORT_NAMES = {"env~1": ".env", "report~1.txt": "report of may.txt", "netrc~1": ".netrc"}
UNLISTED = (".netrc", ".snapshot")

list_all = os.listdir


def under_any_spelling(function):
    def call(name, *arguments, dir_fd=None, **options):
        if dir_fd is not None and name != ".":
            wanted = SHORT_NAMES.get(name.lower(), name.lower().rstrip("."))
            name = next((stored for stored in list_all(dir_fd) if stored.lower() == wanted), name)
        return function(name, *arguments, dir_fd=dir_fd, **options)

    return call


def failing(code):
    def call(*_):
        raise OSError(code, os.strerror(code))

    return call


def only_for_files(function, code):
    return lambda fd, *more: (failing(code) if stat.S_ISDIR(os.fstat(fd).st_mode) else function)(fd, *more)


os.stat, os.open = under_any_spelling(os.stat), under_any_spelling(os.open)
os.listdir = lambda folder: [name for name in list_all(folder) if name not in UNLISTED]
os.fchmod, os.listxattr = failing(errno.EPERM), failing(errno.ENOTSUP)
os.fsync, fcntl.flock = only_for_files(os.fsync, errno.EINVAL), only_for_files(fcntl.flock, errno.ENOLCK)
ctypes.CDLL.renameat2 = staticmethod(lambda *_: errno.EINVAL)
sys.exit(main())
