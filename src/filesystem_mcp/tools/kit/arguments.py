"""Tool arguments: schemas that every model API accepts, and parsing that forgives what models send."""

from __future__ import annotations

import json
import types
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel, to_snake

from filesystem_mcp.errors import Code, Failure

Schema = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}
_MAX_PROBLEMS = 5
# What other file tools call an argument. These only choose the advice: they are still errors.
_ELSEWHERE_CALLED = {
    "path": ("file", "filepath", "filename", "dir", "directory", "folder", "root"),
    "paths": ("file", "files", "filepath"),
    "searchPattern": ("query", "search", "text", "find", "oldtext"),
    "replacement": ("replace", "newtext"),
    "pattern": ("glob", "include", "filepattern", "name", "query"),
    "exclude": ("excludepatterns", "ignore"),
    "caseSensitive": ("ignorecase", "caseinsensitive"),
    "maxDepth": ("recursive", "depth"),
    "startLine": ("offset", "start", "line"),
    "endLine": ("limit", "end"),
    "maxResults": ("limit",),
    "maxEntries": ("limit", "maxresults"),
    "oldText": ("old", "oldstr", "oldstring"),
    "newText": ("new", "newstr", "newstring"),
    "source": ("from", "src"),
    "destination": ("to", "dest", "dst"),
}


class Arguments(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, defer_build=True)

    def paths_used(self) -> Sequence[str | None]:
        """The paths that the call is about, for ordering and grants. None stands for every root."""
        return getattr(self, "paths", None) or [getattr(self, "path", None)]

    def paths_only_read(self) -> Sequence[str]:
        """Any that a writing tool needs as well, but doesn't change."""
        return ()

    @classmethod
    def implied(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Return values for required arguments that the given ones make needless."""
        return {}

    def as_given(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True, mode="json")

    @classmethod
    def parse(cls, raw: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
                for problem in error.errors()[:_MAX_PROBLEMS]
            ]
            message = "; ".join(problem.removeprefix(": ") for problem in problems)
            raise Failure(Code.INVALID_INPUT, f"Invalid arguments. {message}") from None

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, raw: Any) -> Any:
        raw = _from_json(raw) if isinstance(raw, str) else raw
        if not isinstance(raw, dict):
            return raw
        known, cleaned = _parameters(cls), dict[str, Any]()
        for key, given in raw.items():
            if key not in known:
                raise ValueError(_unknown_key(key, cls))
            name = known[key].name
            value = _tidy(given, known[key])
            if value is not None and cleaned.setdefault(name, value) != value:
                raise ValueError(f"{name} is given twice, in two spellings")
        return cls.implied(cleaned) | cleaned


class _Parameter(NamedTuple):
    name: str
    type: str
    is_required: bool
    takes_zero: bool


@cache
def _parameters(model: type[Arguments]) -> dict[str, _Parameter]:
    """Return the parameters under both their spellings."""
    known = {}
    for field in model.model_fields.values():
        kind = _schema_of(field.annotation)["type"]
        is_from_zero = all(getattr(rule, "ge", 0) < 1 for rule in field.metadata)
        takes_zero = is_from_zero and kind not in ("string", "array")
        parameter = _Parameter(str(field.alias), kind, field.is_required(), takes_zero)
        known[parameter.name] = known[to_snake(parameter.name)] = parameter
    return known


def _tidy(value: Any, parameter: _Parameter) -> Any:
    """Return `value` as its parameter's type if that is plainly meant, or None if it means nothing."""
    kind = parameter.type
    is_json = isinstance(value, str) and (kind != "array" or value.lstrip().startswith(("[", "{")))
    if is_json and kind != "string":
        value = _from_json(value)
    if not parameter.is_required and (value in ("", [], [""]) or (value == 0 and not parameter.takes_zero)):
        return None
    if kind == "string" and type(value) is int:
        return str(value)
    return [value] if kind == "array" and isinstance(value, str | dict) else value


def _from_json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False).encode()  # an escaped half of a character is no text
        return value
    return text


def _unknown_key(key: str, model: type[Arguments]) -> str:
    properties = schema_of(model)["properties"]
    if not properties:
        return f"Unknown argument {key[:80]!r}: there are none."
    advice = _advice(_bare(key[:80]), properties)
    return f"Unknown argument {key[:80]!r}. {advice}There are: {', '.join(properties)}."


def _advice(key: str, properties: Schema) -> str:
    """Models follow a guess, so a poor one is worse than none: "overwrite" for "dryRun" loses files."""
    for name, schema in properties.items():
        inner = schema.get("items", {}).get("properties", {})
        if key in map(_bare, inner):
            return f"It belongs inside {name!r}, a list of {{{', '.join(inner)}}}. "
    by_bare = {_bare(name): name for name in properties}
    guesses = [name for name, others in _ELSEWHERE_CALLED.items() if key in others and name in properties]
    guesses += [by_bare[name] for name in get_close_matches(key, by_bare, 1, cutoff=0.65)]
    return f"Did you mean {guesses[0]!r}? " if guesses else ""


def _bare(name: str) -> str:
    return name.lower().replace("_", "")


@cache
def schema_of(model: type[Arguments]) -> Schema:
    """Return a schema with one plain type per property. Limits are left out: errors state them."""
    properties = {
        field.alias: _schema_of(field.annotation)
        | ({"description": field.description} if field.description else {})
        for field in model.model_fields.values()
    }
    required = [field.alias for field in model.model_fields.values() if field.is_required()]
    return {"type": "object", "properties": properties, "required": required}


def _schema_of(annotation: Any) -> Schema:
    origin, members = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, types.UnionType):  # the only union is "or None", which comes last
        return _schema_of(members[0])
    if origin is Literal:
        return {"type": "string", "enum": list(members)}
    if origin in (list, tuple):
        return {"type": "array", "items": _schema_of(members[0])}
    return {"type": _SCALARS[annotation]} if annotation in _SCALARS else schema_of(annotation)
