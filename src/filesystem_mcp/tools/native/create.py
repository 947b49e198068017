from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.spelling import names_folder
from filesystem_mcp.sandbox.trail import require_file
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.batches import attempt_each, values_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.contents import append_text, write_text
from filesystem_mcp.tools.kit.files import created_at
from filesystem_mcp.tools.kit.receipts import carry_out
from filesystem_mcp.tools.kit.reply import Data, Reply, present
from filesystem_mcp.tools.kit.texts import check_hash
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import compact, timestamp
from filesystem_mcp.tools.kit.written import Written

_WAY_ON = "If the user wants it replaced, call again with overwrite: true in its entry."


class NewFile(Arguments):
    path: str
    content: str
    append: bool = False
    overwrite: Annotated[bool, Field(description="Replace an existing file without asking")] = False
    expected_hash: Annotated[str | None, Field(description="fileHash from read")] = None

    @classmethod
    def implied(cls, given: Data) -> Data:
        return {"content": ""} if names_folder(str(given.get("path"))) else {}


class CreateArguments(Arguments):
    files: Annotated[list[NewFile], Field(min_length=1, max_length=100)]

    def paths_used(self) -> Sequence[str | None]:
        return [file.path for file in self.files]


@dataclass(frozen=True, slots=True)
class _Made:
    location: Location
    is_new: bool
    file: Written | None = None


def run(call: Call, arguments: CreateArguments) -> Reply:
    paths = [file.path for file in arguments.files]
    with call.planning(paths) as plan:
        outcomes = attempt_each(
            call, arguments.files, lambda file: file.path, lambda file: _plan(call, plan, file)
        )
        done = values_of(outcomes)
        if done is None:
            failures = [
                {"path": path, "error": outcome.as_data()}
                for path, outcome in zip(paths, outcomes, strict=True)
                if isinstance(outcome, Failure)
            ]
            return _reply(call, {"files": [], "failures": failures, "note": "Nothing was changed."}, [])
        receipt = carry_out(call, plan)
        made = [item for item in done if item]
        data = {
            "files": [_describe(call, item) for item in made],
            **present(skipped=[path for path, item in zip(paths, done, strict=True) if not item]),
            **receipt.data,
        }
    return _reply(call, data, [item.file.link() for item in made if item.file])


def _plan(call: Call, plan: Plan, file: NewFile) -> _Made | None:
    """Return None if the person chose to skip it."""
    location = call.resolve(file.path, write=True)
    if names_folder(file.path):
        if file.content:
            raise Failure(Code.INVALID_INPUT, "A path that ends in / makes a folder, which takes no content.")
        return _Made(location, plan.make_folder(location))
    check_hash(plan, location, file.expected_hash)
    old = plan.find(location)
    if old:
        require_file(old.kind)
        is_agreed = file.append or file.overwrite
        if not (
            is_agreed or call.consent.to_lose(plan.tree(location), call.show(location), "overwrite", _WAY_ON)
        ):
            return None
    write = append_text if old and file.append else write_text
    return _Made(location, old is None, write(call, plan, location, file.content))


def _describe(call: Call, made: _Made) -> Data:
    facts = (
        made.file.as_data(call) if made.file else {"path": escape(made.location.path), "kind": "directory"}
    )
    status = call.status_of(made.location)
    return facts | {"isNew": made.is_new} | ({"created": timestamp(created_at(status))} if status else {})


def _reply(call: Call, data: Data, links: Sequence[Data]) -> Reply:
    reply = Reply.as_json(data, links, is_error="failures" in data)
    shown = dict(data)
    longest = "failures" if reply.is_error else "files"
    while reply.text and len(reply.text) > call.max_output and len(shown[longest]) > 1:
        shown[longest] = shown[longest][: len(shown[longest]) // 2]
        reply.text = compact(shown | {"notShown": len(data[longest]) - len(shown[longest])})
    return reply


TOOL = Tool(
    "create",
    "Create",
    "Write, overwrite or append to text files, all or none, making parent folders. "
    "A path ending in / makes a folder. To change part of a file, use edit.",
    CreateArguments,
    run,
    writes=True,
)
