"""The checkout's own virtual environment, made on first use and whenever the dependencies change."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
_FOLDER = CHECKOUT / ".venv"
_PROGRAMS = _FOLDER / ("Scripts" if os.name == "nt" else "bin")


def program(name: str) -> str:
    return str(_PROGRAMS / name)


def prepare(*, for_development: bool) -> None:
    """Everything that the installer prints goes to stderr, since a client may be reading stdout."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this is what tells the user)
        sys.exit("filesystem-mcp needs Python 3.11 or later.")
    wanted = b"".join((CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    marker = _FOLDER / f"installed-{hashlib.sha256(wanted + os.fsencode(CHECKOUT)).hexdigest()[:16]}"
    if marker.with_suffix(".dev").exists() or (marker.exists() and not for_development):
        return
    print(f"Setting up {_FOLDER} ...", file=sys.stderr)
    project = ".[dev]" if for_development else "."
    install = ["-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", project]
    for command in ([sys.executable, "-m", "venv", str(_FOLDER)], [program("python"), *install]):
        if subprocess.run(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            sys.exit("The set-up failed: see the messages above.")
    for old in _FOLDER.glob("installed-*"):
        old.unlink()
    (marker.with_suffix(".dev") if for_development else marker).touch()
