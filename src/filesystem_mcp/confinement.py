"""Bounding a worker's memory, and making it die with the server even while it is stuck in a parser."""

from __future__ import annotations

import os
import signal
import struct
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache

if sys.platform == "win32":
    import ctypes

    _LIMIT_PROCESS_MEMORY, _KILL_ON_CLOSE = 0x100, 0x2000
    _EXTENDED_LIMITS = 9
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = ctypes.c_void_p

    def start_worker(command: list[str]) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, creationflags=subprocess.CREATE_NO_WINDOW
        )
        _join(_job(_KILL_ON_CLOSE), process.pid)
        return process

    def confine_self(memory: int) -> None:
        # Not from outside: in a virtual environment, the process that the server starts is only a launcher.
        if memory:
            _join(_job(_LIMIT_PROCESS_MEMORY, memory), os.getpid())

    @cache
    def _job(flags: int, memory: int = 0) -> ctypes.c_void_p:
        """Return a job object that stays open until this process ends."""
        job = ctypes.c_void_p(_kernel32.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION: the basic limits, the I/O counters and the memory limits.
        limits = struct.pack("16xI 2N I N 2I 0q 48x 4N", flags, *[0] * 6, memory, 0, 0, 0)
        _kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
        return job

    def _join(job: ctypes.c_void_p, pid: int) -> None:
        set_quota_and_terminate = 0x101
        process = ctypes.c_void_p(_kernel32.OpenProcess(set_quota_and_terminate, False, pid))
        _kernel32.AssignProcessToJobObject(job, process)
        _kernel32.CloseHandle(process)

else:

    def start_worker(command: list[str]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def confine_self(memory: int) -> None:
        if sys.platform == "linux":
            import ctypes
            import resource

            # The signal comes when the thread that started the worker ends, which is its feeder.
            set_parent_death_signal = 1
            ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL)
            if memory:
                with suppress(ValueError):  # the server's own limit is already lower
                    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        else:
            threading.Thread(target=_exit_when_orphaned, args=(os.getppid(),), daemon=True).start()

    def _exit_when_orphaned(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)
