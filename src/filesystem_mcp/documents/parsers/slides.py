"""PowerPoint: each slide's title, shapes, tables, charts, notes and comments."""

from __future__ import annotations

from itertools import groupby
from xml.etree.ElementTree import Element

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.parsers.builder import Builder, one_line
from filesystem_mcp.documents.parsers.drawings import graphics_id, linked, plain_text, write_graphics
from filesystem_mcp.documents.parsers.package import Package

_TITLES = ("title", "ctrTitle")


def read_slides(data: bytes) -> Document:
    package = Package(data)
    main = package.main_part or ""
    relations = package.relations(main)
    out = Builder("slide")
    only_pictures = []
    for number, entry in enumerate(package.tree(main).iterfind("sldIdLst/sldId"), 1):
        part = relations[entry.attrib["r:id"]].target
        root = package.tree(part)
        out.begin_part(str(number), "hidden" if root.get("show") in ("0", "false") else "")
        marker = len(out.lines)
        _Slide(out, package, part).write(root, number)
        if len(out.lines) == marker and root.find(".//blip") is not None:
            only_pictures.append(number)
    out.note_textless(only_pictures, "only pictures")
    return out.finish()


class _Slide:
    def __init__(self, out: Builder, package: Package, part: str) -> None:
        self._out = out
        self._package = package
        self._part = part
        self._relations = package.relations(part)

    def write(self, root: Element, number: int) -> None:
        titles = [shape for shape in root.iter("sp") if _placeholder(shape) in _TITLES]
        title = one_line(" ".join(map(plain_text, titles)))
        self._out.mark(title or f"Slide {number}", kind="slide")
        self._out.paragraph(title, "# ")
        self._shapes(root)
        for notes in self._package.related(self._part, "notesSlide"):
            for shape in self._package.tree(notes).iter("sp"):
                if _placeholder(shape) in ("body", None):
                    for paragraph in shape.iter("p"):
                        self._out.paragraph(plain_text(paragraph), "Notes: ")
        for comments in self._package.related(self._part, "comments"):
            for comment in self._package.tree(comments).iter("cm"):
                self._out.paragraph(comment.findtext("text") or plain_text(comment), "Comment: ")

    def _shapes(self, parent: Element) -> None:
        for element in parent:
            if element.tag == "sp" and _placeholder(element) in (*_TITLES, "sldNum"):
                continue
            if element.tag == "p":
                properties = element.find("pPr[@lvl]")
                level = 0 if properties is None else int(properties.attrib["lvl"])
                self._out.paragraph(self._text(element), "  " * min(level, 8))
            elif element.tag == "tr":
                self._out.row(" ".join(map(self._text, cell.iter("p"))) for cell in element.iterfind("tc"))
            elif identifier := graphics_id(element):
                write_graphics(self._out, self._package, self._relations.get(identifier))
            else:
                self._shapes(element)

    def _text(self, paragraph: Element) -> str:
        return "".join(
            linked("".join(map(plain_text, runs)), self._relations.get(link))
            for link, runs in groupby(paragraph, _link_id)
        )


def _link_id(run: Element) -> str:
    link = run.find("rPr/hlinkClick")
    return "" if link is None else link.get("r:id", "")


def _placeholder(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else placeholder.get("type", "body")
