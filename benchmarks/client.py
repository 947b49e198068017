"""A bare JSON-RPC client: one blocking write and read for a call, so it costs every server equally little."""

import json
import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

Json = dict[str, Any]

_VERSION = "2025-11-25"
_LOOPBACK = "127.0.0.1"


class GaveUp(Exception):
    """A contender failed, or stopped before the work was done."""


class Server:
    """A server process on stdio."""

    def __init__(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str]) -> None:
        self.name = name
        self._command, self._environment = command, environment
        self._process: subprocess.Popen[bytes] | None = None
        self._last_id = 0

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text(errors="replace")

    def start(self) -> Json:
        """Start a new process, and return its list of tools."""
        self.stop()
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self._launch(self._command)
        client = {"name": "benchmark", "version": "1"}
        self._request("initialize", {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": client})
        self._exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})
        return self._request("tools/list", {})

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.terminate()
            process.communicate()
            self._log.close()

    def call(self, tool: str, **arguments: Any) -> Json:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise GaveUp(text_of(result))
        return result

    def ping(self) -> Json:
        return self._request("ping", {})

    def pages(self, tool: str, **arguments: Any) -> list[Json]:
        """Return the data of every page."""
        pages = [self.call(tool, **arguments)["_meta"]]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(self.call(tool, **arguments, cursor=cursor)["_meta"])
        return [*pages[:-1], complete(pages[-1])]

    def _launch(self, command: Sequence[str | Path]) -> None:
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, env=self._environment
        )

    def _request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        try:
            reply = self._exchange(
                {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
            )
        except (OSError, HTTPException) as error:
            raise GaveUp(f"{error}: {self.log[-200:]}") from error
        if "result" not in reply:
            raise GaveUp(reply.get("error") or f"no reply: {self.log[-200:]}")
        result: Json = reply["result"]
        return result

    def _exchange(self, message: Json) -> Json:
        assert self._process
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        requests.write(json.dumps(message).encode() + b"\n")
        requests.flush()
        if "id" not in message:
            return {}
        return next((reply for reply in map(json.loads, replies) if "method" not in reply), {})


class HttpServer(Server):
    """The same on a free loopback port, over one connection."""

    def _launch(self, command: Sequence[str | Path]) -> None:
        with socket.create_server((_LOOPBACK, 0)) as placeholder:
            port = placeholder.getsockname()[1]
        super()._launch([*command, "--port", str(port)])
        assert self._process
        self._connection = HTTPConnection(_LOOPBACK, port)
        while self._process.poll() is None:
            with suppress(ConnectionRefusedError):
                return self._connection.connect()
            time.sleep(0.05)
        raise GaveUp(f"exited: {self.log[-200:]}")

    def _exchange(self, message: Json) -> Json:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": _VERSION,
        }
        if (idle := self._connection.sock) and select.select([idle], [], [], 0)[0]:
            self._connection.close()  # the server has hung up on it, so the request opens another
        self._connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        body = self._connection.getresponse().read()
        events = [line.removeprefix(b"data:") for line in body.split(b"\n") if line.startswith(b"data:")]
        reply: Json = json.loads(events[-1] if events else body or b"{}")
        return reply


def text_of(result: Json) -> str:
    text: str = result["content"][0]["text"]
    return text


def complete(data: Json) -> Json:
    if reason := data.get("stoppedReason"):
        raise GaveUp(f"{reason} after {data.get('filesScanned', 0):,} files")
    return data
