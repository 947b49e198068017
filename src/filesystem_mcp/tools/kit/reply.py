"""What a tool answers. The text must be complete by itself: many clients show the model nothing else."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from filesystem_mcp.tools.kit.wording import compact

Data = dict[str, Any]


@dataclass(slots=True)
class Reply:
    text: str | None
    data: Data = field(default_factory=dict)
    blocks: Sequence[Data] = ()
    """Links and media, which follow the text."""
    is_error: bool = False
    is_structured: bool = False
    """Whether the data is the result's structured content, rather than its metadata."""

    @classmethod
    def as_json(cls, data: Data, blocks: Sequence[Data] = (), *, is_error: bool = False) -> Reply:
        return cls(compact(data), data, blocks, is_error, is_structured=True)


def media_block(data: bytes, mime_type: str) -> Data:
    return {
        "type": mime_type.partition("/")[0],
        "data": base64.b64encode(data).decode(),
        "mimeType": mime_type,
    }


def present(**fields: Any) -> Data:
    """Return the fields that have something to say."""
    return {name: value for name, value in fields.items() if value is not None and value != []}
