"""The server's pipes and workers."""

import os
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest

from filesystem_mcp.job import Job
from filesystem_mcp.workers import Pool, WorkerDied
from tests.boundary.support import writing
from tests.support.client import PATIENCE

STUCK = """
import os, sys, time
from filesystem_mcp.job import Job
from filesystem_mcp.workers import Pool
pool = Pool(1)
pid = pool.submit(os.getpid).result(Job())
task = pool.submit(time.sleep, 1000)
while task.request:
    time.sleep(0.01)
print(pid, flush=True)
sys.stdin.read()
"""


def wait_until_gone(process):
    deadline = time.monotonic() + PATIENCE / 4
    try:
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
                return False
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass
    return True


def test_the_pipes_translate_nothing(server, root):
    text = "a\r\nb\n\x1aé🎉" * 50_000
    server.ok("create", **writing("a.txt", text))
    assert (root / "a.txt").read_bytes() == text.encode()
    server.write(b"\x1a\r\n")  # which ends a Windows stream that is in text mode
    assert server.strays.get(timeout=PATIENCE)["error"]["code"] == -32700
    assert server.request("ping") == {}


def test_a_busy_worker_dies_with_a_killed_server():
    with subprocess.Popen(
        [sys.executable, "-c", STUCK], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        assert wait_until_gone(worker)


def test_an_answer_that_cannot_be_loaded_costs_one_task():
    unloadable = "class Bad:\n def __reduce__(self): return int, ('x',)\nraise ValueError(Bad())"
    with closing(Pool(1)) as pool:
        with pytest.raises(WorkerDied):
            pool.submit(exec, unloadable, {}).result(Job())
        assert pool.submit(abs, -1).result(Job()) == 1


def test_a_closed_pool_finishes_its_tasks_and_dismisses_its_workers():
    pool = Pool(1)
    worker = psutil.Process(pool.submit(os.getpid).result(Job()))
    tasks = [pool.submit(abs, -number) for number in range(5)]
    pool.close()
    assert [task.result(Job()) for task in tasks] == list(range(5))
    assert wait_until_gone(worker)
