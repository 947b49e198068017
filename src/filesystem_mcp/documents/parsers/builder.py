"""Lays a document out as lines. Every parser writes through this, so all formats read alike."""

from __future__ import annotations

import re
import unicodedata
from array import array
from collections.abc import Iterable
from itertools import groupby

from filesystem_mcp.documents.document import Document, Part, Unit
from filesystem_mcp.documents.outline import Heading, sections
from filesystem_mcp.errors import Code, Failure

MAX_CHARACTERS = 50_000_000

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


class Builder:
    def __init__(self, unit: Unit | None = None) -> None:
        self.lines: list[str] = []
        self.notes: list[str] = []
        self._unit = unit
        self._parts: list[tuple[str, int, array[int]]] = []
        self._headings: list[Heading] = []
        self._characters = 0

    def begin_part(self, name: str, remark: str = "") -> None:
        self._append(f"--- {self._unit} {one_line(name)}{f' ({remark})' if remark else ''} ---")
        self._parts.append((name, len(self.lines), array("I")))

    def mark(self, title: str, level: int = 1, kind: str = "heading") -> None:
        """Start a section of the outline at the line last written."""
        self._headings.append(Heading(len(self.lines), level, one_line(title), kind))

    def heading(self, title: str, level: int) -> None:
        if title := one_line(title):
            self._append(f"{'#' * level} {title}")
            self.mark(title, level)

    def paragraph(self, text: str, prefix: str = "") -> None:
        if text := one_line(text):
            self._append(prefix + text)

    def row(self, cells: Iterable[str], number: int | None = None) -> None:
        """Write a table's row, unless it is empty. A sheet's rows have a `number`."""
        texts = [one_line(cell).replace("|", "\\|") if cell else "" for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            self._append(f"| {' | '.join(texts)} |")
            if number is not None:
                self._parts[-1][2].append(number)

    def note_textless(self, numbers: list[int], guess: str) -> None:
        if numbers:
            subject = "{} {} has" if len(numbers) == 1 else "{}s {} have"
            self.notes.append(
                f"{subject.format(self._unit, _spans(numbers))} no text ({guess}?)".capitalize()
            )

    def finish(self) -> Document:
        stops = [start for _, start, _ in self._parts[1:]] + [len(self.lines) + 1]
        parts = tuple(
            Part(name, range(start, stop), rows or ())
            for (name, start, rows), stop in zip(self._parts, stops, strict=False)
        )
        summary = [part.name for part in parts] if self._unit == "sheet" else len(parts)
        return Document(
            text="\n".join([*self.lines, ""]),
            unit=self._unit,
            parts=parts,
            outline=tuple(sections(self._headings, len(self.lines))),
            notes=tuple(self.notes if self.lines else ["The document has no text"]),
            facts={f"{self._unit}s": summary} if self._unit else {},
        )

    def _append(self, line: str) -> None:
        self._characters += len(line) + 1
        if self._characters > MAX_CHARACTERS:
            raise Failure(
                Code.TOO_LARGE,
                f"This document holds more than {MAX_CHARACTERS:,} characters of text.",
                "Use query on it." if self._unit == "sheet" else "Split it.",
            )
        self.lines.append(line)


def one_line(text: str) -> str:
    """Spell text as it would be typed in a search: plain single spaces, no ligatures, nothing invisible."""
    if not text.isascii():
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())


def _spans(numbers: list[int]) -> str:
    """Write 1, 2, 3 and 7 as "1-3, 7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
