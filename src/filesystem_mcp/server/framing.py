"""Bytes as JSON-RPC messages and back, with an error reply for any input that isn't one."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pydantic_core
from mcp.types import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCRequest,
    RequestId,
    jsonrpc_message_adapter,
)

from filesystem_mcp.settings.options import MAX_REQUEST_SIZE, MIB
from filesystem_mcp.text.decoding import UNDECODED

log = logging.getLogger(__name__)

TOO_LARGE = f"The request is larger than {MAX_REQUEST_SIZE // MIB} MiB."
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
                yield _reject(line, INVALID_REQUEST, TOO_LARGE)
            elif line and not line.isspace():
                yield parse(line)
        self._add(rest)

    def _add(self, piece: bytes) -> None:
        self._line += piece
        self._is_too_long |= len(self._line) > MAX_REQUEST_SIZE
        if self._is_too_long:
            del self._line[_EDGE_SIZE:-_EDGE_SIZE]


def parse(line: bytes | bytearray) -> JSONRPCMessage | Rejected:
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


def _reject(line: bytes | bytearray, code: int, message: str) -> Rejected:
    """Look for the id at either end, where clients put it, so that the caller isn't left waiting."""
    request_id: RequestId | None = None
    if match := _ID_AT_START.match(line[:_EDGE_SIZE]) or _ID_AT_END.search(line[-_EDGE_SIZE:]):
        with suppress(ValueError):
            request_id = json.loads(match[1])
    return Rejected(error_reply(request_id, code, message))


def error_reply(request_id: RequestId | None, code: int, message: str, data: object = None) -> JSONRPCError:
    details = {} if data is None else {"data": data}
    return JSONRPCError(jsonrpc="2.0", id=request_id, error=ErrorData(code=code, message=message, **details))


def is_modern(request: JSONRPCRequest) -> bool:
    """Whether it states its own protocol version, as every request does from 2026 on."""
    meta = (request.params or {}).get("_meta")
    return request.method != "initialize" and isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta


def encode(message: JSONRPCMessage) -> bytes:
    """Return one line of JSON. What can't be encoded becomes an error, so that nobody waits for it."""
    with suppress(pydantic_core.PydanticSerializationError):
        return message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True)
    try:  # bytes that no encoding explains are kept as lone surrogates, which UTF-8 can't carry
        text = json.dumps(message.model_dump(by_alias=True, exclude_unset=True), ensure_ascii=False)
        return UNDECODED.sub("\ufffd", text).encode()
    except (TypeError, ValueError):
        log.exception("A message could not be encoded")
        answered = None if hasattr(message, "method") else message.id
        return encode(error_reply(answered, INTERNAL_ERROR, "A message could not be encoded."))
