import heapq
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

from pydantic import Field

from filesystem_mcp.documents.files import as_document
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.trail import kind_of
from filesystem_mcp.search.walk import Position, Walker
from filesystem_mcp.text.decoding import UTF8, Text
from filesystem_mcp.text.diffing import Diff, diff_texts
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.paging import Cursor, Pager
from filesystem_mcp.tools.kit.reply import Reply, present
from filesystem_mcp.tools.kit.scope import Visibility
from filesystem_mcp.tools.kit.texts import with_headers
from filesystem_mcp.tools.kit.tool import Tool

_CHUNK_SIZE = 1 << 20
_NO_LINES = Diff("", 0, 0)
_Section = tuple[Position, str, Diff]


class DiffArguments(Visibility):
    a: str
    b: str
    context: Annotated[int, Field(ge=0, le=50)] = 3
    cursor: str | None = None

    def paths_used(self) -> Sequence[str | None]:
        return self.a, self.b


def run(call: Call, arguments: DiffArguments) -> Reply:
    [a], [b] = call.starts(arguments.a), call.starts(arguments.b)
    pager, walker = Pager(call, arguments), arguments.walker(call)
    folders = [kind_of(call.trail.stat(side)) == "directory" for side in (a, b)]
    if all(folders):
        sections = _folder_sections(call, walker, a, b, pager.cursor.position, arguments.context)
    elif any(folders):
        raise Failure(
            Code.NOT_FILE, "One of these is a folder and the other isn't.", "Name two files or two folders."
        )
    else:
        sections = iter([(Position(), *_compare(call, a, b, arguments.context))])

    pieces, added, removed = list[str](), 0, 0
    room, skip = (
        max(call.max_output - len(pager.next_call(pager.cursor)[1]) - 900, call.max_output // 4),
        pager.cursor.offset,
    )
    cursor = None
    for position, text, diff in sections:
        if call.job.expired and position.order > pager.cursor.position.order:
            cursor = Cursor(position)
            break
        start = skip if position == pager.cursor.position else 0
        if not start:
            added, removed = added + diff.added, removed + diff.removed
        if len(text) - start > room:
            end = text.rfind("\n", start, start + room) + 1 or start + max(room, 1)
            pieces.append(text[start:end])
            cursor = Cursor(position, end)
            break
        pieces.append(text[start:])
        room -= len(text) - start

    body, notes, token = "".join(pieces), walker.skipped.notes(), None
    if cursor:
        token, next_call = pager.next_call(cursor)
        notes.append(f"// truncated: There is more. Next: {next_call}")
    elif not body:
        body = "No differences."
    text = "\n".join([body.removesuffix("\n"), *notes]) if notes else body
    paths = {"a": escape(a.path), "b": escape(b.path)}
    return Reply(text, present(**paths, linesAdded=added, linesRemoved=removed, nextCursor=token))


def _folder_sections(
    call: Call, walker: Walker, a: Location, b: Location, resume: Position, context: int
) -> Iterator[_Section]:
    def files(side: Location) -> Iterator[tuple[str, Location]]:
        return ((run.prefix + name, side) for run in walker.runs([side], resume) for name in run.files)

    for path, group in groupby(heapq.merge(files(a), files(b)), key=lambda item: item[0]):
        call.job.advance()
        position = Position(0, tuple(path.split("/")))
        places = [side.join(*position.names) for _, side in group]
        if len(places) == 1:
            side = "a" if places[0] == a.join(*position.names) else "b"
            yield position, f"Only in {side}: {call.show(places[0])}\n", _NO_LINES
            continue
        old, new = a.join(*position.names), b.join(*position.names)
        try:
            yield (
                position,
                *(("", _NO_LINES) if _same_bytes(call, old, new) else _compare(call, old, new, context)),
            )
        except OSError as error:
            yield position, f"Can't compare {call.show(old)}: {explain(error).message}\n", _NO_LINES
        except Failure as failure:
            yield (
                position,
                f"Files {call.show(old)} and {call.show(new)} differ. {failure.message}\n",
                _NO_LINES,
            )


def _same_bytes(call: Call, a: Location, b: Location) -> bool:
    with call.trail.open(a) as old, call.trail.open(b) as new:
        size = old.status.st_size
        if size != new.status.st_size:
            return False
        for done in range(0, size, _CHUNK_SIZE):
            call.job.check()
            if old.read(min(size - done, _CHUNK_SIZE)) != new.read(min(size - done, _CHUNK_SIZE)):
                return False
    return True


def _compare(call: Call, a: Location, b: Location, context: int) -> tuple[str, Diff]:
    old, new = _load(call, a), _load(call, b)
    diff = diff_texts(old.content, new.content, context, call.job)
    text = with_headers(call.show(a), call.show(b), diff)
    if old.encoding != UTF8 or (old.encoding, old.has_bom) != (new.encoding, new.has_bom):
        a_is, b_is = (side.encoding + " with a BOM" * side.has_bom for side in (old, new))
        text += f"// encoding: {a_is} in a, {b_is} in b\n"
    return text, diff


def _load(call: Call, location: Location) -> Text:
    with call.about(call.show(location)), call.trail.open(location) as file:
        if document := as_document(call.services.documents, location.name, file, call.job):
            return Text(document.text)
        return call.services.decoder.decode(file.whole(call.settings.max_file_size))


TOOL = Tool("diff", "Diff", "Compare two files or two folders, as a unified diff.", DiffArguments, run)
