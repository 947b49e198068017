import os
from contextlib import contextmanager

from tests.support.client import PATIENCE, Result

NOBODY = 65534


def edits(*pairs):
    return [{"oldText": old, "newText": new} for old, new in zip(pairs[::2], pairs[1::2], strict=True)]


def moves(*pairs):
    return [{"source": old, "destination": new} for old, new in zip(pairs[::2], pairs[1::2], strict=True)]


def entry(path, content, **options):
    return {"path": path, "content": content, **options}


def result_of(future):
    return Result(future.result(PATIENCE))


def steps_of(server):
    """Return the OS calls that a server, which has exited, made."""
    return server.log.rpartition("steps:")[2].split()


def leftovers(folder):
    return [os.path.join(parent, name) for parent, _, files in os.walk(folder) for name in files]


@contextmanager
def paused(server, resume, tool, /, **arguments):
    """Begin a call on a server that has orders to pause, and let it go on after the block."""
    future = server.begin_call(tool, **arguments)
    try:
        assert server.notifications.get(timeout=PATIENCE)["method"] == "paused"
        yield future
    finally:
        resume.touch()
