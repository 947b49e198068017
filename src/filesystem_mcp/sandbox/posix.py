"""Folder handles on Linux and macOS. Every method acts on one name in the folder, and follows no link."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import struct
import sys
from contextlib import suppress

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox import libc
from filesystem_mcp.sandbox.aliases import stored_name
from filesystem_mcp.sandbox.listing import Listing

assert sys.platform != "win32"

_FOLDER = os.O_DIRECTORY | os.O_NOFOLLOW
_PASS_THROUGH = getattr(os, "O_PATH", getattr(os, "O_SEARCH", os.O_RDONLY))
# O_NONBLOCK, so that a FIFO swapped in for the file can't hang the open.
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class Folder:
    __slots__ = ("_fd", "_readable")

    def __init__(self, fd: int, *, readable: bool = True) -> None:
        self._fd = fd
        self._readable = readable

    @classmethod
    def open_anchor(cls, anchor: str) -> Folder:
        return cls(os.open(anchor, os.O_RDONLY | _FOLDER))

    def open_folder(self, name: str) -> Folder:
        try:
            return Folder(os.open(name, os.O_RDONLY | _FOLDER, dir_fd=self._fd))
        except PermissionError:  # a folder that can't be listed may still be passed through
            return Folder(os.open(name, _PASS_THROUGH | _FOLDER, dir_fd=self._fd), readable=False)
        except OSError as error:
            if error.errno == errno.ELOOP:  # how macOS may refuse a link
                raise os_error(errno.ENOTDIR) from None
            raise

    def fileno(self) -> int:
        return self._fd

    def close(self) -> None:
        os.close(self._fd)

    def listing(self) -> Listing:
        if not self._readable:
            raise os_error(errno.EACCES)
        folders, files, others = listing = Listing([], [], [])
        with os.scandir(self._fd) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                else:
                    (folders if entry.is_dir(follow_symlinks=False) else others).append(entry.name)
        return listing

    def stat(self, name: str = ".") -> os.stat_result:
        return os.stat(name, dir_fd=self._fd, follow_symlinks=False)

    def birth_time(self, name: str) -> float | None:
        if sys.platform == "linux":
            return libc.linux_birth_time(self._fd, name)
        return getattr(self.stat(name), "st_birthtime", None)

    def look_up(self, name: str) -> tuple[str, os.stat_result]:
        """Like `stat`, but also return the name as it is stored, of which `name` may be another spelling."""
        status = self.stat(name)
        return stored_name(self._fd, name, status) if self._readable else name, status

    def read_link(self, name: str) -> str:
        return os.readlink(name, dir_fd=self._fd)

    def open_file(self, name: str, *, write: bool = False) -> tuple[int, os.stat_result]:
        """Open a regular file for reading, and perhaps writing."""
        fd = os.open(name, _READ | (os.O_RDWR if write else 0), dir_fd=self._fd)
        status = os.fstat(fd)
        if not stat.S_ISREG(status.st_mode):
            os.close(fd)
            raise OSError(errno.EINVAL, "It stopped being a regular file")
        return fd, status

    def read_start(self, name: str, size: int) -> bytes:
        """Return the first bytes of what a listing has just shown as a file. `pread` refuses a FIFO."""
        fd = os.open(name, _READ, dir_fd=self._fd)
        try:
            return os.pread(fd, size, 0)
        finally:
            os.close(fd)

    def may_write(self, name: str = ".") -> bool:
        return os.access(name, os.W_OK, dir_fd=self._fd)

    def create_file(self, name: str, mode: int) -> int:
        return os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=self._fd)

    def make_folder(self, name: str, mode: int) -> None:
        os.mkdir(name, mode, dir_fd=self._fd)

    def make_link(self, name: str, target: str, like: os.stat_result | None = None) -> None:
        """`like` is the link that this one copies, which matters where there are several sorts."""
        os.symlink(target, name, dir_fd=self._fd)

    def make_special(self, name: str, like: os.stat_result) -> None:
        if os.mknod not in os.supports_dir_fd:  # macOS before 13
            raise os_error(errno.ENOTSUP)
        os.mknod(name, like.st_mode, like.st_rdev, dir_fd=self._fd)

    def hard_link(self, name: str, to: Folder, new_name: str) -> None:
        os.link(name, new_name, src_dir_fd=self._fd, dst_dir_fd=to._fd, follow_symlinks=False)

    def replace(self, name: str, to: Folder, new_name: str) -> None:
        os.rename(name, new_name, src_dir_fd=self._fd, dst_dir_fd=to._fd)

    def rename(self, name: str, to: Folder, new_name: str) -> None:
        """Rename, unless `new_name` is taken."""
        try:
            libc.rename_exclusively(self._fd, name, to._fd, new_name)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            # NFS and some FUSE volumes have no such rename. The locks still keep other servers out.
            with suppress(FileNotFoundError):
                to.stat(new_name)
                raise os_error(errno.EEXIST) from None
            self.replace(name, to, new_name)

    def can_rename_into(self, other: Folder) -> bool:
        # Two mounts of one volume share a device number. Linux compares the mounts before it looks at
        # the names, and "." can never be renamed, so the attempt is harmless.
        try:
            self.replace(".", other, ".")
        except OSError as error:
            if error.errno == errno.EXDEV:
                return False
        return self.stat().st_dev == other.stat().st_dev

    def remove_file(self, name: str) -> None:
        os.unlink(name, dir_fd=self._fd)

    def remove_folder(self, name: str) -> None:
        os.rmdir(name, dir_fd=self._fd)

    def make_writable(self) -> None:
        os.fchmod(self._fd, stat.S_IRWXU)

    def adopt_metadata(self, source: Folder, *, owner: bool) -> None:
        copy_metadata(source._fd, self._fd, owner=owner, times=True)

    def sync(self) -> None:
        if self._readable:
            sync_file(self._fd)

    def sync_volume(self) -> None:
        """Flush everything on this volume. Only where `CAN_SYNC_VOLUME`."""
        libc.sync_volume(self._fd)

    def try_lock(self, *, exclusive: bool) -> bool:
        """Take a lock that other processes see, until this handle closes. False if one is in the way."""
        try:
            fcntl.flock(self._fd, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:  # a handle that only passes through, or a network volume, takes no lock
            if error.errno not in (errno.EBADF, errno.ENOLCK, *_UNSUPPORTED):
                raise
        return True


CAN_SYNC_VOLUME = sys.platform in ("linux", "darwin")


def sync_file(fd: int) -> None:
    if sys.platform == "darwin":  # there, fsync stops at the drive's cache
        with suppress(OSError):  # a network volume has no more than fsync
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
    try:
        os.fsync(fd)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def open_claimable(path: str, *, create: bool) -> int:
    """Open a file of the server's own, such that it can be locked and then removed while open."""
    return os.open(path, os.O_RDWR | os.O_NOFOLLOW | (os.O_CREAT if create else 0), 0o600)


def try_lock_byte(fd: int, offset: int, *, exclusive: bool) -> bool:
    """Lock one byte of a file until `fd` is closed. Unlike a folder's lock, NFS shows this to other hosts."""
    if sys.platform == "linux":
        region = struct.pack(
            "hhqqi4x", fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK, os.SEEK_SET, offset, 1, 0
        )
        try:
            fcntl.fcntl(fd, fcntl.F_OFD_SETLK, region)
        except (BlockingIOError, PermissionError):
            return False
    return True


def try_lock_file(fd: int) -> bool:
    """Lock a file of the server's own until it is closed. False if another holds it."""
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def set_mode(fd: int, mode: int) -> None:
    try:
        os.fchmod(fd, mode)
    except OSError as error:  # FAT and SMB volumes have no modes
        if error.errno not in (errno.EPERM, *_UNSUPPORTED):
            raise


def copy_metadata(source: int, target: int, *, owner: bool, times: bool) -> bool:
    """Copy the mode and extended attributes (ACLs among them). False if the owner couldn't be kept."""
    wanted, actual = os.fstat(source), os.fstat(target)
    same_owner = (wanted.st_uid, wanted.st_gid) == (actual.st_uid, actual.st_gid)
    if owner and not same_owner:
        with suppress(PermissionError):
            os.fchown(target, wanted.st_uid, wanted.st_gid)
            same_owner = True
    _copy_attributes(source, target)
    # Set-ID bits would lend out the rights of whoever owns the copy.
    set_mode(target, stat.S_IMODE(wanted.st_mode) & (0o7777 if same_owner else 0o1777))
    if times:
        os.utime(target, ns=(wanted.st_atime_ns, wanted.st_mtime_ns))
    return same_owner


def _copy_attributes(source: int, target: int) -> None:
    try:
        if sys.platform == "darwin":
            libc.copy_mac_attributes(source, target)
        elif sys.platform == "linux":
            names = os.listxattr(source)
            if "system.posix_acl_access" in set(os.listxattr(target)).difference(names):
                os.removexattr(target, "system.posix_acl_access")  # inherited from the folder
            for name in names:
                with suppress(PermissionError):  # security labels are the system's to set
                    os.setxattr(target, name, os.getxattr(source, name))
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
