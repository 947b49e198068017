"""Load two replicas behind nginx, one process alone, and j0hanz's server, with 50 clients on loopback.

Needs Linux and nginx, whose configuration is the one in docs/http.md. Exits with 1 if a call to this
server fails or an edit is lost.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import httptools
import uvloop
from platformdirs import user_cache_path

from benchmarks import samples, supplies

ERAS = ("2025-11-25", "2026-07-28")
CLIENTS, SHARED_FILES, SEARCHED_FILES, PAGE = 50, 10, 20, 10
MIXES = {"mixed": {"read": 8, "search": 1, "edit": 1}, "reads": {"read": 1}}
KEY = os.urandom(16).hex()
SOURCE = samples.source(1000)
PATIENCE = 60


class CallFailed(Exception):
    pass


class Client:
    """One connection, from a loopback address of its own, since each address has a rate limit."""

    def __init__(self, number, port, era, root):
        self.number, self.port, self.era, self.root = number, port, era, root
        self.calls = self.edits = 0
        self.failures = Counter()
        self._writer = None

    async def work(self, mix, deadline):
        chance = random.Random(self.number)
        with closing(self):
            while time.monotonic() < deadline:
                (task,) = chance.choices(list(mix), list(mix.values()))
                try:
                    await getattr(self, task)()
                except CallFailed as failure:
                    self.failures[str(failure)[:70]] += 1
                except OSError as error:
                    self.failures[repr(error)] += 1
                    self.close()

    async def read(self):
        path = self.root / f"source/part000/file{self.number % SEARCHED_FILES:05}.txt"
        if (await self.call("read", path=str(path)))["content"][0]["text"] != SOURCE:
            raise CallFailed("a wrong read")

    async def search(self):
        query = {"searchPattern": "value_0000007", "path": str(self.root / "source"), "maxResults": PAGE}
        pages = [(await self.call("search_text", **query))["_meta"]]
        while cursor := pages[-1].get("nextCursor"):
            pages.append((await self.call("search_text", **query, cursor=cursor))["_meta"])
        files = [match["file"] for page in pages for match in page["matches"]]
        if not len(files) == len(set(files)) == SEARCHED_FILES:
            raise CallFailed("a wrong search")

    async def edit(self):
        """Add a stroke to this client's tally, in a file that others are editing too."""
        end = f"<{self.number}>"
        path = self.root / f"tallies/{self.number % SHARED_FILES}.txt"
        await self.call("edit", path=str(path), edits=[{"oldText": end, "newText": f"|{end}"}])
        self.edits += 1

    async def call(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments}
        if self.era >= "2026":
            meta = {"protocolVersion": self.era, "clientCapabilities": {}}
            params["_meta"] = {f"io.modelcontextprotocol/{name}": value for name, value in meta.items()}
        body = json.dumps({"jsonrpc": "2.0", "id": self.calls, "method": "tools/call", "params": params})
        async with asyncio.timeout(PATIENCE):
            status, answer = await self._post(tool, body)
        if status != 200:
            raise CallFailed(f"HTTP {status}")
        reply = json.loads(answer if answer[:1] == b"{" else answer.rpartition(b"\ndata: ")[2])
        if "error" in reply or reply["result"].get("isError"):
            raise CallFailed(reply.get("error") or reply["result"]["content"][0]["text"])
        self.calls += 1
        return reply["result"]

    def close(self):
        if self._writer:
            self._writer.close()
        self._writer = None

    async def _post(self, tool, body):
        if not self._writer:
            source = (f"127.0.0.{self.number + 2}", 0)
            self._reader, self._writer = await asyncio.open_connection(
                "127.0.0.1", self.port, local_addr=source
            )
        self._writer.write(
            f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
            "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {self.era}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        response = Response()
        while not response.is_complete:
            if not (data := await self._reader.read(1 << 16)):
                raise ConnectionResetError
            response.parser.feed_data(data)
        if response.is_last:
            self.close()
        return response.parser.get_status_code(), response.body


class Response:
    """Parsed in C, so that the clients take little from the servers that share their cores."""

    def __init__(self):
        self.parser = httptools.HttpResponseParser(self)
        self.body, self.is_complete, self.is_last = b"", False, False

    def on_body(self, data):
        self.body += data

    def on_message_complete(self):
        self.is_complete, self.is_last = True, not self.parser.should_keep_alive()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(command, port, work):
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("FS_", "XDG_"))}
    variables |= {"FS_API_KEY": KEY, "FS_REQUEST_STATE_KEY": KEY, "FS_TRUST_PROXY": "1", "HOME": str(work)}
    variables |= {"FS_PORT": str(port), "FS_RATE_LIMIT_RPM": "100000", "FS_LOG_LEVEL": "warning"}
    with subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while True:
                with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} didn't start.")
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()


@contextmanager
def behind_nginx(command, work):
    ports = {documented: free_port() for documented in ("8001", "8002", "8080")}
    page = (Path(__file__).parents[1] / "docs/http.md").read_text()
    example = re.sub(r"(?<=:)80\d\d", lambda m: str(ports[m[0]]), re.search("(?s)```nginx(.*?)```", page)[1])
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    frame = "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; %s %s }"
    (work / "nginx.conf").write_text(frame % (folders, example))
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or sys.exit("This needs nginx.")
    with ExitStack() as servers:
        for documented in ("8001", "8002"):
            servers.enter_context(
                running([*command, "--history-dir", work / "history"], ports[documented], work)
            )
        yield servers.enter_context(
            running([nginx, "-p", work, "-c", "nginx.conf", "-e", "stderr"], ports["8080"], work)
        )


async def load(port, era, root, mix, seconds):
    """Return calls a second, the failures, and how many acknowledged edits aren't on disk."""
    tallies = [root / f"tallies/{n}.txt" for n in range(SHARED_FILES)]
    for first, file in enumerate(tallies):
        file.write_text("".join(f"<{n}>\n" for n in range(first, CLIENTS, SHARED_FILES)))
    clients, began = [Client(n, port, era, root) for n in range(CLIENTS)], time.monotonic()
    await asyncio.gather(*(client.work(mix, began + seconds) for client in clients))
    rate = sum(client.calls for client in clients) / (time.monotonic() - began)
    lost = sum(client.edits for client in clients) - sum(file.read_text().count("|") for file in tallies)
    return rate, sum((client.failures for client in clients), Counter()), lost


async def read_times(port, root, *, while_searching):
    """Return the median and the 99th percentile of a small read, in milliseconds."""

    async def search_for_ever():
        with closing(Client(1, port, ERAS[1], root)) as searcher:
            for n in itertools.count():
                query = {
                    "searchPattern": rf"(\w\W\w){{{9 + n % 9}}}",
                    "isRegex": True,
                    "path": str(root / "large"),
                }
                with suppress(CallFailed):  # the peer may run out of time
                    await searcher.call("search_text", **query)

    searches = [asyncio.create_task(search_for_ever())] if while_searching else []
    times = []
    with closing(Client(0, port, ERAS[1], root)) as reader:
        for _ in range(500):
            await asyncio.sleep(0.01)
            began = time.perf_counter()
            await reader.read()
            times.append((time.perf_counter() - began) * 1000)
    for search in searches:
        search.cancel()
    return f"{statistics.median(times):.1f}, {statistics.quantiles(times, n=100)[-1]:.1f}"


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replicas", description=__doc__)
    parser.add_argument("--node", type=Path, help="Node's executable (default: install it)")
    parser.add_argument("--node-modules", type=Path, help="a folder with the peers (default: install them)")
    parser.add_argument(
        "--seconds", type=float, default=60, help="of each mixed load; reads alone get a sixth"
    )
    return parser.parse_args()


def measure(name, port, root, seconds, peer_rates):
    """Print a row for each load, and return whether all was well."""
    is_well = True
    uvloop.run(load(port, ERAS[1], root, MIXES["mixed"], 2))  # to warm up
    for (mix_name, mix), era in itertools.product(MIXES.items(), ERAS):
        rate, failures, lost = uvloop.run(load(port, era, root, mix, seconds / (1 if "edit" in mix else 6)))
        ratio = rate / peer_rates.setdefault((mix_name, era), rate)
        print(
            f"| {name} | {mix_name} | {era} | {rate:.0f} | {ratio:.2f}x | {failures.total()} | {lost} |",
            flush=True,
        )
        for failure, count in failures.most_common(1):
            print(f"{name}, {count} times: {failure!r}", file=sys.stderr)
        is_well &= not failures and not lost
    return is_well


def main():
    options, cache = parse_arguments(), user_cache_path("filesystem-mcp-benchmarks")
    node = options.node or supplies.node(cache)
    peer = (options.node_modules or supplies.peers(cache)) / ".bin/filesystem-mcp"
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        root = work / "root"
        samples.fill(root / "source", SEARCHED_FILES, SOURCE)
        samples.fill(root / "large", 10_000, samples.source(20_000))
        (root / "tallies").mkdir()
        ours = [Path(sys.executable).with_name("filesystem-mcp"), root]
        servers = {
            "j0hanz": running([node, peer, root], free_port(), work),
            "one process": running(ours, free_port(), work),
            "two replicas and nginx": behind_nginx(ours, work),
        }
        print(
            "| Server | Load | Era | Calls a second | To j0hanz | Errors | Lost edits |\n" + "|---" * 7 + "|"
        )
        peer_rates, is_well, delays = {}, {}, {}
        for name, server in servers.items():
            with server as port:
                is_well[name] = measure(name, port, root, options.seconds, peer_rates)
                delays[name] = [uvloop.run(read_times(port, root, while_searching=b)) for b in (False, True)]
    print("\n| A small read in ms: median, 99th percentile | Alone | During a slow search |\n|---|---|---|")
    for name, (alone, during) in delays.items():
        print(f"| {name} | {alone} | {during} |")
    return int(not all(well for name, well in is_well.items() if name != "j0hanz"))


if __name__ == "__main__":
    sys.exit(main())
