"""Standard input and output as bytes, for the event loop."""

from __future__ import annotations

import asyncio
import os
import stat
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

_CHUNK_SIZE = 1 << 18
_PIPE_SIZE = 1 << 20


class Wire:
    """Takes both streams for itself, so that stray output goes to stderr and children read nothing.

    `on_data` gets each chunk of input, and then b"". `on_broken` is called if output has nowhere to go.
    """

    def __init__(self, on_data: Callable[[bytes], None], on_broken: Callable[[], None]) -> None:
        self._loop, self._on_data, self._on_broken = asyncio.get_running_loop(), on_data, on_broken
        self._input, self._output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._backlog: deque[memoryview] = deque()
        self._is_drained = asyncio.Event()
        self._is_drained.set()
        if sys.platform != "win32" and _can_poll(self._output):
            os.set_blocking(self._output, False)
            _widen(self._output)
        if _can_poll(self._input):
            self._loop.add_reader(self._input, self._read_ready)
        else:
            threading.Thread(target=self._read_blocking, name="stdin", daemon=True).start()

    def write(self, data: bytes) -> None:
        self._backlog.append(memoryview(data))
        if self._is_drained.is_set():
            self._flush()

    async def drained(self) -> None:
        await self._is_drained.wait()

    def _flush(self) -> None:
        try:
            while self._backlog:
                self._backlog[0] = self._backlog[0][os.write(self._output, self._backlog[0]) :]
                if not self._backlog[0]:
                    self._backlog.popleft()
        except BlockingIOError:
            if self._is_drained.is_set():
                self._is_drained.clear()
                self._loop.add_writer(self._output, self._flush)
            return
        except OSError:
            self._backlog.clear()
            self._on_broken()
        if not self._is_drained.is_set():
            self._loop.remove_writer(self._output)
            self._is_drained.set()

    def _read_ready(self) -> None:
        with suppress(BlockingIOError):
            if not (chunk := self._read()):
                self._loop.remove_reader(self._input)
            self._on_data(chunk)

    def _read_blocking(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while chunk := self._read():
                self._loop.call_soon_threadsafe(self._on_data, chunk)
            self._loop.call_soon_threadsafe(self._on_data, b"")

    def _read(self) -> bytes:
        try:
            return os.read(self._input, _CHUNK_SIZE)
        except BlockingIOError:
            raise
        except OSError:
            return b""


def _widen(fd: int) -> None:
    """Each time that a reply fills the pipe, the two processes have to take turns."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is a socket, which is wider to begin with, or the user is at a quota
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)


def _can_poll(fd: int) -> bool:
    mode = os.fstat(fd).st_mode
    return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
