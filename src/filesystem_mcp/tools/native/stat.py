import stat
from functools import partial

from filesystem_mcp.documents.files import as_document
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE, document_format
from filesystem_mcp.documents.images import image_format
from filesystem_mcp.errors import Code, Failure, explain
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.trail import kind_of
from filesystem_mcp.tools.kit.batches import OneOrMorePaths, attempt, batch_data
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import created_at, mime_type
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import compact, timestamp


def run(call: Call, arguments: OneOrMorePaths) -> Reply:
    paths, outcomes = arguments.all_paths, list[Data | Failure]()
    room = call.max_output * 3 // 4  # the rest is for the summary and for saying how to go on
    for path in paths:
        outcome = attempt(call, path, partial(_describe, call, path))
        if len(paths) > 1:
            room -= (
                len(compact(outcome.as_data() if isinstance(outcome, Failure) else outcome)) + len(path) + 25
            )
        if outcomes and (room < 0 or call.job.expired):
            break
        outcomes.append(outcome)
    kinds = [outcome["type"] for outcome in outcomes if not isinstance(outcome, Failure)]
    data = batch_data(paths[: len(outcomes)], outcomes)
    data |= {"fileCount": kinds.count("file"), "dirCount": kinds.count("directory")}
    if len(outcomes) < len(paths):
        data["hint"] = arguments.rest_note(call.tool, len(outcomes), call.max_output // 8)
    return Reply.as_json(data, is_error=not kinds)


def _describe(call: Call, path: str) -> Data:
    location = call.resolve(path, follow=False)
    status = call.trail.stat(location)
    kind = kind_of(status)
    facts: Data = {
        "name": escape(location.name),
        "path": escape(location.path),
        "type": kind,
        "size": status.st_size,
        "created": timestamp(created_at(status)),
        "modified": timestamp(status.st_mtime),
        "accessed": timestamp(status.st_atime),
        "permissions": stat.filemode(status.st_mode)[1:],
        "isHidden": location.name.startswith("."),
    }
    if kind == "symlink":
        _check_target(call, path)
        facts["symlinkTarget"] = escape(call.trail.read_link(location))
    elif kind == "file":
        facts["tokenEstimate"] = -(-status.st_size // 4)
        if mime := mime_type(location.name):
            facts["mimeType"] = mime
            if document_format(location.name) or mime.startswith("image/"):
                facts |= _contents(call, location)
    return facts


def _check_target(call: Call, path: str) -> None:
    """A link's text would give away the name of what it points to."""
    try:
        call.resolve(path)
    except Failure as failure:
        if failure.code is Code.ACCESS_DENIED:
            raise


def _contents(call: Call, location: Location) -> Data:
    documents = call.services.documents
    try:
        with call.trail.open(location) as file:
            if document := as_document(documents, location.name, file, call.job):
                return document.facts
            file.seek(0)
            if not image_format(file.read(4096)):
                return {}
            width, height = documents.image_size(file.whole(MAX_DOCUMENT_SIZE), call.job)
    except (OSError, Failure) as error:
        return {"note": explain(error).message}
    return {"width": width, "height": height}


TOOL = Tool(
    "stat",
    "Stat",
    "Get type, size, times and permissions; for documents and images also pages, sheets or dimensions.",
    OneOrMorePaths,
    run,
)
