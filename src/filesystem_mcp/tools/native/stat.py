import stat
from functools import partial

from filesystem_mcp.documents.files import as_document, is_image
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE
from filesystem_mcp.errors import Failure, explain
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.sandbox.trail import kind_of
from filesystem_mcp.tools.kit.batches import OneOrMorePaths, attempt, batch_data
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import created_at, mime_type
from filesystem_mcp.tools.kit.reply import Data, Reply
from filesystem_mcp.tools.kit.tool import Tool
from filesystem_mcp.tools.kit.wording import compact, timestamp

_SUMMARY_SIZE = 220


def run(call: Call, arguments: OneOrMorePaths) -> Reply:
    paths, outcomes = arguments.all_paths, list[Data | Failure]()
    reserved = min(len(compact(paths)), call.max_output // 4)
    room = call.max_output - reserved - _SUMMARY_SIZE
    for path in paths:
        if outcomes and call.job.expired:
            break
        outcome = attempt(call, path, partial(_describe, call, path))
        if len(paths) > 1:
            room -= len(compact(batch_data([path], [outcome])["results"]))
        if outcomes and room < 0:
            break
        outcomes.append(outcome)
    done = len(outcomes)
    kinds = [outcome["type"] for outcome in outcomes if not isinstance(outcome, Failure)]
    data = batch_data(paths[:done], outcomes)
    folders = kinds.count("directory")
    data |= {"fileCount": len(kinds) - folders, "dirCount": folders}
    if done < len(paths):
        data["hint"] = arguments.rest_note(done)
        if len(compact(paths[done:])) <= reserved:
            data["continuation"] = {"tool": call.tool, "args": arguments.without_first(done)}
    return Reply.as_json(data, is_error=done == len(paths) and not kinds)


def _describe(call: Call, path: str) -> Data:
    location = call.resolve(path, follow=False)
    status = call.trail.stat(location)
    kind = kind_of(status)
    facts: Data = {
        "name": escape(location.name),
        "path": escape(location.path),
        "type": kind,
        "size": status.st_size,
        "created": timestamp(call.trail.birth_time(location) or created_at(status)),
        "modified": timestamp(status.st_mtime),
        "accessed": timestamp(status.st_atime),
        "permissions": stat.filemode(status.st_mode)[1:],
        "isHidden": location.name.startswith("."),
    }
    if kind == "symlink":
        call.check_link_target(location)
        facts["symlinkTarget"] = escape(call.trail.read_link(location))
    elif kind == "file":
        facts["tokenEstimate"] = -(-status.st_size // 4)
        if mime := mime_type(location.name):
            facts["mimeType"] = mime
        facts |= _contents(call, location)
    return facts


def _contents(call: Call, location: Location) -> Data:
    documents = call.services.documents
    try:
        with call.trail.open(location) as file:
            if document := as_document(documents, location.name, file, call.job):
                return document.facts
            if not is_image(file):
                return {}
            return documents.image_facts(file.whole(MAX_DOCUMENT_SIZE), call.job)
    except (OSError, Failure) as error:
        return {"note": explain(error).message}


TOOL = Tool(
    "stat",
    "Stat",
    "Get type, size, times and permissions; for documents and photos also pages, sheets, "
    "dimensions or when taken.",
    OneOrMorePaths,
    run,
)
