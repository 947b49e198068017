"""What a section works with: the servers, and a folder of its own."""

import os
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from benchmarks import supplies
from benchmarks.client import HttpServer, Server

WHOLE_REPLIES = ("--max-output", "10000000")
"""For races against those that don't cut their output."""

_COMPILE = """
import compileall, sysconfig, filesystem_mcp
for folder in (sysconfig.get_path("purelib"), *filesystem_mcp.__path__):
    compileall.compile_dir(folder, quiet=2)
"""


@dataclass(frozen=True)
class Bench:
    command: Path
    cache: Path
    rounds: int
    scratch: Path
    cleanup: ExitStack

    @property
    def quick_rounds(self) -> int:
        """For work that takes milliseconds."""
        return self.rounds * 100

    def folder(self, name: str) -> Path:
        (self.scratch / name).mkdir(exist_ok=True)
        return self.scratch / name

    def ours(self, root: Path, *flags: str, http: bool = False, **variables: str) -> Server:
        kind = HttpServer if http else Server
        return self._start(kind, "ours", self.command, root, *flags, **variables)

    def j0hanz(self, root: Path) -> Server:
        return self._peer("j0hanz", "filesystem-mcp", root)

    def reference(self, root: Path) -> Server:
        return self._peer("reference", "mcp-server-filesystem", root)

    def bare(self) -> Server:
        script = Path(__file__).with_name("bare_server.py")
        return self._start(Server, "bare SDK", _python_of(self.command), "-P", script)

    def _peer(self, name: str, program: str, root: Path) -> Server:
        script = supplies.peers(self.cache) / ".bin" / program
        return self._start(Server, name, supplies.node(self.cache), script.resolve(), root)

    def _start(self, kind: type[Server], name: str, *command: str | Path, **variables: str) -> Server:
        environment = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(self.folder("home")), **variables}
        server = kind(name, command, environment)
        self.cleanup.callback(server.stop)
        server.start()
        return server


def compile_bytecode(command: Path) -> None:
    """Some installers leave this to the first import, and a start without it takes twice as long."""
    subprocess.run([_python_of(command), "-W", "ignore", "-c", _COMPILE], check=True)


def _python_of(command: Path) -> Path:
    return command.resolve().with_name("python")
