from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.batches import attempt_each, batch_data, refusal, values_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import MAX_LISTED, carry_out
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import first_of

_WAY_ON = "Ask the user, and if they agree call again with confirm: true."


class DeleteArguments(Arguments):
    paths: Annotated[list[str], Field(min_length=1, max_length=1000)]
    recursive: Annotated[bool, Field(description="Needed for a folder that isn't empty")] = False
    ignore_if_not_exists: bool = False
    confirm: Annotated[bool, Field(description="Only after CONFIRMATION_REQUIRED")] = False


def run(call: Call, arguments: DeleteArguments) -> Reply:
    paths = list(dict.fromkeys(arguments.paths))
    with call.planning([path.rstrip("/") or path for path in paths], follow=False) as plan:
        outcomes = attempt_each(call, paths, str, lambda path: _plan(call, plan, arguments, path))
        done = values_of(outcomes)
        if done is None:
            return refusal(call, paths, outcomes)
        receipt = carry_out(call, plan)
    rows = first_of([f"{outcome}: {call.show(location)}" for location, outcome in done], MAX_LISTED)
    values = [{"deleted": outcome != "skipped"} for _, outcome in done]
    data = batch_data([escape(location.path) for location, _ in done], values)
    return receipt.reply(call, rows, data)


def _plan(call: Call, plan: Plan, arguments: DeleteArguments, path: str) -> tuple[Location, str]:
    location = call.resolve(path, follow=False, write=True)
    call.sandbox.check_removable(location)
    if not plan.find(location):
        if any(location[:depth] in plan.touched for depth in range(len(location) + 1)):
            return location, "delete"  # an earlier item took it along
        if arguments.ignore_if_not_exists:
            return location, "already absent"
    if plan.entry(location).kind == "directory" and plan.names_in(location):
        if not arguments.recursive:
            raise Failure(
                Code.INVALID_INPUT, "The folder isn't empty.", "Pass recursive: true to delete all of it."
            )
        tree, shown = plan.tree(location), call.show(location)
        if not call.consent.to_lose(tree, shown, "delete", _WAY_ON, vouched_for=arguments.confirm):
            return location, "skipped"
    plan.remove(location)
    return location, "delete"


TOOL = Tool(
    "delete",
    "Delete",
    "Delete files, links or folders, all or none. No globs.",
    DeleteArguments,
    run,
    writes=True,
)
