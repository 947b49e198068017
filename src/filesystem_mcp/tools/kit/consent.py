"""Asking a person before something is lost.

A tool never waits for the answer, since it holds locks. It plans as if the answer were yes, stops before
the commit, and runs again from the top once the answers are in.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from filesystem_mcp.changes.trees import Tree, size_of
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Stamp, stamp_of
from filesystem_mcp.tools.kit.wording import counted

YES, SKIP, REFUSED = "yes", "skip", "refused"
_MAX_LISTED = 10


@dataclass(frozen=True, slots=True)
class Question:
    key: str
    """Changes whenever the question's subject does, so an old answer no longer counts."""
    path: str
    message: str
    verb: str | None = None
    """The choice that is offered beside "skip". Without one, the question is a yes or no."""
    way_on: str = ""
    """What a client that can't be asked may do instead."""
    is_grant: bool = False
    is_vouched_for: bool = False
    """Whether the caller has passed `confirm`."""


class NeedsAnswers(Exception):
    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = sorted(questions, key=lambda question: question.path)


def key_of(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _version(stamp: Stamp) -> tuple[int, ...]:
    """Without the device, which each replica numbers in its own way."""
    return stamp[1:]


@dataclass(slots=True)
class Consent:
    can_ask: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    _open: list[Question] = field(default_factory=list)
    _was_given: bool = False

    def to_lose(self, tree: Tree, path: str, verb: str, way_on: str, *, vouched_for: bool = False) -> bool:
        """Return False if the person chose to skip this item."""
        versions = [
            (names, entry.size, entry.status and _version(stamp_of(entry.status))) for names, entry in tree
        ]
        files = sum(entry.kind != "directory" for _, entry in tree)
        loss = f"{counted(files, 'file')} ({counted(size_of(tree), 'byte')})"
        message = f'{verb.capitalize()} "{path}"? {loss} will be lost.'
        question = Question(
            key_of(verb, path, versions), path, message, verb, way_on, is_vouched_for=vouched_for
        )
        return self._answer(question) != SKIP

    def before_commit(
        self, size: int, stamps: Mapping[Location, Stamp], *, undoable: bool, has_history: bool
    ) -> None:
        """Raise unless every question has its answer."""
        if has_history and not undoable and not (self._open or self._was_given):
            message = f"Go ahead with this change? It replaces or removes {counted(size, 'byte')}."
            versions = {location: _version(stamp) for location, stamp in stamps.items()}
            self._answer(Question(key_of(size, versions), "", message))
        if not self.can_ask and undoable:
            self._open = [question for question in self._open if not question.is_vouched_for]
        if not self._open:
            return
        outlook = "Undo can bring it back." if undoable else "This can't be undone."
        if self.can_ask:
            raise NeedsAnswers([replace(q, message=f"{q.message} {outlook}") for q in self._open])
        facts = [question.message for question in self._open[:_MAX_LISTED]]
        if len(self._open) > _MAX_LISTED:
            facts.append(f"And {len(self._open) - _MAX_LISTED} more.")
        way_on = self._open[0].way_on
        if not undoable and (has_history or self._open[0].verb == "delete"):
            way_on = "The user can do it by hand, or start the server with a larger --history-size."
        raise Failure(
            Code.CONFIRMATION_REQUIRED,
            " ".join([*facts, outlook, "This client can't show the question, so nothing was changed."]),
            way_on,
        )

    def _answer(self, question: Question) -> str | None:
        answer = self.answers.get(question.key)
        if answer == REFUSED:
            raise Failure(Code.CANCELLED, "The user declined.", "Don't retry unless they ask for it.")
        if answer is None:
            self._open.append(question)
        self._was_given |= answer == YES
        return answer
