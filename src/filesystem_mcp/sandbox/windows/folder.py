"""The twin of `posix.Folder`. Every method acts on one name in the folder, and follows no link."""

from __future__ import annotations

import ctypes
import errno
import os
import stat
import sys
from contextlib import suppress

from filesystem_mcp.errors import os_error
from filesystem_mcp.sandbox.listing import Listing
from filesystem_mcp.sandbox.names import fold, may_be_short_name
from filesystem_mcp.sandbox.windows import entries, native, paths, reparse
from filesystem_mcp.sandbox.windows.entries import Basics, open_contents, patiently, status_of
from filesystem_mcp.sandbox.windows.locking import try_lock_path
from filesystem_mcp.sandbox.windows.metadata import copy_between
from filesystem_mcp.sandbox.windows.native import OPEN_REPARSE_POINT, Handle

if sys.platform != "win32":  # a type checker for another system stops here
    raise ImportError(__name__)

CAN_SYNC_VOLUME = False
_CREATE_SYMBOLIC_LINK_PRIVILEGE = 35


class Folder:
    """Its handle has no right to the contents, so it is in no other program's way."""

    __slots__ = ("_handle", "_locks", "_path")

    def __init__(self, handle: Handle, path: str) -> None:
        self._handle = handle
        self._path = path  # only ever the name of a lock
        self._locks: list[Handle] = []

    @classmethod
    def open_anchor(cls, anchor: str) -> Folder:
        return cls(native.open_handle(None, paths.native(anchor), native.READ_ATTRIBUTES, 0), anchor)

    def open_folder(self, name: str) -> Folder:
        handle = self._open(name)
        try:
            if not stat.S_ISDIR(status_of(handle).st_mode):
                raise os_error(errno.ENOTDIR)
        except OSError:
            handle.close()
            raise
        return Folder(handle, f"{self._path}{name}\\")

    def close(self) -> None:
        for handle in (self._handle, *self._locks):
            handle.close()

    def listing(self) -> Listing:
        listing = Listing([], [], [])
        by_type = {stat.S_IFDIR: listing.folders, stat.S_IFREG: listing.files}
        with open_contents(self._handle, native.READ_DATA) as folder:
            for name, attributes, tag in native.entries(folder):
                by_type.get(reparse.file_type(attributes, tag), listing.others).append(name)
        return listing

    def stat(self, name: str = ".") -> os.stat_result:
        if name == ".":
            return status_of(self._handle)
        with self._open(name) as entry:
            return status_of(entry)

    def birth_time(self, name: str) -> float | None:
        with self._open(name) as entry:
            return entries.nanoseconds(Basics.of(entry).created) / 1e9 or None

    def look_up(self, name: str) -> tuple[str, os.stat_result]:
        """Like `stat`, but also return the name as it is stored, in its own case and not its short form."""
        with suppress(PermissionError):  # a folder that can't be listed may still be passed through
            name = self._stored_name(name)
        return name, self.stat(name)

    def read_link(self, name: str) -> str:
        with self._open(name, native.SYNCHRONIZE) as entry:
            return reparse.target_in(native.read_reparse_point(entry))

    def open_file(self, name: str, *, write: bool = False) -> tuple[int, os.stat_result]:
        """Open a regular file for reading, and perhaps writing."""
        rights = native.READ | (native.WRITE if write else 0)
        with self._open(name, rights) as entry:
            status = status_of(entry)
            if not stat.S_ISREG(status.st_mode):
                raise OSError(errno.EINVAL, "It stopped being a regular file")
            file = open_contents(entry, rights) if status.st_reparse_tag else entry
            return file.into_descriptor(), status

    def read_start(self, name: str, size: int) -> bytes:
        fd, status = self.open_file(name)
        with open(fd, "rb") as file:
            return file.read(min(size, status.st_size + 1))

    def may_write(self, name: str = ".") -> bool:
        try:
            self._open(name, native.WRITE_DATA).close()
        except OSError as error:
            return error.errno not in (errno.EACCES, errno.EROFS)
        return True

    def create_file(self, name: str, mode: int) -> int:
        """There are no modes, so the file is private in that nobody can read it until it is closed."""
        file = self._create(name, native.READ | native.WRITE, native.NOT_FOLDER, native.SHARE_DELETE)
        return file.into_descriptor()

    def make_folder(self, name: str, mode: int) -> None:
        self._create(name, native.READ_DATA, native.FOLDER).close()

    def make_link(self, name: str, target: str, like: os.stat_result | None = None) -> None:
        """`like` is the link that this one copies: a junction, a link to a folder or a link to a file."""
        tag = reparse.JUNCTION if like and like.st_reparse_tag == reparse.JUNCTION else reparse.SYMLINK
        is_folder = like and like.st_file_attributes & stat.FILE_ATTRIBUTE_DIRECTORY
        if tag == reparse.SYMLINK:  # an administrator has the privilege, but switched off
            previous = ctypes.byref(ctypes.c_bool())
            native.ntdll.RtlAdjustPrivilege(_CREATE_SYMBOLIC_LINK_PRIVILEGE, True, False, previous)
        kind = native.FOLDER if is_folder else native.NOT_FOLDER
        with self._create(name, native.WRITE | native.DELETE, kind) as entry:
            try:
                native.write_reparse_point(entry, reparse.buffer_for(target, tag))
            except OSError:
                entries.delete(entry)
                raise

    def make_special(self, name: str, like: os.stat_result) -> None:
        raise OSError(errno.ENOTSUP, "A socket or a program's alias can't be copied")

    def hard_link(self, name: str, to: Folder, new_name: str) -> None:
        def link() -> None:
            # With the right to delete, or a file that Excel has open would get a name that can't be removed.
            with self._open(name, native.DELETE | native.WRITE_ATTRIBUTES) as entry:
                entries.link(entry, to._handle, new_name)

        patiently(link)

    def replace(self, name: str, to: Folder, new_name: str) -> None:
        patiently(lambda: self._rename(name, to, new_name, replace=True))

    def rename(self, name: str, to: Folder, new_name: str) -> None:
        """Rename, unless `new_name` is taken."""
        patiently(lambda: self._rename(name, to, new_name, replace=False))

    def can_rename_into(self, other: Folder) -> bool:
        # Two shares of one volume have the same serial number.
        anchors = {fold(os.path.splitdrive(folder._path)[0]) for folder in (self, other)}
        return len(anchors) == 1 and self.stat().st_dev == other.stat().st_dev

    def remove_file(self, name: str) -> None:
        """Remove anything but a folder. A junction goes, and what it leads to stays."""
        patiently(lambda: self._remove(name, is_folder=False))

    def remove_folder(self, name: str) -> None:
        patiently(lambda: self._remove(name, is_folder=True))

    def make_writable(self) -> None:
        """Nothing to do: the right to delete an entry is the entry's own, whatever its folder allows."""

    def adopt_metadata(self, source: Folder, *, owner: bool) -> None:
        with (
            native.open_handle(source._handle, "", native.READ_CONTROL) as original,
            native.open_handle(self._handle, "", native.READ_CONTROL | native.WRITE_ATTRIBUTES) as copy,
        ):
            copy_between(original, copy, owner=owner, times=True)

    def sync(self) -> None:
        try:
            with native.open_handle(self._handle, "", native.WRITE_DATA) as folder:
                native.flush(folder)
        except OSError as error:  # a folder that is only passed through, or is on a share, can't be flushed
            if error.errno not in (errno.EACCES, errno.EBUSY, errno.EINVAL, errno.EISDIR, errno.EROFS):
                raise

    def sync_volume(self) -> None:
        """Only where `CAN_SYNC_VOLUME`: on Windows it takes an administrator."""
        raise os_error(errno.ENOTSUP)

    def try_lock(self, *, exclusive: bool) -> bool:
        """Take a lock that other processes see, until this handle closes. False if one is in the way."""
        if lock := try_lock_path(self._path, exclusive=exclusive):
            self._locks.append(lock)
        return bool(lock)

    def _open(self, name: str, rights: int = native.READ_ATTRIBUTES) -> Handle:
        # Only `look_up` knows short names: the policy has judged `name`, and not what it might stand for.
        if may_be_short_name(name) and fold(self._stored_name(name)) != fold(name):
            raise os_error(errno.ENOENT)
        return native.open_handle(self._handle, "" if name == "." else name, rights)

    def _create(self, name: str, rights: int, kind: int, sharing: int = native.SHARE_ALL) -> Handle:
        return native.open_handle(
            self._handle, name, rights, OPEN_REPARSE_POINT | kind, native.CREATE, sharing
        )

    def _stored_name(self, name: str) -> str:
        with open_contents(self._handle, native.READ_DATA) as folder:
            return next(native.entries(folder, only=name), (name,))[0]

    def _rename(self, name: str, to: Folder, new_name: str, *, replace: bool) -> None:
        with self._open(name, native.DELETE) as entry:
            entries.rename(entry, to._handle, new_name, replace=replace)

    def _remove(self, name: str, *, is_folder: bool) -> None:
        with self._open(name, native.DELETE) as entry:
            if stat.S_ISDIR(status_of(entry).st_mode) != is_folder:
                code = errno.ENOTDIR if is_folder else errno.EISDIR
                raise os_error(code)
            entries.delete(entry)


def sync_file(fd: int) -> None:
    native.flush(Handle.of(fd))
