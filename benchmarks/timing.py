"""The one timing loop, and its counterpart for memory."""

import gc
import reprlib
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from benchmarks.client import GaveUp, Server


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[], Any]
    """All that is timed."""
    result: Callable[[Any], Any] = lambda returned: returned
    """Turns what `run` returned into a form that all contenders share."""
    prepare: Callable[[], object] = lambda: None


@dataclass
class Measure:
    name: str
    samples: list[float] = field(default_factory=list)
    unit: str = "s"
    gave_up: str = ""
    wrong: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


def inequality(result: Any, expected: Any) -> str:
    if result == expected:
        return ""
    if isinstance(result, set):
        result, expected = result - expected, expected - result
    return f"{reprlib.repr(result)} instead of {reprlib.repr(expected)}"


def race(
    contenders: Sequence[Contender],
    rounds: int,
    *,
    expected: Any = None,
    difference: Callable[[Any, Any], str] = inequality,
) -> list[Measure]:
    """Time the contenders in turn, `rounds` times over, each round starting with the next of them.

    Every result is checked against `expected`, or else the first one. Whoever gives up is not run again.
    """
    entries = [(contender, Measure(contender.name)) for contender in contenders]
    for number in range(rounds):
        first = number % len(entries)
        for contender, measure in entries[first:] + entries[:first]:
            if measure.gave_up:
                continue
            try:
                contender.prepare()
                gc.disable()
                start = time.perf_counter()
                returned = contender.run()
                measure.samples.append(time.perf_counter() - start)
                result = contender.result(returned)
            except GaveUp as reason:
                measure.gave_up = str(reason)
                continue
            finally:
                gc.enable()
            expected = result if expected is None else expected
            measure.wrong = measure.wrong or difference(result, expected)
    return [measure for _, measure in entries]


def megabytes(server: Server, kind: str = "pss") -> float:
    """The memory of a server and all its workers. "pss" counts a page that they share only once."""
    parent, total = psutil.Process(server.pid), 0
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += getattr(process.memory_full_info(), kind)
    return total / 1e6


def memory_added(server: Server, contender: Contender, expected: Any) -> Measure:
    """How far one run raises the memory of a fresh server, at its peak."""
    server.start()
    idle = peak = megabytes(server)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(race, [contender], 1, expected=expected)
        while wait([running], timeout=0.01).not_done:
            peak = max(peak, megabytes(server))
    (measure,) = running.result()
    measure.samples, measure.unit = [max(peak, megabytes(server)) - idle], "MB"
    return measure
