"""How a writing call ends: its plan is carried out, and the reply says how to take that back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.wording import call_text, clipped

MAX_LISTED = 20
"""How many of its items a reply names."""


@dataclass(frozen=True, slots=True)
class Receipt:
    last_line: str
    data: Data = field(default_factory=dict)

    def reply(
        self,
        call: Call,
        rows: Sequence[str],
        data: Data,
        links: Sequence[Data] = (),
        notes: Sequence[str] = (),
    ) -> Reply:
        """The rows are cut to fit. The notes and the last line never are."""
        footer = "\n".join([*notes, self.last_line])
        body = clipped("\n".join(rows), call.max_output - len(footer) - 1)
        return Reply(f"{body}\n{footer}", data | self.data, links)


def carry_out(call: Call, plan: Plan, *, dry_run: bool = False, undoes: str | None = None) -> Receipt:
    if dry_run:
        return Receipt("// dry run: nothing was changed")
    change = call.commit(plan, undoes=undoes)
    if change is None:
        return Receipt("// nothing needed to change")
    if not change.undoable:
        return Receipt("// this change can't be undone", {"undoable": False})
    return Receipt(f"// to revert: {call_text('undo', {'id': change.id})}", {"undoId": change.id})
