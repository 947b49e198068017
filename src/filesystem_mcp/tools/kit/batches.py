"""Calls with several items. Reading ones answer item by item; writing ones take all items or none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Annotated, Any, Self, TypeVar

from pydantic import Field, model_validator

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.wording import clipped

Item = TypeVar("Item")
Value = TypeVar("Value")


class OneOrMorePaths(Arguments):
    path: str | None = None
    paths: Annotated[list[str] | None, Field(max_length=1000, description="Instead of path")] = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if not (self.path or self.paths) or (self.path and self.paths not in (None, [self.path])):
            raise ValueError("Give either path or paths.")
        return self

    @property
    def all_paths(self) -> list[str]:
        return self.paths or [self.path or ""]

    def without_first(self, done: int) -> Data:
        """Return the arguments that ask for the items that didn't fit."""
        return self.as_given() | {"paths": self.all_paths[done:]}

    def rest_note(self, done: int) -> str:
        """For when there is no room to spell that call out."""
        return f"Call again without the first {done} of the {len(self.all_paths)} paths."


def attempt(call: Call, path: str, action: Callable[[], Value]) -> Value | Failure:
    call.job.advance()
    try:
        return action()
    except (OSError, Failure) as error:
        return call.failure(error, path)


def attempt_each(
    call: Call, items: Iterable[Item], path_of: Callable[[Item], str], action: Callable[[Item], Value]
) -> list[Value | Failure]:
    return [attempt(call, path_of(item), partial(action, item)) for item in items]


def batch_data(paths: Sequence[str], outcomes: Sequence[Data | Failure]) -> Data:
    results = [
        {"path": path, "error": outcome.as_data()}
        if isinstance(outcome, Failure)
        else {"path": path, "value": outcome}
        for path, outcome in zip(paths, outcomes, strict=True)
    ]
    failed = sum(isinstance(outcome, Failure) for outcome in outcomes)
    return {
        "results": results,
        "summary": {"total": len(results), "succeeded": len(results) - failed, "failed": failed},
    }


def values_of(outcomes: Sequence[Value | Failure]) -> list[Value] | None:
    """Return the values, or None if any item failed."""
    values = [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
    return values if len(values) == len(outcomes) else None


def refusal(call: Call, paths: Sequence[str], outcomes: Sequence[Any], data: Data | None = None) -> Reply:
    """The reply of a writing call in which an item failed."""
    reasons = "\n\n".join(str(outcome) for outcome in outcomes if isinstance(outcome, Failure))
    if data is None:
        held_back = Failure(Code.CANCELLED, "Not applied, because another item failed.")
        data = batch_data(paths, [o if isinstance(o, Failure) else held_back for o in outcomes])
    return Reply(clipped(reasons, call.max_output - 25) + "\nNothing was changed.", data, is_error=True)
