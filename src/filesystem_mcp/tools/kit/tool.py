"""A tool's declaration."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from filesystem_mcp.tools.kit.arguments import Arguments, schema_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    title: str
    description: str
    arguments: type[A]
    run: Callable[[Call, A], Reply]
    """Blocks, in a thread of its own. It may run again from the top once a person has answered."""
    writes: bool = False
    hints: Mapping[str, bool] = field(default_factory=dict)
    """Annotations beyond, or instead of, those that follow from `writes`."""
    output_schema: Mapping[str, Any] | None = None

    def declaration(self) -> dict[str, Any]:
        hints = {"readOnlyHint": not self.writes, "openWorldHint": False}
        if self.writes:
            hints["destructiveHint"] = True
        return {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": schema_of(self.arguments),
            **({"outputSchema": self.output_schema} if self.output_schema else {}),
            "annotations": {**hints, **self.hints},
        }
