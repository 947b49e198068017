from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.errors import Failure
from filesystem_mcp.text.diffing import Diff, diff_texts
from filesystem_mcp.text.edits import Edit
from filesystem_mcp.text.slicing import count_lines
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.batches import attempt_each, batch_data, refusal, values_of
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.receipts import carry_out
from filesystem_mcp.tools.kit.reply import Data, Reply, present
from filesystem_mcp.tools.kit.texts import check_hash, edited, load_text, with_headers
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import clipped
from filesystem_mcp.tools.kit.written import Written

_SHORT_DIFF = 2000


class Replacement(Arguments):
    old_text: str
    new_text: str
    replace_all: bool = False


Replacements = Annotated[list[Replacement], Field(min_length=1, max_length=100)]


class FileEdits(Arguments):
    path: str
    edits: Replacements
    expected_hash: str | None = None


class EditArguments(Arguments):
    path: str | None = None
    edits: Replacements | None = None
    expected_hash: Annotated[str | None, Field(description="fileHash from read")] = None
    files: Annotated[
        list[FileEdits] | None, Field(max_length=100, description="Instead of path and edits")
    ] = None
    ignore_whitespace: Annotated[bool, Field(description="Let indentation and blank lines differ")] = False
    encoding: str | None = None
    dry_run: Annotated[bool, Field(description="Only show the diff")] = False

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        is_single = self.path and self.edits and not self.files
        is_several = self.files and not (self.path or self.edits or self.expected_hash)
        if not (is_single or is_several):
            raise ValueError("Give either path and edits, or files.")
        return self

    @property
    def all_files(self) -> list[FileEdits]:
        return self.files or [
            FileEdits.model_construct(path=self.path, edits=self.edits, expected_hash=self.expected_hash)
        ]

    def paths_used(self) -> Sequence[str | None]:
        return [file.path for file in self.all_files]


@dataclass(frozen=True, slots=True)
class _Edited:
    file: Written
    diff: Diff
    applied: int
    misses: list[tuple[str, Failure]]


def run(call: Call, arguments: EditArguments) -> Reply:
    files, dry_run = arguments.all_files, arguments.dry_run
    paths = [file.path for file in files]
    with call.planning(paths) as plan:
        outcomes = attempt_each(
            call, files, lambda file: file.path, lambda file: _plan(call, plan, file, arguments)
        )
        done = values_of(outcomes)
        if done is None:
            return refusal(call, paths, outcomes)
        receipt = carry_out(call, plan, dry_run=dry_run)
        room = (call.max_output if dry_run else min(_SHORT_DIFF, call.max_output)) // len(done)
        values = [_value(call, item, room, dry_run=dry_run) for item in done]
    rows = [_report(call, item, room) for item in done]
    return receipt.reply(call, rows, batch_data(paths, values), [item.file.link() for item in done])


def _plan(call: Call, plan: Plan, file: FileEdits, arguments: EditArguments) -> _Edited:
    location = call.resolve(file.path, write=True)
    check_hash(plan, location, file.expected_hash)
    text = load_text(call, plan, location, arguments.encoding)
    content, misses = text.content, []
    for number, item in enumerate(file.edits, 1):
        edit = Edit(item.old_text, item.new_text, item.replace_all)
        try:
            content = edited(call, text, content, edit, ignore_whitespace=arguments.ignore_whitespace)
        except Failure as failure:
            if len(file.edits) > 1:
                failure.message = f"Edit {number} of {len(file.edits)}: {failure.message}"
            if not arguments.dry_run:
                raise
            misses.append((item.old_text, failure))
    if content != text.content:
        plan.write(location, text.encode(content))
    written = Written.planned(plan, location, count_lines(content), text.encoding)
    diff = diff_texts(text.content, content, 3 if arguments.dry_run else 1, call.job)
    return _Edited(written, diff, len(file.edits) - len(misses), misses)


def _value(call: Call, item: _Edited, room: int, *, dry_run: bool) -> Data:
    value = item.file.as_data(call)
    value |= {"appliedEdits": item.applied, "linesAdded": item.diff.added, "linesRemoved": item.diff.removed}
    if dry_run:
        shown = call.show(item.file.location)
        unmatched = [old_text for old_text, _ in item.misses]
        value |= present(diff=clipped(with_headers(shown, shown, item.diff), room), unmatchedEdits=unmatched)
    return value


def _report(call: Call, item: _Edited, room: int) -> str:
    heading = (
        f"edit: {call.show(item.file.location)} +{item.diff.added} -{item.diff.removed}{item.file.remarks}"
    )
    misses = [f"// would fail: {failure.message}" for _, failure in item.misses]
    hunks = clipped(item.diff.hunks, room).removesuffix("\n") if room > 100 else ""
    return "\n".join(filter(None, (heading, *misses, hunks)))


TOOL = Tool(
    "edit",
    "Edit",
    "Replace exact text in one or more files, in order, all or none. "
    "Each oldText must occur once, unless replaceAll. "
    "Copy oldText from read, without line numbers; add nearby lines to make it unique.",
    EditArguments,
    run,
    writes=True,
)
