"""Making trees of files, and comparing them."""

import os
import stat
import sys

import pytest

from tests.support.client import COMMAND

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names, modes or special files")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
needs_modes = linux_only if IS_ROOT else posix_only
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * IS_ROOT + COMMAND
"""Starts a server that a file's mode can keep out, even for root."""


def make(root, files):
    """Write text or bytes under each name. A name that ends in / is a folder."""
    for name, content in files.items():
        path = root / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def snapshot(root):
    """Return every entry's mode, with a file's bytes or a link's target."""
    found = {}
    for folder, folders, files in os.walk(root):
        for name in folders + files:
            path = os.path.join(folder, name)
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, root).replace(os.sep, "/")] = (stat.filemode(mode), content)
    return found


def contents(root):
    """Return each file's bytes."""
    return {name: content for name, (mode, content) in snapshot(root).items() if mode[0] == "-"}
