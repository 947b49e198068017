"""What a worker sends back. A cell is display text, or `None` where it is empty."""

from dataclasses import dataclass

Cells = list[str | None]


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[Cells]
    """The page that was asked for, or its first rows if they are huge."""
    total_rows: int
    notes: list[str]


@dataclass(frozen=True)
class Table:
    name: str
    source: str
    columns: list[tuple[str, str]]
    """Names and SQL types."""
    row_count: int
    sample: list[Cells]
    notes: list[str]
