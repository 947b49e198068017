"""Worker processes, for work that needs another core or that may crash or hang.

A task is a module-level function with picklable arguments. Workers start on first use, leave when idle
and die with the server. Run as a module, this file is the worker.
"""

from __future__ import annotations

import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import IO, Any, Generic, ParamSpec, TypeVar

from filesystem_mcp.allocator import reuse_large_buffers
from filesystem_mcp.confinement import confine_self, start_worker
from filesystem_mcp.job import Job

P = ParamSpec("P")
T = TypeVar("T")

_IDLE_SECONDS = 60
_POLL_SECONDS = 0.02


class WorkerDied(Exception):
    """The process ended before it answered: it crashed, ran out of memory or was killed."""


class Task(Generic[T]):
    def __init__(self, request: bytes) -> None:
        self.request = request
        self.future: Future[T] = Future()
        self.started = math.inf
        self.process: subprocess.Popen[bytes] | None = None

    def result(self, job: Job, seconds: float = math.inf) -> T:
        """Wait for the answer, or raise what the task raised, or the `OSError` of a failed start.

        If the job is cancelled, or the task has run for `seconds` (`TimeoutError`), its worker is killed.
        """
        try:
            while not self.future.done():
                wait([self.future], _POLL_SECONDS)
                job.check()
                if time.monotonic() - self.started > seconds:
                    raise TimeoutError
        except BaseException:
            if not self.future.cancel() and (process := self.process):
                process.kill()
            raise
        return self.future.result()

    def abandon(self) -> None:
        """Drop the task if it is still queued. One that has begun runs to its end."""
        self.future.cancel()


class Pool:
    """Up to `size` workers, each limited to `memory` bytes of data where the OS can enforce that."""

    def __init__(self, size: int, *, memory: int = 0) -> None:
        self.size = size
        # -P keeps the working folder, where an assistant may have written modules, off the import path.
        self._command = [sys.executable, "-P", "-m", __name__, str(memory)]
        self._tasks: queue.SimpleQueue[Task[Any] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._feeders = 0
        self._unfinished = 0
        self._idle_seconds = _IDLE_SECONDS

    @property
    def is_running(self) -> bool:
        return self._feeders > 0

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Task[T]:
        task: Task[T] = Task(pickle.dumps((function, args, kwargs), pickle.HIGHEST_PROTOCOL))
        with self._lock:
            self._tasks.put(task)
            self._unfinished += 1
            if self._feeders < min(self.size, self._unfinished):
                threading.Thread(target=self._feed, name="worker-feeder", daemon=True).start()
                self._feeders += 1
        return task

    def close(self) -> None:
        """Have the workers leave as soon as the queued tasks are done."""
        with self._lock:
            self._idle_seconds = 0
            for _ in range(self._feeders):
                self._tasks.put(None)  # wakes one that is waiting

    def _feed(self) -> None:
        """Keep one worker busy, replacing it when it dies, until there has been no task for a while."""
        process: subprocess.Popen[bytes] | None = None
        while task := self._next_task():
            if task.future.set_running_or_notify_cancel():
                process = self._run(task, process)
            with self._lock:
                self._unfinished -= 1
        _dismiss(process)

    def _run(
        self, task: Task[Any], process: subprocess.Popen[bytes] | None
    ) -> subprocess.Popen[bytes] | None:
        """Settle the task, and return the worker that is left for the next."""
        if process is None or process.poll() is not None:
            _dismiss(process)
            try:
                process = start_worker(self._command)
            except OSError as error:  # out of handles, say, which is no fault of the task's
                task.future.set_exception(error)
                return None
        try:
            succeeded, value = _exchange(process, task)
        except Exception:  # unpickling may raise anything
            _dismiss(process)
            process, succeeded, value = None, False, WorkerDied()
        (task.future.set_result if succeeded else task.future.set_exception)(value)
        return process

    def _next_task(self) -> Task[Any] | None:
        while True:
            with suppress(queue.Empty):
                if task := self._tasks.get(timeout=self._idle_seconds):
                    return task
            with self._lock:
                if self._unfinished < self._feeders:  # the others are enough for what is left
                    self._feeders -= 1
                    return None


def _exchange(process: subprocess.Popen[bytes], task: Task[Any]) -> tuple[bool, Any]:
    assert process.stdin
    assert process.stdout
    task.process, task.started = process, time.monotonic()
    process.stdin.write(task.request)
    process.stdin.flush()
    task.request = b""
    answer: tuple[bool, Any] = pickle.load(process.stdout)
    task.process = None
    return answer


def _dismiss(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        with suppress(OSError), process:
            process.kill()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    while True:
        try:
            function, args, kwargs = pickle.load(requests)
        except EOFError:
            return
        try:
            answer = (True, function(*args, **kwargs))
        except Exception as error:
            answer = (False, error)
        answers.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
        answers.flush()
        del args, kwargs, answer


def _main(memory: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the server decides
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt an answer
    reuse_large_buffers()
    confine_self(memory)
    with suppress(BrokenPipeError):
        _serve(sys.stdin.buffer, answers)


if __name__ == "__main__":
    _main(int(sys.argv[1]))
