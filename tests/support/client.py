"""A small MCP client for a real server process. Unlike the official ones, it can pipeline and misbehave."""

import itertools
import json
import os
import queue
import re
import shutil
import subprocess
import sysconfig
import tempfile
import threading
from concurrent.futures import Future
from contextlib import suppress

COMMAND = [shutil.which("filesystem-mcp", path=sysconfig.get_path("scripts"))]
LEGACY, MODERN = "2025-11-25", "2026-07-28"
PATIENCE = 100


def environment(home, **variables):
    """The machine's variables, less the server's own, with everything per-user redirected to `home`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("FS_", "XDG_"))}
    redirected = ("HOME", "USERPROFILE", "TMPDIR", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
    return (
        kept | dict.fromkeys(redirected, str(home)) | {name: str(value) for name, value in variables.items()}
    )


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


class Result:
    def __init__(self, raw):
        self.raw = raw
        self.blocks = raw.get("content", [])
        self.text = "\n".join(block["text"] for block in self.blocks if block["type"] == "text")
        self.data = raw.get("structuredContent") or raw.get("_meta", {})
        self.is_error = raw.get("isError", False)

    def __repr__(self):
        return f"Result({self.text[:2000]!r})"

    @property
    def lines(self):
        """The text without its // notes."""
        return [line for line in self.text.split("\n") if not line.startswith("// ")]

    @property
    def value(self):
        return self.data["results"][0]["value"]

    @property
    def next_call(self):
        """The tool and arguments that the text says to go on with, exactly as printed."""
        match = re.search(r"Next: (\w+) (\{.*\})$", self.text, re.MULTILINE)
        return match and (match[1], json.loads(match[2]))


class Server:
    """`answer` takes an elicitation's params and returns its result; `roots` is a list of URIs."""

    def __init__(
        self,
        *arguments,
        home,
        era=LEGACY,
        answer=None,
        roots=None,
        variables=None,
        command=COMMAND,
        **options,
    ):
        self.era, self.answer, self.roots = era, answer, roots
        self.questions, self.notifications, self.strays = [], queue.Queue(), queue.Queue()
        self.capabilities = ({"elicitation": {}} if answer else {}) | (
            {"roots": {}} if roots is not None else {}
        )
        self._ids, self._pending, self._writing = itertools.count(1), {}, threading.Lock()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=environment(home, **(variables or {})),
            **options,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if era != MODERN:
            info = {"name": "tests", "version": "1"}
            hello = {"protocolVersion": era, "capabilities": self.capabilities, "clientInfo": info}
            self.greeting = self.request("initialize", hello)
            self.notify("notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self._log.close()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def close(self):
        """End the input, and return the exit status."""
        with suppress(OSError):
            self.process.stdin.close()
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join(PATIENCE)
            self.process.stdout.close()

    def write(self, data):
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def notify(self, method, params=None):
        self._send({"method": method, "params": params or {}})

    def begin(self, method, params=None):
        """Send a request without waiting. The future's `id` is the request's."""
        future, params = Future(), dict(params or {})
        future.id = next(self._ids)
        self._pending[future.id] = future
        if self.era == MODERN:
            params["_meta"] = params.get("_meta", {}) | {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            }
        self._send({"id": future.id, "method": method, "params": params})
        return future

    def request(self, method, params=None):
        return self.begin(method, params).result(PATIENCE)

    def begin_call(self, tool, /, **arguments):
        return self.begin("tools/call", {"name": tool, "arguments": _plain(arguments)})

    def call(self, tool, /, **arguments):
        params = {"name": tool, "arguments": _plain(arguments)}
        raw = self.request("tools/call", params)
        while raw.get("resultType") == "input_required":
            answers = {name: self._elicit(asked["params"]) for name, asked in raw["inputRequests"].items()}
            raw = self.request(
                "tools/call", params | {"inputResponses": answers, "requestState": raw["requestState"]}
            )
        return Result(raw)

    def ok(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.text
        return result

    def fails(self, code, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.text
        assert code in result.text, result.text
        return result

    def pages(self, tool, /, **arguments):
        """Follow the printed continuations to the end."""
        results = [self.ok(tool, **arguments)]
        while following := results[-1].next_call:
            results.append(self.ok(following[0], **following[1]))
        return results

    def _elicit(self, params):
        self.questions.append(params)
        return self.answer(params)

    def _send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _read(self):
        for line in self.process.stdout:
            message = json.loads(line)
            if "method" not in message:
                self._resolve(message)
            elif "id" in message:
                threading.Thread(target=self._respond, args=(message,), daemon=True).start()
            else:
                self.notifications.put(message)
        for future in list(self._pending.values()):
            future.set_exception(ConnectionError("the server has gone"))

    def _resolve(self, message):
        future = self._pending.pop(message["id"], None)
        if future is None:
            self.strays.put(message)
        elif "error" in message:
            future.set_exception(RpcError(message["error"]))
        else:
            future.set_result(message["result"])

    def _respond(self, request):
        if request["method"] == "roots/list":
            result = {"roots": [{"uri": uri} for uri in self.roots]}
        else:
            result = self._elicit(request["params"])
        with suppress(OSError, ValueError):  # the test has closed the input
            self._send({"id": request["id"], "result": result})


def _plain(arguments):
    return json.loads(json.dumps(arguments, default=os.fspath))


def choose(**content):
    """Return an `answer` that fills every form in the same way."""
    return lambda _: {"action": "accept", "content": content}
