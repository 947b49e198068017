"""Runs the real server in a fork of a process that has its imports done, with OS calls that can go wrong.

`launcher.py SOCKET` serves forks until its input ends. `launcher.py SOCKET ORDERS ARGUMENTS...` stands in
for one server: it hands over its streams and environment, and exits when that server has.

ORDERS is JSON. Of the OS calls made for tool calls (or, with `atStart`, before them), number `step` meets
`fault`: "error", "full" (it and all later ones that need space), "kill", or "pause" (until the file
`resume` exists). To pause or kill, `step` may also be the start of a call's name. Only calls that change
the disk count, unless `reads`. `user` is a uid and gid to run as, and `noLinks` takes hard links away. The
names of the counted calls go to the log.
"""

import errno
import json
import os
import socket
import sys

CHANGING = "mkdir link symlink rename unlink rmdir fsync fchmod fchown utime setxattr".split()  # noqa: SIM905
IN_LIBC = ("renameat2", "renameatx_np", "syncfs")
NEED_SPACE = ("create", "write", "mkdir", "link", "symlink", "setxattr")


def stand_in(address, orders, *arguments):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps([json.loads(orders), arguments, dict(os.environ)]).encode() + b"\n")
        os.close(1)
        return int(connection.makefile().read())


def serve(address):
    import select
    import signal

    _import_everything()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen()
    print(flush=True)
    while select.select([0, listener], [], [])[0] == [listener]:
        with listener.accept()[0] as connection:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _watch(connection)


def _import_everything():
    import gc
    import importlib

    # Also what is imported on first use: another user may be unable to read this Python's files.
    for name in ("charset_normalizer", "ctypes", "uvloop", "anyio._backends._asyncio", "resource"):
        importlib.import_module(name)
    for name in ("cli", "server.running", "server.stdio"):
        importlib.import_module(f"filesystem_mcp.{name}")
    from filesystem_mcp.text.decoding import Decoder
    from filesystem_mcp.tools import native

    for sample in (b"\xe9", b"\xc3\xa9", b"a"):
        Decoder().decode(sample)
    for tool in native.TOOLS:
        tool.arguments.model_rebuild()
    gc.freeze()


def _watch(connection):
    """The status is sent only once the server is gone, and its locks with it."""
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    orders, arguments, variables = json.loads(connection.makefile().readline())
    if not (child := os.fork()):
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.environ.clear()
        os.environ.update(variables)
        sys.argv[1:] = arguments
        _run(orders)
    for stream in streams:
        os.close(stream)
    connection.sendall(b"%d" % (os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256))
    os._exit(0)


def _run(orders):
    import traceback

    from filesystem_mcp.cli import main

    if user := orders.get("user"):
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    faults, status = Faults(orders), 70
    try:
        status = main()
    except BaseException:
        traceback.print_exc()
    print("steps:", *faults.seen, file=sys.stderr, flush=True)
    os._exit(status)


class Faults:
    def __init__(self, orders):
        import builtins
        import ctypes
        import io

        self.orders, self.seen, self.wire = orders, [], None
        if orders.get("fault") == "pause":
            self.wire = os.dup(1)
        for name in CHANGING + ["stat", "scandir"] * orders.get("reads", False):
            if hasattr(os, name):
                setattr(os, name, self.wrapped(name, getattr(os, name)))
        os.open = self.wrapped_descriptor_open(os.open)
        builtins.open = io.open = self.wrapped_open(open)
        find = ctypes.CDLL.__getitem__
        ctypes.CDLL.__getitem__ = lambda library, name: (
            self.wrapped(name, find(library, name)) if name in IN_LIBC else find(library, name)
        )

    def wrapped(self, name, function):
        def call(*arguments, **options):
            self.step(name)
            return function(*arguments, **options)

        return call

    def wrapped_descriptor_open(self, function):
        def call(path, flags, *arguments, **options):
            if flags & os.O_CREAT or self.orders.get("reads"):
                self.step("create" if flags & os.O_CREAT else "open")
            return function(path, flags, *arguments, **options)

        return call

    def wrapped_open(self, function):
        import io

        step, allotted = self.step, {}

        class File(io.FileIO):
            def write(self, data):
                """In two halves, so that a fault can tear it. What a file has had before needs no space."""
                data, written = bytes(data), 0
                for half in filter(None, (data[: len(data) // 2], data[len(data) // 2 :])):
                    try:
                        step("write" if self.tell() + len(half) > self.space() else "overwrite")
                    except OSError:
                        if not written:
                            raise
                        self.failure = sys.exception()  # the OS reports a short write first
                        return written
                    if failure := vars(self).pop("failure", None):
                        raise failure
                    written += super().write(half)
                return written

            def space(self):
                status = os.fstat(self.fileno())
                allotted[status.st_ino] = max(allotted.get(status.st_ino, 0), status.st_size)
                return allotted[status.st_ino]

            def truncate(self, size=None):
                step("truncate")
                self.space()
                return super().truncate(size)

        def call(file, mode="r", buffering=-1, *arguments, **options):
            if mode not in ("wb", "r+b"):
                return function(file, mode, buffering, *arguments, **options)
            raw = File(file, mode)
            return raw if buffering == 0 else (io.BufferedWriter if mode == "wb" else io.BufferedRandom)(raw)

        return call

    def step(self, name):
        import signal
        import threading

        orders = self.orders
        if name == "link" and orders.get("noLinks"):
            raise OSError(errno.EPERM, os.strerror(errno.EPERM))
        if (threading.current_thread() is threading.main_thread()) != orders.get("atStart", False):
            return
        number, fault = len(self.seen), orders.get("fault")
        self.seen.append(name)
        if isinstance(orders.get("step"), str) and name.startswith(orders["step"]):
            orders["step"] = number
        if fault == "full" and number >= orders["step"] and name in NEED_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if fault == "error" and orders["step"] <= number < orders["step"] + orders.get("times", 1):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        if fault == "kill" and number == orders["step"]:
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "pause" and number == orders["step"]:
            self.pause()

    def pause(self):
        import time

        os.write(self.wire, b'{"jsonrpc": "2.0", "method": "paused"}\n')
        for _ in range(60_000):
            if os.access(self.orders["resume"], os.F_OK):
                return
            time.sleep(0.001)


if __name__ == "__main__":
    sys.exit(stand_in(*sys.argv[1:]) if len(sys.argv) > 2 else serve(sys.argv[1]))
