"""What an outline is made of, and looking a name up in one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from filesystem_mcp.errors import Code, Failure

_PROSE_KINDS = ("heading", "slide", "sheet", "test")
_QUALIFIER = re.compile(r"::|\.| for ")  # the last is Rust's `impl Display for Point`
_SUGGESTIONS = 5


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    kind: str
    start_line: int
    end_line: int
    """Lines count from 1, and both ends are included."""
    depth: int
    """How many definitions enclose this one."""


class Heading(NamedTuple):
    line: int
    level: int
    title: str
    kind: str = "heading"


def sections(headings: Sequence[Heading], line_count: int) -> list[Definition]:
    """Give each heading the lines up to the next one of its level or above."""
    ends = [line_count] * len(headings)
    depths = []
    enclosing: list[int] = []
    for index, heading in enumerate(headings):
        while enclosing and headings[enclosing[-1]].level >= heading.level:
            ends[enclosing.pop()] = heading.line - 1
        depths.append(len(enclosing))
        enclosing.append(index)
    return [
        Definition(heading.title, heading.kind, heading.line, max(end, heading.line), depth)
        for heading, end, depth in zip(headings, ends, depths, strict=True)
    ]


def find_symbol(outline: Sequence[Definition], name: str) -> list[Definition]:
    """Return every definition called `name`, `Class.name` or `Class::name`, preferring the same case."""
    for normalise in (str.strip, _loosely):
        wanted = normalise(name)
        *owners, own_name = _QUALIFIER.split(wanted)
        found = [
            definition
            for definition, path in _paths(outline, normalise)
            if normalise(definition.name) == wanted or (path[-1] == own_name and _in_order(owners, path[:-1]))
        ]
        if found:
            return found
    raise Failure(
        Code.NOT_FOUND, f"Nothing in this file's outline is called {name!r}.", _nearest(outline, name)
    )


def _loosely(name: str) -> str:
    """Ignore case, spacing, and the marks in `## Title`, `` `code` `` and `call()`."""
    return " ".join(name.replace("`", "").casefold().split()).lstrip("# ").removesuffix("()")


def _paths(
    outline: Sequence[Definition], normalise: Callable[[str], str]
) -> Iterator[tuple[Definition, list[str]]]:
    """Pair each definition with the names that lead to it, its own last."""
    enclosing: list[list[str]] = []
    for definition in outline:
        name = normalise(definition.name)
        enclosing[definition.depth :] = [
            [name] if definition.kind in _PROSE_KINDS else _QUALIFIER.split(name)
        ]
        yield definition, [step for steps in enclosing for step in steps]


def _in_order(owners: list[str], path: list[str]) -> bool:
    remaining = iter(path)
    return all(owner in remaining for owner in owners)


def _nearest(outline: Sequence[Definition], name: str) -> str:
    from rapidfuzz import process, utils

    if not outline:
        return "The file has no definitions or headings. Use search_text."
    names = list(dict.fromkeys(definition.name for definition in outline))
    nearest = process.extract(name, names, processor=utils.default_process, limit=_SUGGESTIONS)
    return f"The nearest names are {', '.join(repr(match[0]) for match in nearest)}."
