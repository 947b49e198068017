"""A real server on HTTP, a client that can send it anything, and a way to make a call wait."""

import http.client
import json
import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from urllib.parse import quote

import pytest

from tests.support.client import COMMAND, LEGACY, MODERN, PATIENCE, Result, environment

both_eras = pytest.mark.parametrize("era", [LEGACY, MODERN])
KEY = "correct horse battery staple"


def uri_of(path):
    return "filesystem-mcp://file/" + quote(os.fsencode(path.as_posix()), safe="/:")


def replacing(path, old, new):
    return {"path": str(path), "edits": [{"oldText": old, "newText": new}]}


def accepting(asked, **content):
    """The params that answer every question of an `input_required` result."""
    answers = {name: {"action": "accept", "content": content} for name in asked["inputRequests"]}
    return {"inputResponses": answers, "requestState": asked["requestState"]}


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@contextmanager
def held(folder):
    """Hold a folder's lock as another server would, so that a change in it has to wait."""
    fcntl = pytest.importorskip("fcntl")
    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Response:
    def __init__(self, connection):
        self._connection, self._raw = connection, connection.getresponse()
        self.status, self.headers = self._raw.status, self._raw.headers

    def events(self):
        return (json.loads(line[5:]) for line in self._raw if line.startswith(b"data:"))

    def messages(self):
        with closing(self):
            if self.headers["content-type"] == "text/event-stream":
                return list(self.events())
            return [json.loads(body)] if (body := self._raw.read()) else []

    def json(self):
        return self.messages()[-1]

    def close(self):
        self._raw.close()
        self._connection.close()


class HttpServer:
    def __init__(self, *arguments, home, command=COMMAND, **variables):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self._log_file = home / f"server-{self.port}.log"
        with self._log_file.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments), "--port", str(self.port)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(home, **variables),
            )

    def __enter__(self):
        eventually(lambda: "Serving" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    def send(self, method, path, body=None, headers=None):
        """Return the connection, without waiting for the response."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, body, {k: v for k, v in (headers or {}).items() if v is not None})
        return connection

    def fetch(self, method, path, body=None, headers=None):
        return Response(self.send(method, path, body, headers))

    def begin(self, method="tools/list", params=None, *, era=MODERN, headers=None, body=None, can_ask=False):
        params = dict(params or {})
        usual = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": era,
        }
        if era != LEGACY:
            usual |= {"Mcp-Method": method, "Mcp-Name": params.get("name") or params.get("uri")}
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": era,
                "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}} if can_ask else {},
            } | params.get("_meta", {})
        if body is None:
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return self.send("POST", "/mcp", body, usual | (headers or {}))

    def post(self, *arguments, **options):
        return Response(self.begin(*arguments, **options))

    def status(self, **headers):
        response = self.post(headers={name.replace("_", "-"): value for name, value in headers.items()})
        response.close()
        return response.status

    def call(self, tool, arguments, more=None, **options):
        params = {"name": tool, "arguments": arguments} | (more or {})
        return Result(self.post("tools/call", params, **options).json()["result"])
