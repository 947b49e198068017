"""Putting questions to the person: by request to a 2025 client, and by result to a 2026 one."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolRequestParams, ElicitResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from filesystem_mcp.tools.kit.consent import REFUSED, SKIP, YES, Question

log = logging.getLogger(__name__)


class Interview:
    """The answers for one call.

    A 2026 client brings them with its next request. They count only for the questions that the request's
    state lists, which the server sealed, and the SDK has checked to be unexpired and for this very call.
    """

    def __init__(self, context: ServerRequestContext[Any, Any], params: CallToolRequestParams) -> None:
        self._context = context
        self._is_modern = context.protocol_version in MODERN_PROTOCOL_VERSIONS
        capabilities = context.session.client_capabilities
        modes = capabilities.elicitation if capabilities else None
        has_forms = modes is not None and (modes.form is not None or modes.url is None)
        self.can_ask = has_forms and (self._is_modern or context.session.can_send_request)
        self.answers: dict[str, str] = {}
        if self._is_modern and params.request_state:
            state = json.loads(params.request_state)
            self.answers = state["answers"]
            for name, (keys, verb) in state["forms"].items():
                if isinstance(response := (params.input_responses or {}).get(name), ElicitResult):
                    self.answers |= _read(response, keys, verb)

    async def ask(self, questions: Sequence[Question]) -> dict[str, Any] | None:
        """Add to `answers`, or return the result that asks the client to come back with them."""
        forms = _forms(questions)
        if self._is_modern:
            state = {
                "answers": self.answers,
                "forms": {name: _identity(group) for name, group in forms.items()},
            }
            requests = {
                name: {"method": "elicitation/create", "params": {"mode": "form", **_form(group)}}
                for name, group in forms.items()
            }
            return {
                "resultType": "input_required",
                "inputRequests": requests,
                "requestState": json.dumps(state),
            }
        for group in forms.values():
            answers = _read(await self._elicit(_form(group)), *_identity(group))
            self.answers |= answers
            if REFUSED in answers.values():  # the call fails, so the other questions are moot
                break
        return None

    async def _elicit(self, form: dict[str, Any]) -> ElicitResult:
        try:
            session, request_id = self._context.session, self._context.request_id
            return await session.elicit_form(form["message"], form["requestedSchema"], request_id)
        except (MCPError, ValidationError) as error:
            log.warning("The client didn't answer a question: %r", str(error))
            return ElicitResult(action="cancel")


def _forms(questions: Sequence[Question]) -> dict[str, list[Question]]:
    """Each question is a form of its own, except that several grants share one."""
    if len(questions) > 1 and all(question.is_grant for question in questions):
        return {"grant": list(questions)}
    return {f"confirm_{index}": [question] for index, question in enumerate(questions)}


def _identity(group: Sequence[Question]) -> tuple[dict[str, str], str | None]:
    return {question.path: question.key for question in group}, group[0].verb


def _form(group: Sequence[Question]) -> dict[str, Any]:
    field: dict[str, Any]
    if len(group) > 1:
        folders = {"type": "string", "enum": [question.path for question in group]}
        name, field = "choice", {"type": "array", "title": "Folders to allow", "items": folders}
    elif verb := group[0].verb:
        name, field = "choice", {"type": "string", "title": "What to do", "enum": [verb, SKIP]}
    else:
        name, field = "confirm", {"type": "boolean", "title": "Allow this"}
    schema = {"type": "object", "properties": {name: field}, "required": [name]}
    return {"message": "\n".join(question.message for question in group), "requestedSchema": schema}


def _read(response: ElicitResult, keys: dict[str, str], verb: str | None) -> dict[str, str]:
    """Anything but one of the offered answers is a refusal."""
    content = (response.content if response.action == "accept" else None) or {}
    choice = content.get("choice")
    if len(keys) > 1:
        return {
            key: YES if isinstance(choice, list) and path in choice else REFUSED for path, key in keys.items()
        }
    if verb:
        answer = YES if choice == verb else SKIP if choice == SKIP else REFUSED
    else:
        answer = YES if content.get("confirm") is True else REFUSED
    return dict.fromkeys(keys.values(), answer)
