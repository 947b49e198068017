"""Reads TOML, and changes one value in its text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable


def parse(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:  # a repeated key is not a ValueError there
        raise ValueError(str(error)) from error


def assign(text: str, keys: Sequence[str], value: object) -> str:
    """Return `text` with `value` at `keys`. Only a table may lack parents. Other text stays as it is."""
    document = tomlkit.parse(text)
    table: Any = document
    key, *inner_keys = keys
    while inner_keys and key in table:
        table, key = table[key], inner_keys.pop(0)
    if key not in table and isinstance(value, dict) and not isinstance(table, InlineTable):
        # Anywhere but at the end, a new table's header could capture the keys or comments that follow it.
        for outer in reversed(keys):
            value = {outer: value}
        return f"{text.rstrip()}\n\n{tomlkit.dumps(value)}".lstrip("\n")
    table[key] = value
    return document.as_string()
