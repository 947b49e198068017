"""Planning a file's whole new content, or an addition, in the encoding and line ends that it has."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from filesystem_mcp.changes.plan import Plan
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.text.decoding import BOM, UTF8, BinaryFile, Text
from filesystem_mcp.text.line_ends import appended, overwritten
from filesystem_mcp.text.lines import LineReader
from filesystem_mcp.text.slicing import count_lines
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.texts import max_result_size, refuse_document
from filesystem_mcp.tools.kit.written import Written


def write_text(call: Call, plan: Plan, location: Location, content: str) -> Written:
    old = Text("")
    if plan.find(location):
        with suppress(BinaryFile):  # it has no encoding or line ends to keep
            old, _ = _existing(call, plan, location)
    new = overwritten(old.content, content.removeprefix(BOM) if old.has_bom else content)
    plan.write(location, old.encode(new))
    return Written.planned(plan, location, count_lines(new), old.encoding)


def append_text(call: Call, plan: Plan, location: Location, content: str) -> Written:
    entry = plan.entry(location)
    old, line_ends = _existing(call, plan, location)
    addition = appended(old.content, content)
    if data := replace(old, has_bom=False).encode(addition):
        plan.replace_end(location, entry.size, lambda: (data,), len(data))
    return Written.planned(
        plan, location, line_ends + count_lines(addition or old.content[-1:].strip("\n")), old.encoding
    )


def _existing(call: Call, plan: Plan, location: Location) -> tuple[Text, int]:
    """Return the file's text, or only its end if it is too large to load, and how many line ends it has."""
    entry, limit, decoder = plan.entry(location), call.settings.max_file_size, call.services.decoder
    if entry.size <= (max_result_size(call) if entry.content else limit) or not entry.origin:
        data = plan.read(location, limit)
        refuse_document(location, data)
        text = decoder.decode(data)
        return text, text.content.count("\n")
    with plan.trail.open(entry.origin) as file:
        head = file.read(1024)
        refuse_document(location, head)
        reader = LineReader(file, decoder, call.job)
        encoding, end, line_ends = reader.wide_encoding or UTF8, b"", 0
        for block in reader.blocks():
            encoding = block.encoding if encoding == UTF8 else encoding
            end, line_ends = end[-1024:] + block.data, block.next_line - 1
    if entry.content:  # only an earlier append of the same call makes a planned file this large
        tail = b"".join(entry.part(plan.trail, file.status.st_size, entry.size).chunks(plan.trail))
        added = tail.decode(encoding, "replace").encode()
        end, line_ends = end + added, line_ends + added.count(b"\n")
    has_bom = encoding.startswith("utf") and head.startswith(BOM.encode(encoding))
    return Text(end.decode("latin-1"), encoding, has_bom), line_ends
