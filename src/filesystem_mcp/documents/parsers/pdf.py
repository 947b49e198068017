"""PDF: each page's paragraphs, filled-in fields and comments, under its bookmarks or larger type."""

from __future__ import annotations

import ctypes
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from filesystem_mcp.documents import formats
from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.parsers.builder import Builder, one_line
from filesystem_mcp.documents.parsers.identity import damaged, encrypted, scanned
from filesystem_mcp.documents.parsers.pdf_layout import Line, paragraphs

_HEADING_SCALE = 1.15
_MAX_HEADING_LENGTH = 120
_MAX_HEADING_LEVEL = 4


@dataclass(frozen=True, slots=True)
class _Page:
    lines: list[Line]
    annotations: list[str]
    is_drawn_on: bool


def read_pdf(data: bytes) -> Document:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise encrypted() from None
        raise damaged(formats.PDF, "its pages can't be found") from None
    with pdf:
        pdf.init_forms()
        pages = [_read_page(pdf, index) for index in range(len(pdf))]
        bookmarks = _bookmarks(pdf)
    readable = [page for page in pages if page]
    if not readable:
        raise damaged(formats.PDF, "none of its pages can be loaded")
    if any(page.is_drawn_on for page in readable) and not any(
        page.lines or page.annotations for page in readable
    ):
        raise scanned()

    out = Builder("page")
    levels = {} if bookmarks else _heading_levels([line for page in readable for line in page.lines])
    for number, page in enumerate(pages, 1):
        out.begin_part(str(number))
        if page:
            _write_page(out, page, bookmarks.get(number, []), levels)
    numbered = list(enumerate(pages, 1))
    out.note_textless([n for n, page in numbered if page and page.is_drawn_on and not page.lines], "scanned")
    out.note_textless([n for n, page in numbered if not page], "damaged")
    return out.finish()


def _read_page(pdf: pdfium.PdfDocument, index: int) -> _Page | None:
    try:
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            return _Page(paragraphs(text), list(_annotations(pdf, page)), raw.FPDFPage_CountObjects(page) > 0)
    except pdfium.PdfiumError:
        return None


def _annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            if (value := _string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation)) not in (
                "",
                "Off",
            ):
                yield f"{_string(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)}: {value}"
        elif kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and (
            comment := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        ):
            yield f"Comment: {comment}"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """PDFium's getters are called twice: for the size in bytes, then for the UTF-16 text."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return one_line(bytes(buffer).decode("utf-16-le", "replace"))


def _bookmarks(pdf: pdfium.PdfDocument) -> dict[int, list[tuple[str, int]]]:
    """Return titles and levels by page number."""
    by_page = defaultdict(list)
    for bookmark in pdf.get_toc():
        destination = bookmark.get_dest()
        title = _string(raw.FPDFBookmark_GetTitle, bookmark)
        if title and destination and (index := destination.get_index()) is not None:
            by_page[index + 1].append((title, bookmark.level + 1))
    return by_page


def _heading_levels(lines: list[Line]) -> dict[int, int]:
    """Rank the type sizes that are larger than the one most of the text is set in."""
    usage: Counter[int] = Counter()
    for line in lines:
        usage[line.size] += len(line.text)
    body = max(usage, key=usage.__getitem__, default=0)
    larger = sorted((size for size in usage if size >= body * _HEADING_SCALE > 0), reverse=True)
    return {size: min(level, _MAX_HEADING_LEVEL) for level, size in enumerate(larger, 1)}


def _write_page(out: Builder, page: _Page, bookmarks: list[tuple[str, int]], levels: dict[int, int]) -> None:
    headings: dict[int, tuple[str, int]] = {}
    for title, level in bookmarks:
        places = (at for at, line in enumerate(page.lines) if at not in headings and _is_title(line, title))
        if (place := next(places, None)) is None:
            out.mark(title, level)
        else:
            headings[place] = title, level
    for place, line in enumerate(page.lines):
        if place in headings:
            title, level = headings[place]
            out.paragraph(line.text, f"{'#' * level} ")
            out.mark(title, level)
        elif line.size in levels and _could_be_heading(line):
            out.heading(line.text, levels[line.size])
        else:
            out.paragraph(line.text)
    for annotation in dict.fromkeys(page.annotations):
        out.paragraph(annotation)


def _could_be_heading(line: Line) -> bool:
    return len(line.text) <= _MAX_HEADING_LENGTH and any(map(str.isalpha, line.text)) and not line.is_row


def _is_title(line: Line, title: str) -> bool:
    """The page may show a section's number that its bookmark leaves out."""
    text, title = ("".join(filter(str.isalnum, words.casefold())) for words in (line.text, title))
    return text.endswith(title) and not text.removesuffix(title).strip("0123456789")
