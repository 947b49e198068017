"""Runs the real server with one quirk, named by the first argument, that is hard to come by on demand."""

import errno
import fcntl
import os
import stat
import sys

from filesystem_mcp.cli import main

real_open, real_fstat = os.open, os.fstat


def input_output_error(*_):
    raise OSError(errno.EIO, os.strerror(errno.EIO))


def open_after_a_swap(name, *arguments, dir_fd=None, **options):
    if name == "swapped":
        os.unlink(name, dir_fd=dir_fd)
        os.mkfifo(name, dir_fd=dir_fd)
    return real_open(name, *arguments, dir_fd=dir_fd, **options)


def fstat_before_an_append(fd):
    status = real_fstat(fd)
    if (path := os.readlink(f"/proc/self/fd/{fd}")).endswith("/growing"):
        with open(path, "a") as file:
            file.write("more\n" * 2**18)
    return status


def open_after_a_swap_on_macos(name, *arguments, dir_fd=None, **options):
    """A link to ../outside takes the folder's place, and is refused with ELOOP instead of ENOTDIR."""
    if name != "swapped":
        return real_open(name, *arguments, dir_fd=dir_fd, **options)
    if stat.S_ISDIR(os.lstat(name, dir_fd=dir_fd).st_mode):
        os.rename(name, "aside", src_dir_fd=dir_fd, dst_dir_fd=dir_fd)
        os.symlink("../outside", name, dir_fd=dir_fd)
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))


match sys.argv.pop(1):
    case "locks fail":
        flock = fcntl.flock
        fcntl.flock = lambda fd, how: (input_output_error if os.path.isdir(fd) else flock)(fd, how)
    case "attributes fail":
        os.listxattr = input_output_error
    case "a file becomes a pipe":
        os.open = open_after_a_swap
    case "a file grows":
        os.fstat = fstat_before_an_append
    case "a folder becomes a link":
        os.open = open_after_a_swap_on_macos
    case "no special files":
        os.supports_dir_fd.remove(os.mknod)
sys.exit(main())
