"""Reading text: one file, its first or last lines, or several files."""

from __future__ import annotations

import codecs
import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.trail import File
from filesystem_mcp.text.decoding import BOM, UTF8, Text, is_wide
from filesystem_mcp.text.lines import BLOCK_SIZE, LineReader
from filesystem_mcp.text.slicing import take_lines
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, check_size, locate, text_reply, too_large
from filesystem_mcp.tools.reference.failures import error_text, operation

_SEPARATOR = "\n---\n"
_FEWER_LINES = "Ask for fewer lines."


class ReadArguments(OnePath):
    tail: Annotated[float, Field(allow_inf_nan=False, description="Only this many last lines")] = 0
    head: Annotated[float, Field(allow_inf_nan=False, description="Only this many first lines")] = 0


class ReadManyArguments(Arguments):
    paths: Annotated[list[str], Field(min_length=1)]


def shown(text: Text, content: str) -> str:
    """Return `content` as a reader of this file sees it, which in UTF-8 includes the BOM."""
    return BOM + content if text.has_bom and text.encoding == UTF8 else content


def read_text_file(call: Call, arguments: ReadArguments) -> Reply:
    location = locate(call, arguments.path)
    if arguments.head and arguments.tail:
        raise Failure(Code.INVALID_INPUT, "Give head or tail, not both.")
    with operation("open", location), call.trail.open(location) as file:
        if arguments.head < 0 or arguments.tail < 0:
            text = Text("")
        elif arguments.head:
            text = _head(call, file, math.ceil(arguments.head))
        elif arguments.tail:
            text = _tail(call, file, max(int(arguments.tail), 1))
        else:
            text = _whole(call, file)
    return text_reply(shown(text, text.content), _encoding_notes(arguments.path, text))


def read_multiple_files(call: Call, arguments: ReadManyArguments) -> Reply:
    parts, notes = list[str](), list[str]()
    size, has_succeeded = 0, False
    for path in arguments.paths:
        call.job.advance()
        try:
            location = locate(call, path)
            with operation("open", location), call.trail.open(location) as file:
                if size:
                    check_size(call, size + file.status.st_size, "Read this file in a call of its own.")
                text = _whole(call, file)
        except (OSError, Failure) as error:
            parts.append(f"{path}: Error - {error_text(call, error)}".replace("\n", " "))
        else:
            parts.append(f"{path}:\n{shown(text, text.content)}\n")
            notes += _encoding_notes(path, text)
            size, has_succeeded = size + file.status.st_size, True
    if not has_succeeded:
        return Reply(_SEPARATOR.join(parts), is_error=True)
    return text_reply(_SEPARATOR.join(parts), notes + _boundary_notes(parts))


def _whole(call: Call, file: File) -> Text:
    check_size(call, file.status.st_size, "Read a part of it with head or tail.")
    return call.services.decoder.decode(file.whole(call.settings.max_file_size))


def _head(call: Call, file: File, count: int) -> Text:
    """Keeps CRs, unlike the engine's slices."""
    has_bom = _has_bom(file)
    pieces, size, encoding = list[str](), 0, UTF8
    for block in LineReader(file, call.services.decoder, call.job).blocks():
        wanted = min(count, block.next_line) - block.first_line + 1
        data = b"\n".join(block.data.split(b"\n", wanted)[:wanted])
        size += len(data)
        check_size(call, size, _FEWER_LINES)
        pieces.append(data.decode(block.encoding, "replace"))
        encoding = block.encoding if encoding == UTF8 else encoding
        if block.next_line > count:
            return Text("".join(pieces), encoding, has_bom)
    return Text("".join(pieces).removesuffix("\n"), encoding, has_bom)


def _tail(call: Call, file: File, count: int) -> Text:
    has_bom, limit = _has_bom(file), call.settings.max_file_size
    reader = LineReader(file, call.services.decoder, call.job)
    if count < BLOCK_SIZE and (block := reader.tail(count, BLOCK_SIZE)):
        return Text("\n".join(block.lines), block.encoding)
    first = max(reader.count() - count + 1, 1)
    taken = take_lines(reader.blocks(first), first, None, budget=limit)
    if taken.more:
        raise too_large(call, _FEWER_LINES)
    return Text("\n".join(taken.lines), taken.encoding, has_bom and first == 1)


def _has_bom(file: File) -> bool:
    return file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8


def _encoding_notes(path: str, text: Text) -> list[str]:
    """A Unicode encoding is certain, but a legacy one is a guess."""
    if text.encoding == UTF8 or is_wide(text.encoding):
        return []
    return [f"{path} is not UTF-8, and was read as {text.encoding}. --legacy-encoding can name another."]


def _boundary_notes(parts: Sequence[str]) -> list[str]:
    """Say where each entry starts, if splitting at the separator wouldn't show it."""
    if not any(_SEPARATOR in part for part in parts):
        return []
    starts, line = [], 1
    for part in parts:
        starts.append(str(line))
        line += (part + _SEPARATOR).count("\n")
    return [
        f"A file holds a line of ---, like the separator. The entries start at lines {', '.join(starts)}."
    ]


READ_FILE = adapter(
    "read_file", "Read File (Deprecated)", "An older name for read_text_file.", ReadArguments, read_text_file
)
READ_TEXT_FILE = adapter(
    "read_text_file",
    "Read Text File",
    "Read a text file: all of it, or with head or tail some lines of a file of any size.",
    ReadArguments,
    read_text_file,
)
READ_MULTIPLE_FILES = adapter(
    "read_multiple_files",
    "Read Multiple Files",
    "Read several text files in one call. Each comes under its path; one that fails doesn't stop the rest.",
    ReadManyArguments,
    read_multiple_files,
)
