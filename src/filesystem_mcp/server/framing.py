"""Lines of input as JSON-RPC messages, with an error reply for each line that isn't one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pydantic_core
from mcp.types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCRequest,
    RequestId,
    jsonrpc_message_adapter,
)

from filesystem_mcp.settings.options import MAX_REQUEST_SIZE, MIB

_EDGE_SIZE = 512
_ID = rb'"id"\s*:\s*(-?\d{1,18}\b|"[ !#-\[\]-~]*")'
_MEMBER = rb'"\w+"\s*:\s*"[^"\\]*"'
_ID_AT_START = re.compile(rb"\s*\{(?:\s*%s\s*,)*\s*%s" % (_MEMBER, _ID))
_ID_AT_END = re.compile(rb"[^\\]%s(?:\s*,\s*%s)*\s*\}\s*$" % (_ID, _MEMBER))


@dataclass(frozen=True, slots=True)
class Rejected:
    reply: JSONRPCError


class Framer:
    def __init__(self) -> None:
        self._line = bytearray()
        self._is_too_long = False

    def feed(self, chunk: bytes) -> Iterator[JSONRPCMessage | Rejected]:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._add(end)
            line, is_too_long = self._line, self._is_too_long
            self._line, self._is_too_long = bytearray(), False
            if is_too_long:
                yield _reject(
                    line, INVALID_REQUEST, f"The request is larger than {MAX_REQUEST_SIZE // MIB} MiB."
                )
            elif line and not line.isspace():
                yield _parse(line)
        self._add(rest)

    def _add(self, piece: bytes) -> None:
        self._line += piece
        self._is_too_long |= len(self._line) > MAX_REQUEST_SIZE
        if self._is_too_long:
            del self._line[_EDGE_SIZE:-_EDGE_SIZE]


def _parse(line: bytearray) -> JSONRPCMessage | Rejected:
    try:
        decoded = pydantic_core.from_json(line.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        return _reject(line, PARSE_ERROR, f"Parse error: {error}")
    try:
        # Left to the union, a request with an unusable id would pass for a notification, and go unanswered.
        if isinstance(decoded, dict) and "id" in decoded and _expects_answer(decoded.get("method")):
            return JSONRPCRequest.model_validate(decoded)
        return jsonrpc_message_adapter.validate_python(decoded, by_name=False)
    except ValueError:
        return _reject(line, INVALID_REQUEST, "This is not a valid JSON-RPC 2.0 message.")


def _expects_answer(method: object) -> bool:
    return method is not None and not str(method).startswith("notifications/")


def _reject(line: bytearray, code: int, message: str) -> Rejected:
    """Look for the id at either end, where clients put it, so that the caller isn't left waiting."""
    request_id: RequestId | None = None
    if match := _ID_AT_START.match(line[:_EDGE_SIZE]) or _ID_AT_END.search(line[-_EDGE_SIZE:]):
        with suppress(ValueError):
            request_id = json.loads(match[1])
    return Rejected(JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=code, message=message)))
