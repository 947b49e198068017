"""Runs a language's query over a source file. tree-sitter carries on past syntax errors."""

from __future__ import annotations

import importlib
import re
import sys
from bisect import bisect_left
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from filesystem_mcp.documents.outline.c_macros import functions_by_layout, without_decorations
from filesystem_mcp.documents.outline.definitions import Definition
from filesystem_mcp.documents.outline.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

_MAX_NAME_LENGTH = 200
_LINE_END = sys.maxsize
_HELPER_CAPTURES = ("name", "owner", "trait_name", "_runner")
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration")
_TYPE_KINDS = ("class", "struct", "trait", "impl")
_CODE_KINDS = ("function", "method", "constructor", "test")
_TYPE_ARGUMENTS = re.compile(r"<(?:->|[^<>])*+>|\[[^\[\]]+\]")


class _Found(NamedTuple):
    name: str
    kind: str
    start: tuple[int, int]
    end: tuple[int, int]
    """Both are a line, from 1, and a column."""
    has_error: bool = False


def syntax_outline(language: Language, text: str) -> list[Definition]:
    from tree_sitter import QueryCursor

    parser, query = _load(language)
    source = text.encode(errors="replace")
    tree = parser.parse(without_decorations(source) if language.has_preprocessor else source)
    leads: list[Node] = []
    by_name_position: dict[int, _Found] = {}
    for _, captures in sorted(QueryCursor(query).matches(tree.root_node), key=lambda match: match[0]):
        nodes = {capture: captured[0] for capture, captured in captures.items()}
        kind = next(capture for capture in nodes if capture not in _HELPER_CAPTURES)
        if kind == "lead":
            leads.append(nodes[kind])
        elif _is_notable(kind, nodes) and (name := _name(kind, nodes)):
            by_name_position.setdefault(nodes["name"].start_byte, _locate(name, kind, nodes[kind]))
    found, lines = list(by_name_position.values()), source.split(b"\n")
    if language.has_preprocessor and tree.root_node.has_error:
        found = _corrected_by_layout(found, lines)
    return _nest(found, _lead_starts(leads, lines))


@cache
def _load(language: Language) -> tuple[Parser, Query]:
    import tree_sitter

    grammar = tree_sitter.Language(getattr(importlib.import_module(language.module), language.entry_point)())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, language.query)


def _is_notable(kind: str, nodes: dict[str, Node]) -> bool:
    """One-line variables would drown the rest, and in C a declaration need not be a function's."""
    if kind == "variable":
        return _last_line(nodes[kind]) > _first_line(nodes[kind])
    *layers, name = _declarators(nodes["name"])
    if "operator" in _text(name).split("::")[-1].split():  # a conversion, such as `operator bool()`
        return True
    if nodes[kind].type in ("declaration", "field_declaration"):
        return bool(layers) and layers[-1].type == "function_declarator"
    return all(layer.type != "parenthesized_declarator" for layer in layers[:1])  # `for_each(item) {`


def _declarators(node: Node) -> list[Node]:
    """Return the layers around a C name, such as `*` and `(int)` in `*name(int)`, and last the name."""
    chain = [node]
    while node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or next(
            (child for child in node.named_children if not child.type.startswith(("ms_", "attribute"))),
            node.named_children[0],
        )
        chain.append(node)
    return chain


def _name(kind: str, nodes: dict[str, Node]) -> str:
    *layers, node = _declarators(nodes["name"])
    name = _text(node)
    if kind == "function" and layers and name.isupper() and not nodes[kind].child_by_field_name("type"):
        return _text(layers[-1])  # a macro's arguments tell one `TEST(Cart, Adds)` from the next
    if node.type == "string":
        return name[1:-1]
    if "operator" not in name and kind != "operator":
        name = _without_type_arguments(name)
    if "owner" in nodes:
        return f"{_without_type_arguments(_text(nodes['owner'])).strip('*()')}.{name}"
    if "trait_name" in nodes:
        return f"{_text(nodes['trait_name'])} for {name}"
    return name


def _text(node: Node) -> str:
    return " ".join((node.text or b"").decode(errors="replace").split())[:_MAX_NAME_LENGTH]


def _without_type_arguments(name: str) -> str:
    while (shorter := _TYPE_ARGUMENTS.sub("", name)) not in (name, ""):
        name = shorter
    return name


def _lead_starts(leads: list[Node], lines: list[bytes]) -> dict[int, int]:
    """Map each line that has comments or attributes right above it to the first line of those."""
    starts: dict[int, int] = {}
    for lead in sorted(leads, key=lambda node: node.start_byte):
        first = _first_line(lead)
        if not lines[first - 1][: lead.start_point[1]].strip():
            starts[_last_line(lead) + 1] = starts.get(first, first)
    return starts


def _locate(name: str, kind: str, node: Node) -> _Found:
    while (parent := node.parent) and parent.type in _WRAPPERS:
        node = parent
    start, end = (_first_line(node), node.start_point[1]), (_last_line(node), node.end_point[1] or _LINE_END)
    return _Found(name, kind, start, end, node.has_error)


def _corrected_by_layout(found: list[_Found], lines: list[bytes]) -> list[_Found]:
    """Where macros have confused the parser, believe the braces at the left margin instead."""
    sound = {item.start[0]: item.end[0] for item in found if not item.has_error}
    recovered = [
        _Found(name, "function", (first, 0), (last, _LINE_END))
        for name, first, last in functions_by_layout(lines)
        if sound.get(first, 0) < last
    ]
    covered = {line for item in recovered for line in range(item.start[0], item.end[0] + 1)}
    starts = [item.start for item in recovered]

    def is_misread(item: _Found) -> bool:
        runs_on = bisect_left(starts, item.start) < bisect_left(starts, item.end)
        return item.start[0] in covered or (runs_on and item.kind not in ("namespace", *_TYPE_KINDS))

    return recovered + [item for item in found if not is_misread(item)]


def _nest(found: list[_Found], lead_starts: dict[int, int]) -> list[Definition]:
    outline = []
    enclosing: list[_Found] = []
    for item in sorted(found, key=lambda item: (item.start, -item.end[0], -item.end[1])):
        first = lead_starts.get(item.start[0], item.start[0])
        while enclosing and enclosing[-1].end <= item.start:
            # A comment that closes one Python block is not about the next.
            first = min(max(first, enclosing.pop().end[0] + 1), item.start[0])
        owner = enclosing[-1].kind if enclosing else None
        if owner in _CODE_KINDS and item.kind in ("variable", "declaration"):
            continue
        kind = "method" if owner in _TYPE_KINDS and item.kind == "function" else item.kind
        outline.append(Definition(item.name, kind, first, item.end[0], len(enclosing)))
        enclosing.append(item)
    return outline


def _first_line(node: Node) -> int:
    return node.start_point[0] + 1


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else row  # some nodes take in their line's end
