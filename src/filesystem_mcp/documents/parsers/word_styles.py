"""What a Word paragraph is: a heading of some level, or an item with the number that Word shows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from filesystem_mcp.documents.parsers.package import value_of

_BODY_TEXT_LEVEL = 9
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_TIMES_TEN = str.maketrans("ivx", "xlc")


class Styles:
    """Ask about paragraphs in the order of the document, since asking for a label counts the item."""

    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        self._lists = {item.get("numId"): item for item in numbering.iterfind("num")}
        self._schemes = {scheme.get("abstractNumId"): scheme for scheme in numbering.iterfind("abstractNum")}
        self._counts: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._started: set[tuple[str, int]] = set()

    def heading_level(self, paragraph: Element) -> int | None:
        for holder in self._lineage(paragraph):
            # Built-in styles keep their English names in every language.
            if match := re.fullmatch(r"title|heading ([1-9])", value_of(holder, "name").lower()):
                return int(match[1] or 1)
            if (level := value_of(holder, "pPr/outlineLvl")).isdecimal():
                return int(level) + 1 if int(level) < _BODY_TEXT_LEVEL else None
        return None

    def label(self, paragraph: Element) -> str:
        """Return what stands before a list's item, such as "- " or "  2.1 "."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if (instance := self._lists.get(list_id)) is None:
            return ""
        scheme_id = value_of(instance, "abstractNumId")
        definitions = (*self._schemes.get(scheme_id, ()), *instance.iterfind("lvlOverride/lvl"))
        levels = {int(level.get("ilvl", 0)): level for level in definitions if level.tag == "lvl"}
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        indent = "  " * min(depth, 8)
        if depth not in levels or value_of(levels[depth], "numFmt") == "bullet":
            return f"{indent}- "

        # Lists that share a scheme continue one another, unless one says where it starts.
        counts = self._counts[scheme_id] = {at: n for at, n in self._counts[scheme_id].items() if at <= depth}
        restart = value_of(instance, f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._started:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else _start(levels[depth])
        self._started.add((list_id, depth))

        def numeral(match: re.Match[str]) -> str:
            level = levels.get(at := int(match[1]) - 1, levels[depth])
            return _numeral(counts.get(at, _start(level)), value_of(level, "numFmt"))

        text = " ".join(re.sub(r"%([1-9])", numeral, value_of(levels[depth], "lvlText")).split())
        return f"{indent}{text} " if text else ""

    def _inherited(self, paragraph: Element, path: str) -> str:
        return next(filter(None, (value_of(holder, path) for holder in self._lineage(paragraph))), "")

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        """Yield the paragraph, its style, and the styles which that one is based on."""
        yield paragraph
        seen = set()
        name = value_of(paragraph, "pPr/pStyle")
        while name not in seen and (style := self._styles.get(name)) is not None:
            yield style
            seen.add(name)
            name = value_of(style, "basedOn")


def _start(level: Element) -> int:
    return int(value_of(level, "start", "0"))


def _numeral(number: int, style: str) -> str:
    text = str(number)
    if style.endswith("Letter") and 0 < number < 100:
        repeats, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter) * (repeats + 1)
    elif style.endswith("Roman") and 0 < number < 100:
        text = _ROMAN_DIGITS[number // 10].translate(_TIMES_TEN) + _ROMAN_DIGITS[number % 10]
    elif style == "decimalZero":
        text = text.zfill(2)
    return text.upper() if style.startswith("upper") else text
