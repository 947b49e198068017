"""Changing a text file in a plan."""

from __future__ import annotations

import hashlib

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.documents.formats import document_format, has_document_signature
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import require_file
from filesystem_mcp.settings.options import MAX_REQUEST_SIZE
from filesystem_mcp.text.decoding import BOM, UTF8, Decoder, Text
from filesystem_mcp.text.diffing import Diff
from filesystem_mcp.text.edits import Edit, apply_edit
from filesystem_mcp.tools.kit.call import Call


def refuse_document(location: Location, head: bytes) -> None:
    if (named := document_format(location.name)) and has_document_signature(head):
        raise Failure(
            Code.INVALID_INPUT,
            f"This is a {named.name} document, which rewriting as text would destroy.",
            "Write a new text or CSV file instead, or ask the user to change it in its own program.",
        )


def editable(location: Location, data: bytes, decoder: Decoder) -> Text:
    """Decode a file whose other bytes must survive a change."""
    refuse_document(location, data)
    text = decoder.decode(data)
    check_faithful(text, data)
    return text


def check_faithful(text: Text, data: bytes) -> None:
    if text.encoding != UTF8 and text.encode(text.content) != data:
        raise Failure(
            Code.INVALID_INPUT,
            f"Saving this file as {text.encoding} would change bytes that the call doesn't touch.",
            "It may be in another encoding: name that with encoding.",
        )


def load_text(call: Call, plan: Plan, location: Location, encoding: str | None = None) -> Text:
    data = plan.read(location, call.settings.max_file_size)
    return editable(location, data, call.services.decoder.forcing(encoding))


def edited(call: Call, text: Text, content: str, edit: Edit, *, ignore_whitespace: bool) -> str:
    """Apply one edit to `content`, which is `text` after the earlier ones."""
    call.job.check()
    if text.has_bom and edit.old.startswith(BOM):  # a whole read shows it, so it may be quoted
        edit = Edit(edit.old[1:], edit.new.removeprefix(BOM), edit.replace_all)
    return apply_edit(
        content, edit, ignore_whitespace=ignore_whitespace, job=call.job, max_size=max_result_size(call)
    )


def max_result_size(call: Call) -> int:
    """A change may outgrow --max-file-size by what a request can carry, but not multiply without bound."""
    return call.settings.max_file_size + MAX_REQUEST_SIZE


def check_hash(plan: Plan, location: Location, expected: str | None) -> None:
    if expected is None:
        return
    actual = hashlib.sha256()
    if entry := plan.find(location):
        require_file(entry.kind)
        for chunk in entry.chunks(plan.trail):
            plan.job.check()
            actual.update(chunk)
    if not entry or actual.hexdigest() != expected.strip().lower():
        raise Failure(
            Code.CONFLICT,
            f"The file {'has changed' if entry else 'is gone'} since expectedHash was taken.",
            "Read it again with includeHash, and use its fileHash.",
        )


def with_headers(old: str, new: str, diff: Diff) -> str:
    return f"--- {old}\n+++ {new}\n{diff.hunks}"
