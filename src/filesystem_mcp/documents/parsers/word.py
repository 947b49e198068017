"""Word: the body as it reads with tracked changes accepted, then notes, comments, headers and footers.

The XML is walked whole, so text is kept inside wrappers that this module has never heard of.
"""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.parsers.builder import Builder, one_line
from filesystem_mcp.documents.parsers.drawings import graphics_id, linked, write_graphics
from filesystem_mcp.documents.parsers.identity import scanned
from filesystem_mcp.documents.parsers.package import Package, value_of
from filesystem_mcp.documents.parsers.word_styles import Styles

_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "sdtPr", "rt")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_NOTE_PREFIXES = {"footnote": "", "endnote": "e", "comment": "c"}
_MAX_COLUMNS = 63


def read_word(data: bytes) -> Document:
    package = Package(data)
    main = package.main_part or ""

    def tree(kind: str) -> Element:
        return next(map(package.tree, package.related(main, kind)), Element(kind))

    out = Builder()
    styles = Styles(tree("styles"), tree("numbering"))
    body = package.tree(main)
    _Story(out, package, main, styles).write(body)

    def appendix(title: str, lines: list[str]) -> None:
        if lines:
            out.paragraph(f"--- {title} ---")
            out.mark(title.capitalize())
        for line in dict.fromkeys(lines):
            out.paragraph(line)

    for kind, prefix in _NOTE_PREFIXES.items():
        for part in package.related(main, f"{kind}s"):
            story = _Story(out, package, part, styles)
            texts = {note.get("id"): story.flatten(note) for note in package.tree(part)}
            appendix(f"{kind}s", [f"[^{prefix}{number}]: {text}" for number, text in texts.items() if text])
    for kind in ("header", "footer"):
        parts = package.related(main, kind)
        margins = (_Story(out, package, part, styles).flatten(package.tree(part)) for part in parts)
        appendix(f"{kind}s", list(filter(None, margins)))

    if body.find(".//altChunk") is not None:
        out.notes.append(
            "Some content is embedded in another format and is not shown; saving in Word merges it"
        )
    elif not out.lines and package.related(main, "image"):
        raise scanned()
    return out.finish()


class _Story:
    """One part's flow of paragraphs and tables."""

    def __init__(self, out: Builder, package: Package, part: str, styles: Styles) -> None:
        self._out = out
        self._package = package
        self._relations = package.relations(part)
        self._styles = styles
        self._floating: list[Element] = []
        """Text boxes and charts met inside a paragraph, to be written after it."""

    def write(self, parent: Element) -> None:
        for block in _outermost(parent, "p", "tr"):
            if block.tag == "p":
                self._paragraph(block)
            elif block.find("trPr/del") is None:
                self._out.row(self._cells(block))
            floating, self._floating = self._floating, []
            for element in floating:
                write_graphics(self._out, self._package, self._relations.get(graphics_id(element)))
                self.write(element)

    def flatten(self, parent: Element) -> str:
        """Return all the text of a cell, note or header as one line, nested tables included."""
        texts = []
        for paragraph in _outermost(parent, "p"):
            waiting = len(self._floating)
            texts += [self._label(paragraph), self._inline(paragraph), " "]
            met, self._floating = self._floating[waiting:], self._floating[:waiting]
            texts += [f"{self.flatten(box)} " for box in met if not graphics_id(box)]
            self._floating += filter(graphics_id, met)
        return one_line("".join(texts))

    def _paragraph(self, paragraph: Element) -> None:
        label, text = self._label(paragraph), self._inline(paragraph)
        if text.strip() and (level := self._styles.heading_level(paragraph)):
            self._out.heading(label + text, level)
        else:
            self._out.paragraph(text, label)

    def _label(self, paragraph: Element) -> str:
        return "" if paragraph.find("pPr/rPr/del") is not None else self._styles.label(paragraph)

    def _cells(self, row: Element) -> Iterator[str]:
        yield from _blanks(int(value_of(row, "trPr/gridBefore", "0")))
        for cell in _outermost(row, "tc"):
            yield self.flatten(cell)
            yield from _blanks(int(value_of(cell, "tcPr/gridSpan", "1")) - 1)

    def _inline(self, parent: Element) -> str:
        pieces = []
        for element in parent:
            tag = element.tag
            if tag == "t":
                pieces.append(element.text or "")
            elif tag in _CHARACTERS:
                pieces.append(_CHARACTERS[tag])
            elif tag == "hyperlink":
                pieces.append(linked(self._inline(element), self._relations.get(element.get("r:id", ""))))
            elif tag == "txbxContent" or graphics_id(element):
                self._floating.append(element)
            elif tag.endswith("Reference") and (kind := tag.removesuffix("Reference")) in _NOTE_PREFIXES:
                pieces.append(f"[^{_NOTE_PREFIXES[kind]}{element.get('id')}]")
            elif tag not in _UNSEEN:
                pieces.append(self._inline(element))
        return "".join(pieces)


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag not in _UNSEEN:
            yield from _outermost(element, *tags)


def _blanks(count: int) -> list[str]:
    return [""] * min(count, _MAX_COLUMNS)
