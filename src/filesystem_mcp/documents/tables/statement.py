"""Check the caller's SQL and learn what it uses, from DuckDB's own syntax tree."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from filesystem_mcp.documents.tables.database import Database, literal

Node = dict[str, Any]

# The sealed database already refuses files and the network. Other table functions report on the process
# or change its settings.
_TABLE_FUNCTIONS = {"generate_series", "json_each", "json_tree", "range", "unnest"}
_LENGTHS = {"char_length", "character_length", "len", "length", "strlen"}
_NEGATIONS = {"COMPARE_NOTEQUAL", "COMPARE_NOT_IN", "OPERATOR_NOT", "!~~", "!~~*"}


class Refused(Exception):
    """The SQL is valid, but is not one query over the given tables."""


class Statement:
    def __init__(self, db: Database, sql: str) -> None:
        self._db = db
        if "\0" in sql or sql.encode(errors="replace").decode() != sql:
            raise Refused("The SQL holds a NUL or half a Unicode character.")
        tree = self._parse(sql)
        nodes = list(_nodes(tree))
        for node in nodes:
            if node.get("type") == "TABLE_FUNCTION":
                name = node["function"].get("function_name", "")
                if name.lower() not in _TABLE_FUNCTIONS:
                    raise Refused(f"{name}() is not available: a query sees only the files in path or paths.")
        self._words = {word.lower() for node in nodes for word in _words(node)}
        self._uses_every_column = _uses_whole_rows(nodes)
        self._lists_tables = any(
            node.get("type") == "SHOW_REF" for node in nodes
        ) or not self._words.isdisjoint(("information_schema", "sqlite_master"))
        self.negates = any(
            node.get("function_name", node.get("type")) in _NEGATIONS
            and not any(map(_is_empty, _nodes(node)))
            for node in nodes
            if "class" in node
        )
        """Whether it has a test, such as NOT LIKE, that an empty cell might be expected to pass."""
        if sum(map(self._match_empty_cells, nodes)):
            sql = db.value(f"SELECT json_deserialize_sql({literal(json.dumps(tree))})")
        self.sql = sql

    def uses_table(self, name: str) -> bool:
        return self._lists_tables or name.lower() in self._words

    def uses_column(self, name: str) -> bool:
        return self._lists_tables or self._uses_every_column or self.names(name)

    def names(self, name: str) -> bool:
        return name.lower() in self._words

    def _parse(self, sql: str) -> Node:
        tree: Node = json.loads(self._db.value(f"SELECT json_serialize_sql({literal(sql)})"))
        if tree["error"] and tree["error_type"] == "parser":
            raise duckdb.ParserException(f"Parser Error: {tree['error_message']}")
        if tree["error"] or len(tree["statements"]) != 1 or any(map(_writes, _nodes(tree))):
            hint = " A PIVOT must list its values: ON x IN (...)." if "pivot" in sql.lower() else ""
            raise Refused(f"Give exactly one SELECT statement; nothing can be changed or saved.{hint}")
        return tree

    def _match_empty_cells(self, node: Node) -> bool:
        """Empty cells are NULL, so `x = ''` and `length(x) = 0` would silently find none. Make them work."""
        changed = False
        if node.get("class") == "COMPARISON":
            for side, other in (("left", "right"), ("right", "left")):
                if _is_empty(node[other]):
                    node[side], changed = self._or_empty(node[side]), True
                elif node[side].get("function_name", "").lower() in _LENGTHS:
                    node[side], changed = self._fill("coalesce(x, 0)", node[side]), True
        elif node.get("type") in ("COMPARE_IN", "COMPARE_NOT_IN") and any(
            map(_is_empty, node["children"][1:])
        ):
            node["children"][0], changed = self._or_empty(node["children"][0]), True
        return changed

    def _or_empty(self, operand: Node) -> Node:
        return self._fill("coalesce(CAST(x AS VARCHAR), '')", operand)

    def _fill(self, template: str, operand: Node) -> Node:
        """Return the tree of `template`, with `operand` in place of `x`."""
        expression: Node = self._parse(f"SELECT {template}")["statements"][0]["node"]["select_list"][0]
        slot = next(node for node in _nodes(expression) if node.get("class") == "COLUMN_REF")
        slot.clear()
        slot.update(operand)
        return expression


def _nodes(tree: object) -> Iterator[Node]:
    """Yield every node, children first, so that rewriting one never hides another."""
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from _nodes(child)
    if isinstance(tree, dict):
        yield tree


def _words(node: Node) -> Iterator[str]:
    for value in node.values():
        yield from (word for word in (value if isinstance(value, list) else [value]) if isinstance(word, str))


def _writes(node: Node) -> bool:
    """Whether this is an INSERT or the like, which WITH can hold."""
    return "cte_map" in node and not node["type"].startswith(
        ("SELECT", "SET_OPERATION", "RECURSIVE_CTE", "CTE")
    )


def _is_empty(node: Node) -> bool:
    return node.get("class") == "CONSTANT" and node.get("literal") == {"kind": "STRING", "text": ""}


def _uses_whole_rows(nodes: list[Node]) -> bool:
    """Whether a column can take part without being named, as with `*` or a natural join."""
    tables = [node for node in nodes if node.get("type") == "BASE_TABLE"]
    row_names = {table[key].lower() for table in tables for key in ("alias", "table_name")}
    return any(table["column_name_alias"] for table in tables) or any(
        node.get("type") in ("STAR", "POSITIONAL_REFERENCE", "PIVOT")
        or node.get("ref_type") == "NATURAL"
        or (node.get("class") == "COLUMN_REF" and node["column_names"][-1].lower() in row_names)
        for node in nodes
    )
