"""What blocking code knows of the call it works for: cancellation, the deadline and progress."""

import math
import time
from collections.abc import Callable

_SECONDS_BETWEEN_REPORTS = 0.25


class Cancelled(BaseException):
    """The caller gave up. Not an `Exception`, so that carrying on after one bad file never swallows it."""


class Job:
    """Threads can't be interrupted, so long loops call `advance` or `check` as they go."""

    def __init__(self, seconds: float = math.inf, report: Callable[[int], None] | None = None) -> None:
        self.seconds = seconds
        self._report = report
        self._cancelled = False
        self._done = 0
        self.restart_clock()

    def restart_clock(self) -> None:
        """Count the deadline from now: time spent queueing, or waiting for a person, is not the job's."""
        now = time.monotonic()
        self._deadline = now + self.seconds
        self._next_report = now + _SECONDS_BETWEEN_REPORTS if self._done else now

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self._deadline

    def cancel(self) -> None:
        self._cancelled = True

    def check(self) -> None:
        if self._cancelled:
            raise Cancelled

    def advance(self, items: int = 1) -> None:
        """Count finished work, tell the caller now and then, and stop if cancelled."""
        self.check()
        self._done += items
        if self._report and items and (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _SECONDS_BETWEEN_REPORTS
            self._report(self._done)
