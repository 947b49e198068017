"""Running the server on its transport until it is told to stop."""

from __future__ import annotations

import asyncio
import gc
import sys
from contextlib import closing, suppress

from filesystem_mcp.allocator import reuse_large_buffers
from filesystem_mcp.server.startup import lean_imports
from filesystem_mcp.tools.kit.services import Services

_MAX_OPEN_FILES = 10_240
_SWITCH_SECONDS = 0.0005


def run(services: Services) -> int:
    """Return the exit status."""
    with lean_imports():
        from filesystem_mcp.server.app import App
    if services.settings.port:
        from filesystem_mcp.server.http.serving import serve
    else:
        from filesystem_mcp.server.stdio import serve

    _allow_more_open_files()
    reuse_large_buffers()
    # At the default of 5 ms, each hop of a small call would wait that long behind a busy one.
    sys.setswitchinterval(_SWITCH_SECONDS)
    app = App(services)
    with services, asyncio.Runner(loop_factory=_new_loop) as runner, closing(app):
        gc.freeze()  # what was imported stays, so the collector needn't look at it again
        gc.enable()
        return runner.run(serve(app))


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def _allow_more_open_files() -> None:
    """A desktop client on macOS starts the server with 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MAX_OPEN_FILES)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
