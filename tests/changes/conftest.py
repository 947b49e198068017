import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.changes.support import NOBODY
from tests.support.client import Server
from tests.support.files import IS_ROOT

LAUNCHER = str(Path(__file__).with_name("launcher.py"))


@pytest.fixture(scope="session")
def _launcher():
    if not hasattr(os, "fork"):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        address = os.path.join(folder, "socket")
        command = [sys.executable, LAUNCHER, address]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"\n"
            yield [sys.executable, "-IS", LAUNCHER, address]


@pytest.fixture
def launch(_launcher, home):
    """Makes a `Server`, for a `with` block. launcher.py explains `orders`."""

    def launch(*arguments, orders=None, **options):
        if _launcher:
            options["command"] = [*_launcher, json.dumps(orders or {}, default=os.fspath)]
        elif orders:
            pytest.skip("faults are injected into a fork")
        return Server(*arguments, **{"home": home} | options)

    return launch


@pytest.fixture
def start(launch):
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(launch(*arguments, **options))


@pytest.fixture
def history(tmp_path):
    return tmp_path.resolve() / "history"


@pytest.fixture
def other_volume(root):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == root.stat().st_dev:
        pytest.skip("needs a second volume")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder).resolve()


@pytest.fixture
def mounted():
    """Mounts something for the length of a `with` block."""

    @contextmanager
    def mounted(folder, *how):
        folder.mkdir(exist_ok=True)
        can_try = IS_ROOT and sys.platform == "linux" and shutil.which("mount")
        if not can_try or subprocess.run(["mount", *how, folder], capture_output=True).returncode:
            pytest.skip("needs the right to mount")
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)

    return mounted


@pytest.fixture
def unprivileged(launch):
    """A folder, and a way to serve it as a user who isn't root."""
    if not IS_ROOT:
        pytest.skip("needs root, to make files of two owners")
    with tempfile.TemporaryDirectory() as name:  # others can't enter pytest's own
        base = Path(name).resolve()
        for folder in (base, base / "root", base / "home"):
            folder.mkdir(exist_ok=True)
            os.chown(folder, NOBODY, NOBODY)

        def serve(*arguments, orders=None, **options):
            orders = (orders or {}) | {"user": NOBODY}
            return launch(base / "root", *arguments, home=base / "home", orders=orders, **options)

        yield base / "root", serve
