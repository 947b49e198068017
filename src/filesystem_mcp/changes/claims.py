"""Files that a process keeps locked while it lives, so that others can tell when it has died."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from filesystem_mcp.sandbox.handles import open_claimable, try_lock_file


class Claim:
    def __init__(self, path: Path, fd: int) -> None:
        self.path = path
        self.file = open(fd, "r+b", buffering=0)  # noqa: SIM115 (closed by `release`)

    @classmethod
    def create(cls, path: Path) -> Claim:
        # Another server's recovery may take the new, empty file for an abandoned one, and remove it.
        while not (claim := cls._take(path, create=True)):
            pass
        return claim

    @classmethod
    def abandoned(cls, path: Path) -> Claim | None:
        with suppress(FileNotFoundError):
            return cls._take(path, create=False)
        return None

    @classmethod
    def _take(cls, path: Path, *, create: bool) -> Claim | None:
        claim = cls(path, open_claimable(str(path), create=create))
        try:
            if try_lock_file(claim.file.fileno()) and os.fstat(claim.file.fileno()).st_nlink:
                return claim
        except OSError:
            claim.release()
            raise
        claim.release()
        return None

    def release(self) -> None:
        self.file.close()

    def remove(self) -> None:
        try:
            self.path.unlink()
        finally:
            self.release()
