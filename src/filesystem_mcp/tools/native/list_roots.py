from collections.abc import Sequence

from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call
from filesystem_mcp.tools.kit.reply import Reply, present
from filesystem_mcp.tools.kit.tool import Tool


class NoArguments(Arguments):
    def paths_used(self) -> Sequence[str | None]:
        return ()


def run(call: Call, _: NoArguments) -> Reply:
    sandbox = call.sandbox
    places = [root.location for root in sandbox.roots]
    details = present(
        readOnly=[escape(p.path) for p in places if call.settings.read_only or not sandbox.is_writable(p)],
        missing=[escape(place.path) for place in places if not call.trail.find(place)],
        hint=None if places else sandbox.outside("").suggestion,
    )
    return Reply.as_json({"roots": [escape(place.path) for place in places], **details})


TOOL = Tool(
    "list_roots",
    "Roots",
    "List the allowed folders. Paths are absolute or relative to a root; with several, start with its name.",
    NoArguments,
    run,
)
