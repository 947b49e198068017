"""A document as text, and the way back from a line of that text to its page, slide or row."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from filesystem_mcp.documents.outline import Definition
from filesystem_mcp.errors import Code, Failure

Unit = Literal["page", "slide", "sheet"]

_PAGE_RANGE = re.compile(r"(\d{1,9})(?:\s*([-–])\s*(\d{1,9})?)?")


@dataclass(frozen=True, slots=True)
class Part:
    """A page, slide or sheet."""

    name: str
    """A page's or slide's number, or a sheet's name."""
    lines: range
    """Its lines in the document's text, the marker first."""
    rows: Sequence[int] = ()
    """For each line after a sheet's marker, the number of its row."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    unit: Unit | None = None
    """What the parts are. A Word document has none: its pages depend on what lays it out."""
    parts: tuple[Part, ...] = ()
    outline: tuple[Definition, ...] = ()
    notes: tuple[str, ...] = ()
    facts: dict[str, object] = field(default_factory=dict)

    def where(self, line: int) -> str:
        """Name the place of a 1-based line of `text`, such as "page 3" or "sheet Prices, row 14"."""
        index = bisect_right(self.parts, line, key=lambda part: part.lines.start)
        if not index or line not in (part := self.parts[index - 1]).lines:
            return ""
        place = f"{self.unit} {part.name}"
        offset = line - part.lines.start
        return f"{place}, row {part.rows[offset - 1]}" if part.rows and offset else place

    def select(self, pages: str | None, sheet: str | None) -> list[range]:
        """Return the 1-based lines of some pages or slides ("1-3,7,9-"), of one sheet, or else of it all."""
        if pages and self.unit not in ("page", "slide"):
            raise self._wrong_selector("pages")
        if sheet and self.unit != "sheet":
            raise self._wrong_selector("sheets")
        if sheet:
            return [self._sheet(sheet).lines]
        if pages:
            return self._pages(pages)
        return [range(1, self.text.count("\n") + 1)]

    def _pages(self, pages: str) -> list[range]:
        count = len(self.parts)
        spans = []
        for item in filter(None, map(str.strip, pages.split(","))):
            if not (match := _PAGE_RANGE.fullmatch(item)):
                raise self._unreadable_range(item)
            first = int(match[1])
            if not 1 <= first <= count:
                raise Failure(Code.NOT_FOUND, f"There is no {self.unit} {first}.", self._contents())
            last = int(match[3] or count) if match[2] else first
            if last < first:
                raise self._unreadable_range(item)
            spans.append((self.parts[first - 1].lines.start, self.parts[min(last, count) - 1].lines.stop))
        if not spans:
            raise self._unreadable_range(pages)
        merged: list[range] = []
        for start, stop in sorted(spans):
            if merged and start <= merged[-1].stop:
                merged[-1] = range(merged[-1].start, max(stop, merged[-1].stop))
            else:
                merged.append(range(start, stop))
        return merged

    def _sheet(self, wanted: str) -> Part:
        """A name wins over a position, since sheets are often called "2024" or "1"."""
        folded = wanted.strip().casefold()
        matches = (
            [part for part in self.parts if part.name == wanted]
            or [part for part in self.parts if part.name.strip().casefold() == folded]
            or [part for number, part in enumerate(self.parts, 1) if str(number) == folded]
        )
        if not matches:
            raise Failure(Code.NOT_FOUND, f"There is no sheet {wanted!r}.", self._contents())
        return matches[0]

    def _unreadable_range(self, item: str) -> Failure:
        return Failure(
            Code.INVALID_INPUT,
            f"{item!r} is not a {self.unit} number or a rising range.",
            f'Write pages like "1-3,7". {self._contents()}',
        )

    def _wrong_selector(self, missing: str) -> Failure:
        advice = {
            None: "Use outline and symbol, or line numbers.",
            "sheet": f"Use sheet. {self._contents()}",
        }.get(self.unit, f"Use pages. {self._contents()}")
        return Failure(Code.INVALID_INPUT, f"This document is not divided into {missing}.", advice)

    def _contents(self) -> str:
        if self.unit == "sheet":
            return f"Its sheets are {', '.join(repr(part.name) for part in self.parts)}."
        return f"It has {len(self.parts)} {self.unit}{'' if len(self.parts) == 1 else 's'}."
