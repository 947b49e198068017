"""Making trees of files, and comparing them."""

import os
import stat
import sys

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX names, modes or special files")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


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
