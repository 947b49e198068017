"""Rows of results, printed as Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.client import GaveUp
from benchmarks.timing import Measure


@dataclass(frozen=True)
class Row:
    """Our measure, alone or beside another. The target is one of `faster` and `at_most`, or neither."""

    work: str
    ours: Measure
    other: Measure | None = None
    faster: float | None = None
    """The least that the other's time may be, as a multiple of ours."""
    at_most: float | None = None
    """The most that ours may be: as a multiple of the other or, with no other, in its own unit."""

    @property
    def failure(self) -> str:
        if self.ours.gave_up:
            return self.ours.gave_up
        wrong = [measure for measure in (self.ours, self.other) if measure and measure.wrong]
        return "; ".join(f"{measure.name} gave {measure.wrong}" for measure in wrong)

    def cells(self) -> list[str]:
        other = f"{self.other.name}: {_amount(self.other)}" if self.other else ""
        ratio, verdict = self._outcome()
        return [self.work, _amount(self.ours), other, ratio, self._target(), verdict]

    def _target(self) -> str:
        if self.faster:
            return f"{self.faster:g}x as fast"
        if self.at_most:
            return f"at most {self.at_most:g}" + ("x" if self.other else f" {self.ours.unit}")
        return ""

    def _outcome(self) -> tuple[str, str]:
        if self.failure:
            return "", f"**FAILED**: {self.failure}"
        if self.other and self.other.gave_up:
            return "", f"{self.other.name} gave up: {self.other.gave_up}"
        share = self.ours.median / (self.other.median if self.other else 1)
        ratio = f"{1 / share:.2f}x as fast" if self.faster else f"{share:.2f}x" if self.other else ""
        limit = 1 / self.faster if self.faster else self.at_most
        return ratio, "" if limit is None else "met" if share <= limit else "**missed**"


def print_table(title: str, rows: Iterable[Row]) -> int:
    """Print each row as it is measured, and return how many failed."""
    print(f"\n## {title}\n")
    _print_cells(["Work", "Ours", "Beside", "Ratio", "Target", "Verdict"])
    _print_cells(["---"] * 6)
    failures = 0
    try:
        for row in rows:
            _print_cells(row.cells())
            failures += bool(row.failure)
    except GaveUp as reason:  # outside a race: a server didn't start, say
        _print_cells(Row("the rest of this table", Measure("ours", gave_up=str(reason))).cells())
        failures += 1
    return failures


def _print_cells(cells: Iterable[str]) -> None:
    print("|", " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells), "|", flush=True)


def _amount(measure: Measure) -> str:
    if measure.gave_up:
        return "no result"
    if measure.unit != "s":
        return f"{measure.median:.0f} {measure.unit}"
    return f"{measure.median:.2f} s" if measure.median >= 0.9995 else f"{measure.median * 1000:.3g} ms"
