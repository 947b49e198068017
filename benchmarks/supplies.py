"""What the benchmark takes from Debian, conda-forge and npm. Each is installed on first use, without root."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

PEERS = {
    "dependencies": {
        "@j0hanz/filesystem-mcp": "2.5.0",
        "@modelcontextprotocol/server-filesystem": "2026.8.31",
    },
    "overrides": {"@adguard/re2-wasm": "1.2.0"},
}
WEB_PROJECT = {
    "dependencies": {
        "@mui/icons-material": "9.6.0",
        "aws-sdk": "2.1693.0",
        "core-js": "3.52.0",
        "date-fns": "4.4.0",
        "eslint": "10.17.0",
        "lodash": "4.18.1",
        "rxjs": "7.8.2",
        "three": "0.188.0",
        "webpack": "5.114.5",
    }
}


def cached(make: Callable[[Path, Path], Path]) -> Callable[[Path], Path]:
    """Have `make` fill a folder once. The cache then holds a link to what it returned, under its name.

    The link comes last, so an interrupted install is done again. One that you put there is used as it is.
    """

    @wraps(make)
    def get(cache: Path) -> Path:
        link, folder = cache / make.__name__, cache / "store" / make.__name__
        if not link.exists():
            print(f"Preparing {link}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            made = make(cache, folder)
            link.unlink(missing_ok=True)
            link.symlink_to(made.relative_to(cache))
        return link.resolve()

    return get


@cached
def node(cache: Path, folder: Path) -> Path:
    channel = ("--override-channels", "--channel", "conda-forge")
    _run(folder, "micromamba", "create", "--yes", "--quiet", "--prefix", "./env", *channel, "nodejs=24")
    return folder / "env/bin/node"


@cached
def peers(cache: Path, folder: Path) -> Path:
    return _from_npm(cache, folder, PEERS)


@cached
def web_project(cache: Path, folder: Path) -> Path:
    return _from_npm(cache, folder, WEB_PROJECT)


@cached
def ripgrep(cache: Path, folder: Path) -> Path:
    return _from_debian(folder, "ripgrep", "usr/bin/rg")


@cached
def eatmydata(cache: Path, folder: Path) -> Path:
    """A library that, when preloaded, turns a program's syncs into no-ops."""
    return _from_debian(folder, "libeatmydata1", "usr/lib/*/libeatmydata.so")


@cached
def linux(cache: Path, folder: Path) -> Path:
    archive = _from_debian(folder, "linux-source-6.1", "usr/src/linux-source-6.1.tar.xz")
    _run(folder, "tar", "--extract", "--file", archive)
    archive.unlink()
    tree = folder / "linux-source-6.1"
    rules = tree / ".gitignore"  # Debian adds rules that ignore everything but its own folder
    rules.write_text(rules.read_text().partition("\n/*\n")[0] + "\n")
    return tree


def _from_debian(folder: Path, package: str, wanted: str) -> Path:
    _run(folder, "apt-get", "download", "--quiet", package)
    (archive,) = folder.glob("*.deb")
    _run(folder, "dpkg-deb", "--extract", archive, ".")
    archive.unlink()
    (found,) = folder.glob(wanted)
    return found


def _from_npm(cache: Path, folder: Path, manifest: dict[str, Any]) -> Path:
    (folder / "package.json").write_text(json.dumps(manifest))
    path = f"PATH={node(cache).parent}{os.pathsep}{os.environ['PATH']}"
    _run(folder, "env", path, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
    return folder / "node_modules"


def _run(folder: Path, *command: str | Path) -> None:
    if not shutil.which(command[0]):
        sys.exit(f"The benchmark needs {command[0]} to install {folder.name}.")
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
