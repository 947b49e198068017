"""Access to a folder outside the roots, if the person gives it. It lasts until the server stops."""

from collections.abc import Mapping
from typing import Any

from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.roots import Root, merged
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.consent import YES, NeedsAnswers, Question, key_of
from filesystem_mcp.tools.kit.services import Services
from filesystem_mcp.tools.kit.tool import Tool


def apply_grants(
    services: Services, tool: Tool[Any], arguments: Arguments, answers: Mapping[str, str]
) -> None:
    """Grant what was agreed to, and raise for what hasn't been asked. A refused path is simply denied."""
    settings = services.settings
    # Over HTTP the caller answers its own questions, so only the operator's boundary makes a grant safe.
    if settings.tools == "reference" or (settings.port and not settings.root_boundary):
        return
    wanted = [(path, False) for path in arguments.paths_only_read()]
    wanted += [(path, tool.writes) for path in arguments.paths_used() if path]
    needed = filter(None, (services.access.grant_needed(path, write=write) for path, write in wanted))
    questions = []
    for root in merged(needed):
        question = _question(root)
        if question.key not in answers:
            questions.append(question)
        elif answers[question.key] == YES:
            services.access.grant(root)
    if questions:
        raise NeedsAnswers(questions)


def _question(root: Root) -> Question:
    path, rights = escape(root.location.path), "read and change" if root.writable else "read"
    message = f'Allow the assistant to {rights} the files in "{path}" until the server stops?'
    return Question(key_of("grant", path, root.writable), path, message, is_grant=True)
