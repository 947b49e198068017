"""Reading the URIs of file resources, and refusing those that can't be served."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import unquote

from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.tools.kit.files import FILE_URI_PREFIX
from filesystem_mcp.tools.kit.wording import clipped

FILE_TEMPLATE = FILE_URI_PREFIX + "{+path}"
_MAX_MESSAGE = 2000


def path_of(uri: str) -> str:
    """Return the path as a tool's argument would spell it."""
    if not uri.startswith(FILE_URI_PREFIX):
        raise Failure(Code.NOT_FOUND, "This is not the URI of a file.", f"The form is {FILE_TEMPLATE}.")
    return escape(unquote(uri.removeprefix(FILE_URI_PREFIX), errors="surrogateescape"))


@contextmanager
def about_resource(uri: str) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise MCPError(INVALID_PARAMS, clipped(str(failure), _MAX_MESSAGE), {"uri": uri}) from None
