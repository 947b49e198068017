"""Planning the reverse of a recorded change."""

from __future__ import annotations

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.changes.records import Change, Effect
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox.location import Location


def places_of(change: Change) -> list[Location]:
    return [Location.of(path) for effect in change.effects for path in (effect.path, effect.source) if path]


def plan_reversal(plan: Plan, change: Change, kept_in: Location) -> None:
    for place in places_of(change):
        try:
            plan.sandbox.check(place, write=True)
        except Failure as failure:  # its path may be one that the caller can no longer see
            raise explain(
                failure, plan.sandbox.show(place) if plan.sandbox.can_read(place) else None
            ) from None
    for effect in reversed(change.effects):
        place = Location.of(effect.path)
        try:
            _reverse(plan, effect, place, kept_in)
        except NotADirectoryError:
            raise _changed_since(plan, place, "A folder on the way to it has been replaced") from None
        except (OSError, Failure) as error:
            raise explain(error, plan.sandbox.show(place)) from None
    if not plan.steps:  # it only made folders
        raise _changed_since(plan, Location.of(change.effects[-1].path), "It has been filled or removed")


def _reverse(plan: Plan, effect: Effect, place: Location, kept_in: Location) -> None:
    entry = plan.find(place)
    if effect.action == "made":  # a folder that someone has filled since is theirs now
        if entry and entry.kind == "directory" and not plan.names_in(place):
            plan.remove(place)
        return
    if effect.action == "removed":
        _require_free(plan, place)
    elif not entry:
        raise _changed_since(plan, place, "It has been moved or deleted")
    elif effect.digest and plan.digest(place, effect.start) != effect.digest:
        raise _changed_since(plan, place, "It has been changed")
    if effect.kept:
        plan.restore(place, kept_in.join(effect.kept), effect.start)
    elif effect.source:
        source = Location.of(effect.source)
        if not plan.is_respelling(place, source):
            _require_free(plan, source)
        plan.move(place, source)
    else:
        plan.remove(place, even_if_read_only=True)  # a copy has its source's modes


def _require_free(plan: Plan, place: Location) -> None:
    if plan.find(place):
        raise _changed_since(plan, place, "Something else has taken this name")


def _changed_since(plan: Plan, place: Location, what: str) -> Failure:
    return Failure(
        Code.CONFLICT,
        f"{what} since, so nothing was undone.",
        "If a later call did that, undo it first: undo with list shows them.",
        plan.sandbox.show(place),
    )
