"""Short forms of the calls that these tests make again and again."""

import os
import sys

import pytest

DENIED = "ACCESS_DENIED"
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def read(server, path):
    return "\n".join(server.ok("read", path=path).lines)


def writing(path, content="new"):
    return {"files": [{"path": path, "content": content, "overwrite": True}]}


def editing(path, old, new):
    return {"path": path, "edits": [{"oldText": old, "newText": new}]}


def moving(source, destination, **options):
    return {"moves": [{"source": source, "destination": destination}], **options}


def deleting(path):
    return {"paths": [path], "recursive": True, "confirm": True}


def found(server, **arguments):
    """Every file that `find_files` shows, as printed."""
    pages = server.pages("find_files", pattern="*", includeHidden=True, includeIgnored=True, **arguments)
    return [line for page in pages if page.data["results"] for line in page.lines]


def every_read(path, harmless):
    """Each way to learn what the file at `path` holds."""
    return [
        ("read", {"path": path}),
        ("read", {"path": path, "tail": 1}),
        ("stat", {"path": path}),
        ("search_text", {"path": path, "searchPattern": "e"}),
        ("diff", {"a": harmless, "b": path}),
        ("query", {"path": path}),
        ("move", moving(path, f"{harmless}.copy", copy=True)),
        ("edit", editing(path, "e", "x") | {"dryRun": True}),
    ]


def every_write(path, harmless):
    """Each way to change what the file at `path` holds."""
    return [
        ("create", writing(path)),
        ("create", {"files": [{"path": path, "content": "x", "append": True}]}),
        ("edit", editing(path, "secret", "x")),
        ("patch", {"path": path, "diff": "@@ -1 +1 @@\n-secret\n+x\n"}),
        ("replace_text", {"path": path, "searchPattern": "secret", "replacement": "x"}),
    ] + [("move", moving(harmless, path, overwrite=True, copy=copy)) for copy in (False, True)]


def every_removal(path, harmless):
    return [("delete", deleting(path)), ("move", moving(path, f"{harmless}.moved"))]


def assert_all_denied(server, calls):
    for tool, arguments in calls:
        assert "secret\n" not in server.fails(DENIED, tool, **arguments).text


def link_folder(target, link):
    """On Windows a junction, which anybody may make."""
    if sys.platform == "win32":
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        os.symlink(target, link)
