import hashlib
from functools import partial

from filesystem_mcp.documents.files import as_document
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE
from filesystem_mcp.documents.images import image_format
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import File
from filesystem_mcp.tools.kit.batches import attempt, batch_data
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import file_link, file_uri, mime_type, text_mime_type
from filesystem_mcp.tools.kit.reply import Data, Reply, media_block
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.native.read_excerpts import Excerpt, Excerpter, ReadArguments

_SNIFF_SIZE = 4096
_MAX_MEDIA_IN_REPLY = 10
_MIN_ROOM = 300
_AUDIO_TYPES = {f"audio/{kind}" for kind in ("mpeg", "wav", "flac", "aac", "ogg", "mp4")}


def run(call: Call, arguments: ReadArguments) -> Reply:
    paths = arguments.all_paths
    if len(paths) == 1:
        outcome = attempt(call, paths[0], partial(_read, call, arguments, paths[0], call.max_output))
        if isinstance(outcome, Failure):
            return Reply(str(outcome), batch_data(paths, [outcome]), is_error=True)
        return Reply(outcome.text, batch_data(paths, [outcome.value]), outcome.blocks)

    texts, blocks, values = list[str](), list[Data](), list[Data | Failure]()
    reserved = min(sum(len(path) + 3 for path in paths) + 200, call.max_output // 4)
    room, media = call.max_output - reserved, 0
    for path in paths:
        room -= len(path) + 6
        if values and (room < _MIN_ROOM or media == _MAX_MEDIA_IN_REPLY or call.job.expired):
            texts.append("// " + arguments.rest_note(call.tool, len(values), reserved))
            break
        outcome = attempt(call, path, partial(_read, call, arguments, path, room))
        if isinstance(outcome, Failure):
            text = f"// Error: {outcome.code}: {outcome.message} {outcome.suggestion or ''}".rstrip()
            values.append(outcome)
        else:
            text = outcome.text
            values.append(outcome.value)
            blocks += outcome.blocks
            media += len(outcome.blocks) - 1
        texts.append(f"// {path}\n{text}")
        room -= len(text)
    values += [Failure(Code.TOO_LARGE, "It didn't fit in this reply.")] * (len(paths) - len(values))
    data = batch_data(paths, values)
    return Reply("\n\n".join(texts), data, blocks, is_error=not data["summary"]["succeeded"])


def _read(call: Call, arguments: ReadArguments, path: str, room: int) -> Excerpt:
    location = call.resolve(path)
    with call.trail.open(location) as file:
        file_hash = _hash(call, file) if arguments.include_hash else None
        room -= 160 * arguments.include_hash
        excerpt, mime, kind = _content(call, arguments, location, file, room)
    if file_hash:
        content_hash = file_hash if excerpt.blocks else hashlib.sha256(excerpt.body.encode()).hexdigest()
        excerpt.value |= {"contentHash": content_hash, "fileHash": file_hash}
        excerpt.notes += [f"// sha256: {content_hash}", f"// fileHash: {file_hash}"]
    excerpt.value |= {"mimeType": mime, "kind": kind, "resourceUri": file_uri(location)}
    excerpt.blocks.append(file_link(location, mime, file.status.st_size))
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
        file.seek(0)
        if image_format(file.read(_SNIFF_SIZE)):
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


def _hash(call: Call, file: File) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(1 << 20):
        call.job.check()
        digest.update(chunk)
    return digest.hexdigest()


TOOL = Tool(
    "read",
    "Read",
    "Read text, PDF, Word, Excel, PowerPoint, images or audio: whole, or by head, tail or "
    "startLine and endLine. For a big source file, get its outline, then a symbol.",
    ReadArguments,
    run,
)
