import hashlib
import sys
from functools import partial

from filesystem_mcp.documents.files import as_document, is_image
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import File
from filesystem_mcp.text.lines import BLOCK_SIZE
from filesystem_mcp.tools.kit.batches import attempt, batch_data
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import file_link, mime_type, text_mime_type
from filesystem_mcp.tools.kit.reply import Data, Reply, media_block, present
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import call_text, clipped, counted
from filesystem_mcp.tools.native.read_arguments import ReadArguments
from filesystem_mcp.tools.native.read_excerpts import Excerpt, Excerpter

_MAX_MEDIA_IN_REPLY = 10
_MIN_ROOM = 400
_HASHES_SIZE = 154
_AUDIO_TYPES = {f"audio/{kind}" for kind in ("mpeg", "wav", "flac", "aac", "ogg", "mp4")}


def run(call: Call, arguments: ReadArguments) -> Reply:
    paths = arguments.all_paths
    if len(paths) > 1:
        return _batch(call, arguments)
    outcome = attempt(call, paths[0], partial(_read, call, arguments, paths[0], call.max_output))
    if isinstance(outcome, Failure):
        return Reply(clipped(str(outcome), call.max_output), batch_data(paths, [outcome]), is_error=True)
    return Reply(outcome.text, batch_data(paths, [outcome.value]), outcome.blocks)


def _batch(call: Call, arguments: ReadArguments) -> Reply:
    paths = arguments.all_paths
    texts, blocks, values = list[str](), list[Data](), list[Data | Failure]()
    reserved = min(len(_rest_note(arguments, 1, sys.maxsize)), max(call.max_output // 4, 100))
    room, media = call.max_output - reserved, 0
    for path in paths:
        heading = f"// {path}\n"
        room -= len(heading) + 2
        if values and (room < _MIN_ROOM or media == _MAX_MEDIA_IN_REPLY or call.job.expired):
            break
        outcome = attempt(call, path, partial(_read, call, arguments, path, room))
        if isinstance(outcome, Failure):
            reason = f"// Error: {outcome.code}: {outcome.message} {outcome.suggestion or ''}"
            text = reason.rstrip() if values else clipped(reason.rstrip(), room)
        else:
            text = outcome.text
        if values and len(text) > room:
            break
        if isinstance(outcome, Excerpt):
            blocks += outcome.blocks
            media += len(outcome.blocks) - 1
        values.append(outcome if isinstance(outcome, Failure) else outcome.value)
        texts.append(heading + text)
        room -= len(text)
    if rest := len(paths) - len(values):
        texts.append(_rest_note(arguments, len(values), reserved))
        values += [Failure(Code.TOO_LARGE, "It didn't fit in this reply.")] * rest
    data = batch_data(paths, values)
    return Reply("\n\n".join(texts), data, blocks, is_error=not (rest or data["summary"]["succeeded"]))


def _rest_note(arguments: ReadArguments, done: int, room: int) -> str:
    note = f"// not read yet: {counted(len(arguments.all_paths) - done, 'path')}."
    spelt_out = f"{note} Next: {call_text('read', arguments.without_first(done))}"
    return spelt_out if len(spelt_out) <= room else f"{note} {arguments.rest_note(done)}"


def _read(call: Call, arguments: ReadArguments, path: str, room: int) -> Excerpt:
    location = call.resolve(path)
    with call.trail.open(location) as file:
        room -= _HASHES_SIZE * arguments.include_hash
        excerpt, mime, kind = _content(call, arguments, location, file, room)
        if arguments.include_hash:
            _add_hashes(call, excerpt, file)
    link = file_link(location, mime, file.status.st_size)
    excerpt.value |= {"mimeType": mime, "kind": kind, "resourceUri": link["uri"]}
    excerpt.blocks.append(link)
    return excerpt


def _content(
    call: Call, arguments: ReadArguments, location: Location, file: File, room: int
) -> tuple[Excerpt, str, str]:
    """Return the excerpt, its file's media type and its kind."""
    name, excerpter = location.name, Excerpter(call, arguments, location, room)
    named = mime_type(name) or ""
    if document := as_document(call.services.documents, name, file, call.job):
        return excerpter.of_document(document), named, "pdf" if named.endswith("/pdf") else "document"
    if arguments.is_whole and not arguments.encoding:
        if is_image(file):
            return _image(call, location, file)
        if named in _AUDIO_TYPES:
            block = media_block(file.whole(call.settings.max_file_size), named)
            return Excerpt("", [f"// audio: {call.show(location)} ({named})"], blocks=[block]), named, "audio"
    return excerpter.of_text(file), text_mime_type(name), "text"


def _image(call: Call, location: Location, file: File) -> tuple[Excerpt, str, str]:
    image = call.services.documents.image(file.whole(MAX_DOCUMENT_SIZE), call.job)
    note = f"// image: {call.show(location)}, {image.original_width}x{image.original_height}"
    if image.width != image.original_width:
        note += f", scaled to {image.width}x{image.height}"
    size = {"width": image.original_width, "height": image.original_height}
    return Excerpt("", [note], size, [media_block(image.data, image.mime_type)]), image.mime_type, "image"


def _add_hashes(call: Call, excerpt: Excerpt, file: File) -> None:
    file_hash = _hash(call, file)
    content_hash = file_hash if excerpt.blocks else hashlib.sha256(excerpt.body.encode()).hexdigest()
    excerpt.value |= present(contentHash=content_hash, fileHash=file_hash)
    excerpt.notes += [
        f"// sha256: {content_hash}",
        f"// fileHash: {file_hash}" if file_hash else "// no fileHash: hashing takes longer than --timeout",
    ]


def _hash(call: Call, file: File) -> str | None:
    """A file that can be loaded whole, and so edited, is hashed however late it is."""
    digest = hashlib.sha256()
    file.seek(0)
    while chunk := file.read(BLOCK_SIZE):
        call.job.advance()
        if call.job.expired and file.tell() > MAX_DOCUMENT_SIZE:
            return None
        digest.update(chunk)
    return digest.hexdigest()


TOOL = Tool(
    "read",
    "Read",
    "Read text, PDF, Word, Excel, PowerPoint, images or audio: whole, or by head, tail or "
    "startLine and endLine, at any size. For a big source file, get its outline, then a symbol. "
    "A cut reply ends with the call that goes on.",
    ReadArguments,
    run,
)
