"""A PDF stores lines, not paragraphs. This rejoins wrapped lines, so that a search finds a phrase."""

from __future__ import annotations

import ctypes
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

_FRAGMENT = re.compile(r"\S(?:[^\r\n]*\S)?")
_SPACES = re.compile(r"(?<=\S) +(?=\S)")
_BROKEN_WORD = re.compile("(?<!\\w)(\\w*)[\x02\ufffe](\\w*)")  # PDFium's marks for a hyphen at a line's end
_LIST_ITEM = re.compile(r"[•◦▪‣●○■\uf0b7\uf0a7]|[-–*] |\(?(?:\d{1,3}|[a-z])[.)] ")
_IDEOGRAPH = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_SYMBOL_FONT_BULLET = "\uf0b7"
_CELL_BORDER = " | "

# Distances are in ems.
_MIN_COLUMN_GAP = 1.5
_MAX_RAISE = 0.6
_MAX_LINE_SPACING = 2.5
_MIN_WRAPPED_WIDTH = 10
_MIN_PROSE_WIDTH = 20
_LETTER_WIDTH = 0.7


@dataclass(slots=True)
class Line:
    text: str
    size: int
    """Of its type, in points."""
    left: float
    right: float
    first_baseline: float
    last_baseline: float
    """Lower than the first where PDFium has already joined two lines at a hyphen."""

    @property
    def is_row(self) -> bool:
        return _CELL_BORDER in self.text


def paragraphs(page: pdfium.PdfTextPage) -> list[Line]:
    text = _characters(page)
    lines = _printed_lines(_measure(page, text, *match.span()) for match in _FRAGMENT.finditer(text))
    groups: list[list[Line]] = []
    for index, line in enumerate(lines):
        if groups and _wraps(lines[index - 1], line, lines[max(0, index - 3) : index + 2]):
            groups[-1].append(line)
        else:
            groups.append([line])
    for group in groups:
        group[0].text = _mend(_join([line.text for line in group]), text)
    return [group[0] for group in groups]


def _characters(page: pdfium.PdfTextPage) -> str:
    """Return the page's text with exactly one character for each of PDFium's, so that indexes agree."""
    count = page.count_chars()
    text: str = page.get_text_range()
    if len(text) == count:
        return text
    return "".join(chr(min(raw.FPDFText_GetUnicode(page, index), 0x10FFFF)) for index in range(count))


def _measure(page: pdfium.PdfTextPage, text: str, start: int, end: int) -> Line:
    def box(index: int) -> raw.FS_RECTF:
        rectangle = raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(page.raw, index, rectangle)
        return rectangle

    def baseline(index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
        return y.value

    def size_at(index: int) -> int:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(page.raw, index, matrix)
        return round(abs(float(raw.FPDFText_GetFontSize(page.raw, index))) * math.hypot(matrix.c, matrix.d))

    # The median of three passes over a drop cap or a footnote's mark.
    middle = next(index for index in range((start + end) // 2, end) if not text[index].isspace())
    size = sorted(map(size_at, (start, middle, end - 1)))[1]

    def separator(spaces: re.Match[str]) -> str:
        gap = box(start + spaces.end()).left - box(start + spaces.start() - 1).right
        return _CELL_BORDER if gap > size * _MIN_COLUMN_GAP > 0 else " "

    cells = _SPACES.sub(separator, text[start:end])
    if marker := _LIST_ITEM.match(cells):  # the gap after a bullet is no column's
        cells = marker[0] + re.sub(r"^( ?)\| ", r"\1", cells[marker.end() :])
    return Line(cells, size, box(start).left, box(end - 1).right, baseline(start), baseline(end - 1))


def _printed_lines(fragments: Iterable[Line]) -> list[Line]:
    """PDFium starts a new line at a superscript, and at a cell that is set a little higher."""
    lines: list[Line] = []
    for fragment in fragments:
        line = lines[-1] if lines else None
        em = max(line.size, fragment.size) if line else 0
        if (
            line
            and abs(line.last_baseline - fragment.first_baseline) < em * _MAX_RAISE
            and (gap := fragment.left - line.right) > -em
        ):
            line.text += (_CELL_BORDER if gap > em * _MIN_COLUMN_GAP else " ") + fragment.text
            line.right, line.last_baseline = fragment.right, fragment.last_baseline
        else:
            lines.append(fragment)
    return lines


def _wraps(above: Line, line: Line, neighbours: list[Line]) -> bool:
    """Say whether `line` carries on from the one above because that one ran out of room."""
    em = line.size
    is_below = 0 < above.last_baseline - line.first_baseline <= em * _MAX_LINE_SPACING
    tops_next_column = line.left > above.right and line.text[0].islower()
    if (
        above.size != em
        or not (is_below or tops_next_column)
        or above.is_row
        or line.is_row
        or _LIST_ITEM.match(line.text)
    ):
        return False
    column = (other.right for other in neighbours if other.size == em and other.left < above.right)
    margin = max(column, default=above.right)
    first_word = 1 if _IDEOGRAPH.match(line.text) else len(line.text.split()[0])
    if above.right + (first_word + 2) * em * _LETTER_WIDTH < margin:
        return False
    width = above.right - above.left
    if line.text[0].islower():
        return width >= em * _MIN_WRAPPED_WIDTH
    # With no such sign, prefer to keep apart what may be the rows of a list.
    return width >= em * _MIN_PROSE_WIDTH and (above.text[-1].isalpha() or above.text[-1] in ",，、")


def _join(lines: list[str]) -> str:
    pieces = lines[:1]
    for line in lines[1:]:
        unspaced = _IDEOGRAPH.match(line) and _IDEOGRAPH.match(pieces[-1][-1])
        pieces.append(line if unspaced else f" {line}")
    return "".join(pieces)


def _mend(text: str, page_text: str) -> str:
    """Spell words as they would be typed: whole, even where a line's end broke them."""

    def whole_word(match: re.Match[str]) -> str:
        hyphenated = f"{match[1]}-{match[2]}"
        return match[1] + match[2] if match[2].islower() and hyphenated not in page_text else hyphenated

    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _BROKEN_WORD.sub(whole_word, text).replace(_SYMBOL_FONT_BULLET, "•")
