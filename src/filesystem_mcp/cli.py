"""The `filesystem-mcp` command. Heavy imports wait until they are needed, so that `--help` is instant."""

from __future__ import annotations

import gc
import json
import logging
import os
import sys
from typing import TYPE_CHECKING, Any

from filesystem_mcp.errors import StartupError
from filesystem_mcp.settings.options import DECLARED, LOG_LEVELS
from filesystem_mcp.settings.parsing import Invocation, parse

if TYPE_CHECKING:
    from filesystem_mcp.tools.kit.services import Services

log = logging.getLogger("filesystem_mcp")


def main() -> int:
    gc.disable()  # until the imports are done, which it would slow by a fifth
    try:
        return _run(parse(sys.argv[1:], os.environ))
    except StartupError as error:
        print("filesystem-mcp:", " ".join(str(error).splitlines()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 0


def _run(invocation: Invocation) -> int:
    settings = invocation.settings
    level = LOG_LEVELS[settings.log_level]
    logging.basicConfig(
        level=max(level, logging.WARNING), format="filesystem-mcp: %(levelname)s: %(message)s"
    )
    log.setLevel(level)
    for warning in invocation.warnings:
        log.warning("%s", warning)

    from filesystem_mcp.tools.kit.services import Services

    services = Services(settings)
    if invocation.setup:
        from filesystem_mcp.clients.setup import set_up

        print(set_up(invocation.setup, invocation.server_arguments, write=invocation.write).rstrip("\n"))
        return 0
    if invocation.print_config:
        print(json.dumps(_configuration(services), indent=2))
        return 0

    from filesystem_mcp.server.running import run

    return run(services)


def _configuration(services: Services) -> dict[str, Any]:
    from filesystem_mcp.tools.catalog import tools_for

    settings = services.settings
    host = f"[{settings.http_host}]" if ":" in settings.http_host else settings.http_host
    values = {declared: getattr(settings, declared.name) for declared in DECLARED}
    return {
        "transport": f"http://{host}:{settings.port}" if settings.port else "stdio",
        "readOnly": settings.read_only,
        "allowedRoots": [root.location.path for root in services.access.sandbox.roots],
        "tools": list(tools_for(settings)),
        "apiKey": "***" if settings.api_key else None,
        "limits": {
            "maxFileSizeBytes": settings.max_file_size,
            "maxOutputChars": settings.max_output,
            "timeoutSeconds": settings.timeout,
            "historySizeBytes": settings.history_size,
        },
        "settings": {
            declared.variable: "***" if value and declared.option.value == "KEY" else value
            for declared, value in values.items()
        },
    }
