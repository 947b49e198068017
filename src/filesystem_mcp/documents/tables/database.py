"""A DuckDB database that lives for one query, in memory, with no way out."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import duckdb
from fsspec import AbstractFileSystem  # type: ignore[import-untyped]

_MAX_THREADS = 4
_SETTINGS: dict[str, Any] = {
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_file_cache": False,
    "python_enable_replacements": False,  # or a table's name could find a Python variable
    "secret_directory": "none",  # the default would show the user's home folder
    "temp_directory": "",  # never spill to disk
}


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._files = _OneFile(skip_instance_cache=True)
        connection.register_filesystem(self._files)
        connection.execute("SET disabled_filesystems = 'LocalFileSystem'; CREATE SCHEMA cells")

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def row(self, sql: str) -> tuple[Any, ...]:
        """Return the first row, or an empty one."""
        return next(iter(self.connection.execute(sql).fetchall()), ())

    def value(self, sql: str) -> Any:
        return next(iter(self.row(sql)), None)

    @contextmanager
    def serving(self, data: memoryview) -> Iterator[str]:
        """Yield a URL from which SQL can read `data`."""
        self._files.data = data
        try:
            yield f"{_OneFile.protocol}://table"
        finally:
            self._files.data = memoryview(b"")

    def seal(self) -> None:
        """Prepare for the caller's SQL. One thread and a fixed seed make the order of rows repeatable."""
        self.connection.unregister_filesystem(_OneFile.protocol)
        self.execute(
            "SELECT setseed(0); SET threads = 1;"
            "SET enable_external_access = false; SET lock_configuration = true"
        )


@contextmanager
def connect(memory: int) -> Iterator[Database]:
    limits: dict[str, Any] = {"memory_limit": f"{memory}B", "threads": min(os.cpu_count() or 1, _MAX_THREADS)}
    try:
        with duckdb.connect(config=_SETTINGS | limits) as connection:
            yield Database(connection)
    except duckdb.OutOfMemoryException:
        raise MemoryError from None


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class _OneFile(AbstractFileSystem):  # type: ignore[misc]
    """fsspec is how DuckDB reads from memory. Its own memory file system would copy the data."""

    protocol = "upload"
    data = memoryview(b"")

    def info(self, path: str, **_: object) -> dict[str, object]:
        return {"name": path, "size": len(self.data), "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.now(UTC)

    def _open(self, path: str, *_: object, **__: object) -> _Reader:
        return _Reader(self.data)


class _Reader(io.RawIOBase):
    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._position = 0

    def read(self, size: int = -1) -> bytes:
        chunk = self._data[self._position : None if size < 0 else self._position + size]
        self._position += len(chunk)
        return bytes(chunk)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, len(self._data))[whence] + offset
        return self._position
