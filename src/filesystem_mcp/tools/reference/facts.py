"""Facts about one entry, and the allowed folders."""

from __future__ import annotations

import stat
import time

from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.files import created_at
from filesystem_mcp.tools.kit.reply import Reply
from filesystem_mcp.tools.reference.adapter import OnePath, adapter, locate, text_reply
from filesystem_mcp.tools.reference.failures import operation


def get_file_info(call: Call, arguments: OnePath) -> Reply:
    location = locate(call, arguments.path)
    with operation("stat", location):
        status, born = call.trail.stat(location), call.trail.birth_time(location)
    facts = {
        "size": status.st_size,
        "created": _date(created_at(status) if born is None else born),
        "modified": _date(status.st_mtime),
        "accessed": _date(status.st_atime),
        "isDirectory": str(stat.S_ISDIR(status.st_mode)).lower(),
        "isFile": str(stat.S_ISREG(status.st_mode)).lower(),
        "permissions": f"{status.st_mode & 0o777:03o}",
    }
    return text_reply("\n".join(f"{name}: {value}" for name, value in facts.items()))


def list_allowed_directories(call: Call, _: Arguments) -> Reply:
    places = [place for root in call.sandbox.roots for place in (*root.aliases, root.location)]
    return text_reply("Allowed directories:\n" + "\n".join(escape(place.path) for place in places))


def _date(seconds: float) -> str:
    """Return the local time as JavaScript prints a `Date`, which is exact to the millisecond."""
    try:
        moment = time.localtime(round(seconds, 3))
    except (OSError, OverflowError):  # Windows has no local time before 1970
        return "Invalid Date"
    zone = "Coordinated Universal Time" if moment.tm_zone == "UTC" else moment.tm_zone
    return f"{time.strftime('%a %b %d %Y %H:%M:%S GMT%z', moment)} ({zone})"


GET_FILE_INFO = adapter(
    "get_file_info",
    "Get File Info",
    "Get the size, times, kind and permissions of a file or folder. Links are followed.",
    OnePath,
    get_file_info,
)
LIST_ALLOWED_DIRECTORIES = adapter(
    "list_allowed_directories",
    "List Allowed Directories",
    "List the folders that the other tools can reach. A relative path starts from the first.",
    Arguments,
    list_allowed_directories,
)
