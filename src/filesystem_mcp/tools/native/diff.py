import heapq
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Annotated, NamedTuple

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
from filesystem_mcp.tools.kit.wording import clipped

_CHUNK_SIZE = 1 << 20
_NO_LINES = Diff("", 0, 0)
_NOT_COMPARED = Diff("", 0, 0)
"""Marks the place at which time ran out."""
_FOOTER = "// truncated: {} Next: {}"
_MID_LINE = "The line goes on."


class _Section(NamedTuple):
    """What there is to say about one path, from a cursor on."""

    at: Cursor
    text: str
    diff: Diff = _NO_LINES

    def after(self, length: int) -> "_Section":
        return _Section(self.at._replace(offset=self.at.offset + length), self.text[length:], self.diff)


class DiffArguments(Visibility):
    a: str
    b: str
    context: Annotated[int, Field(ge=0, le=50, description="Lines, default 3")] = 3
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
        sections = iter([_Section(Cursor(), *_compare_named(call, a, b, arguments.context))])

    taken = _gather(call, sections, pager.cursor)
    notes = [clipped("\n".join(notes), call.max_output // 4)] if (notes := walker.skipped.notes()) else []
    page, token, footer = _fit(pager, taken, call.max_output - sum(len(note) + 1 for note in notes))
    body = "".join(section.text for section in page) or "No differences." * (pager.is_first and not token)
    if notes := notes + footer:
        body = "\n".join([body.removesuffix("\n"), *notes] if body else notes)
    diffs = [section.diff for section in page if not section.at.offset]
    data = present(
        a=escape(a.path),
        b=escape(b.path),
        linesAdded=sum(diff.added for diff in diffs),
        linesRemoved=sum(diff.removed for diff in diffs),
        nextCursor=token,
    )
    return Reply(body or "No more differences.", data)


def _gather(call: Call, sections: Iterator[_Section], resume: Cursor) -> list[_Section]:
    """Return the sections that have something to say, up to the first that overflows a reply."""
    taken: list[_Section] = []
    length = 0
    for section in sections:
        if section.at.position == resume.position:
            section = section.after(resume.offset)
        if section.text or section.diff is _NOT_COMPARED:
            taken.append(section)
        length += len(section.text)
        if length > call.max_output or section.diff is _NOT_COMPARED:
            break
    return taken


def _fit(pager: Pager, sections: list[_Section], room: int) -> tuple[list[_Section], str | None, list[str]]:
    """Return what fits in `room` beside its footer, and the cursor and footer if that isn't everything."""
    before = sum(len(section.text) for section in sections)
    if before <= room and not (sections and sections[-1].diff is _NOT_COMPARED):
        return sections, None, []
    while True:
        last = sections.pop()
        before -= len(last.text)
        longest = pager.next_call(last.after(len(last.text)).at)[1]
        space = room - before - len(_FOOTER.format(_MID_LINE, longest)) - 1
        end = last.text.rfind("\n", 0, max(space, 0)) + 1
        if space > 0 or not sections:
            break
    if not (end or sections) and last.text:
        end = max(space, 1)  # one line is longer than a reply
    token, next_call = pager.next_call(last.after(end).at)
    shown = last.text[:end]
    hint = _MID_LINE if shown and not shown.endswith("\n") else "There is more."
    return sections + [last._replace(text=shown)] * bool(end), token, [_FOOTER.format(hint, next_call)]


def _folder_sections(
    call: Call, walker: Walker, a: Location, b: Location, resume: Position, context: int
) -> Iterator[_Section]:
    def entries(side: Location) -> Iterator[tuple[str, Location]]:
        for run in walker.runs([side], resume):
            if run.prefix and not run.files:  # the walk has just entered this folder
                yield run.prefix, side
            yield from ((run.prefix + name, side) for name in run.files)

    has_begun = False
    for path, group in groupby(heapq.merge(entries(a), entries(b)), key=lambda item: item[0]):
        call.job.advance()
        *names, name = path.removesuffix("/").split("/")
        slash = "/" * path.endswith("/")
        at = Cursor(Position(0, (*names, name + slash)))
        if has_begun and call.job.expired:
            yield _Section(at, "", _NOT_COMPARED)
            return
        has_begun = True
        sides = [side for _, side in group]
        if len(sides) == 1:
            shown = call.show(sides[0].join(*names, name))
            yield _Section(at, f"Only in {'a' if sides[0] == a else 'b'}: {shown}{slash}\n")
        elif not slash:
            yield _Section(
                at, *_compare_in_folders(call, a.join(*names, name), b.join(*names, name), context)
            )


def _compare_named(call: Call, a: Location, b: Location, context: int) -> tuple[str, Diff]:
    """Files that have no lines to compare, such as photos, can still be told from their copies."""
    try:
        return _compare(call, a, b, context)
    except Failure as failure:
        if failure.code in (Code.INVALID_INPUT, Code.TOO_LARGE):
            with suppress(OSError, Failure):
                verdict = "are identical" if _same_bytes(call, a, b) else "differ"
                failure.suggestion = f"Byte for byte, the two files {verdict}."
        raise


def _compare_in_folders(call: Call, old: Location, new: Location, context: int) -> tuple[str, Diff]:
    try:
        return ("", _NO_LINES) if _same_bytes(call, old, new) else _compare(call, old, new, context)
    except OSError as error:
        return f"Can't compare {call.show(old)}: {explain(error).message}\n", _NO_LINES
    except Failure as failure:
        return f"Files {call.show(old)} and {call.show(new)} differ. {failure.message}\n", _NO_LINES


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


TOOL = Tool(
    "diff",
    "Diff",
    "Compare two files or two folders, as a unified diff from a to b. Documents compare by their text. "
    "Equal files give only the headers.",
    DiffArguments,
    run,
)
