"""Runs a language's query over a source file. tree-sitter carries on past syntax errors."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from filesystem_mcp.documents.outline.definitions import Definition
from filesystem_mcp.documents.outline.languages import Language

if TYPE_CHECKING:
    from tree_sitter import Node, Parser, Query

_MAX_NAME_LENGTH = 200
_HELPER_CAPTURES = ("name", "owner", "trait_name", "_runner")
_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration")
_TYPE_KINDS = ("class", "struct", "trait", "impl")
_CODE_KINDS = ("function", "method", "constructor", "test")
_TYPE_ARGUMENTS = re.compile(r"<[^<>]*>|\[[^\[\]]+\]")


class _Match(NamedTuple):
    node: Node
    kind: str
    name: str


def syntax_outline(language: Language, text: str) -> list[Definition]:
    from tree_sitter import QueryCursor

    parser, query = _load(language)
    source = text.encode(errors="replace")
    tree = parser.parse(source)
    leads: list[Node] = []
    matches: dict[int, _Match] = {}
    for _, captures in sorted(QueryCursor(query).matches(tree.root_node), key=lambda match: match[0]):
        nodes = {capture: found[0] for capture, found in captures.items()}
        kind = next(capture for capture in nodes if capture not in _HELPER_CAPTURES)
        if kind == "lead":
            leads.append(nodes[kind])
        elif _is_notable(kind, nodes) and (name := _name(kind, nodes)):
            matches.setdefault(nodes["name"].start_byte, _Match(nodes[kind], kind, name))
    return _nest(matches.values(), _lead_starts(leads, source.split(b"\n")))


@cache
def _load(language: Language) -> tuple[Parser, Query]:
    import tree_sitter

    grammar = tree_sitter.Language(getattr(importlib.import_module(language.module), language.entry_point)())
    return tree_sitter.Parser(grammar), tree_sitter.Query(grammar, language.query)


def _is_notable(kind: str, nodes: dict[str, Node]) -> bool:
    """One-line variables would drown the rest, and in C a declaration need not be a function's."""
    if kind == "variable":
        return _last_line(nodes[kind]) > _first_line(nodes[kind])
    if kind == "declaration" and nodes[kind].type in ("declaration", "field_declaration"):
        layers = _declarators(nodes["name"])[:-1]
        return bool(layers) and layers[-1].type == "function_declarator"
    return True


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
    node = _declarators(nodes["name"])[-1]
    name = _text(node)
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


def _nest(matches: Iterable[_Match], lead_starts: dict[int, int]) -> list[Definition]:
    outline = []
    enclosing: list[tuple[int, str]] = []
    for node, kind, name in sorted(matches, key=lambda match: (match.node.start_byte, -match.node.end_byte)):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        owner = enclosing[-1][1] if enclosing else None
        if owner in _CODE_KINDS and kind in ("variable", "declaration"):
            continue
        if owner in _TYPE_KINDS and kind == "function":
            kind = "method"
        while (parent := node.parent) and parent.type in _WRAPPERS:
            node = parent
        last = parent if parent and node.type == "file_scoped_namespace_declaration" else node
        first = _first_line(node)
        outline.append(
            Definition(name, kind, lead_starts.get(first, first), _last_line(last), len(enclosing))
        )
        enclosing.append((last.end_byte, kind))
    return outline


def _first_line(node: Node) -> int:
    return node.start_point[0] + 1


def _last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column else row  # some nodes take in their line's end
