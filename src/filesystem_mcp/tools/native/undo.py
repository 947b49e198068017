from itertools import islice
from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes.history import History
from filesystem_mcp.changes.records import Change, Effect
from filesystem_mcp.changes.undo import places_of, plan_reversal
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import MAX_LISTED, carry_out
from filesystem_mcp.tools.kit.reply import Reply, present
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped, first_of, timestamp

_REVERSALS = {"made": "remove if empty", "added": "remove", "replaced": "restore", "removed": "bring back"}


class UndoArguments(Arguments):
    id: str | None = None
    lists: Annotated[bool, Field(alias="list", description="Only show recent changes")] = False
    dry_run: bool = False


def run(call: Call, arguments: UndoArguments) -> Reply:
    if not call.settings.history_size:
        raise Failure(Code.INVALID_INPUT, "Undo is off: the server was started with --history-size 0.")
    history = call.services.storage.history
    if arguments.lists:
        return _recent(call, history)
    if arguments.id is None and call.settings.port:
        raise Failure(
            Code.INVALID_INPUT,
            "Over HTTP, undo needs an id: the latest change may be another client's.",
            "Use the id from the change's reply, or find it with list: true.",
        )
    change = _chosen(call, history, arguments.id)
    with call.planning_in(place.parent for place in places_of(change)) as plan:
        _chosen(call, history, change.id)  # another server may have undone it during the wait
        plan_reversal(plan, change, history.place_of(change.id))
        _chosen(call, history, change.id)  # or dropped it, in part, while it was being read
        receipt = carry_out(call, plan, dry_run=arguments.dry_run, undoes=change.id)
    rows = first_of([_reversal(call, effect) for effect in reversed(change.effects)], MAX_LISTED)
    return receipt.reply(call, [f"undo: {change.tool} {change.id}", *rows], {"undone": change.id})


def _chosen(call: Call, history: History, change_id: str | None) -> Change:
    for candidate, is_undo, is_undone in history.newest_first():
        is_wanted = candidate == change_id if change_id else not (is_undo or is_undone)
        if is_wanted and (change := history.get(candidate)) and (change_id or _is_in_reach(call, change)):
            if is_undone:
                raise Failure(
                    Code.CONFLICT, "This change has been undone already.", "See undo with list: true."
                )
            if not change.undoable:
                raise Failure(
                    Code.TOO_LARGE,
                    f"The {change.tool} call {change.id} can't be undone: it was too large for history.",
                    "Earlier changes can still be undone by id: see undo with list: true.",
                )
            return change
    if change_id:
        raise Failure(
            Code.NOT_FOUND,
            "History has no change with this id. Old ones are dropped, and all go when the server stops.",
            "See undo with list: true.",
        )
    raise Failure(Code.NOT_FOUND, "There is no change left to undo.")


def _is_in_reach(call: Call, change: Change) -> bool:
    """A shared or kept history may hold changes to folders that are not, or no longer, allowed."""
    return all(map(call.sandbox.can_read, places_of(change)))


def _recent(call: Call, history: History) -> Reply:
    rows, changes = [], []
    visible = (
        (change, is_undone)
        for change_id, _, is_undone in history.newest_first()
        if (change := history.get(change_id)) and _is_in_reach(call, change)
    )
    for change, is_undone in islice(visible, MAX_LISTED):
        paths = first_of([_subject(call, effect) for effect in change.effects], 3)
        state = " (undone)" if is_undone else "" if change.undoable else " (too large to undo)"
        tool = f"undo of {change.undoes}" if change.undoes else change.tool
        rows.append(f"{change.id}  {timestamp(change.time)}  {tool}{state}: {', '.join(paths)}")
        facts = {"id": change.id, "time": timestamp(change.time), "tool": change.tool, "undone": is_undone}
        changes.append(facts | present(undoes=change.undoes))
    return Reply(clipped("\n".join(rows), call.max_output) or "No changes yet.", {"changes": changes})


def _subject(call: Call, effect: Effect) -> str:
    return " → ".join(call.show(Location.of(path)) for path in (effect.source, effect.path) if path)


def _reversal(call: Call, effect: Effect) -> str:
    shown = call.show(Location.of(effect.path))
    if effect.source:
        return f"move back: {shown} → {call.show(Location.of(effect.source))}"
    return f"{_REVERSALS[effect.action]}: {shown}"


TOOL = Tool(
    "undo",
    "Undo",
    "Revert a create, edit, patch, replace_text, move or delete: "
    "the one with this id, or else the latest; repeat to step back.",
    UndoArguments,
    run,
    writes=True,
)
