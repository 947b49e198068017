"""Strategies and a real git, shared by the text tests."""

import os
import subprocess

from hypothesis import settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)

AWKWARD = [
    "a",
    "b",
    "c",
    "",
    " ",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "- ",
    "\\ x",
    "é\u2028\f",
    "\udce9",
    "x\ry",
]


def texts(endings=("\n", "\r\n"), lines=AWKWARD):
    line = st.tuples(st.sampled_from(lines), st.sampled_from(endings)).map("".join)
    return st.tuples(st.lists(line, max_size=14).map("".join), st.sampled_from(["", "", "a", "z"])).map(
        "".join
    )


def as_bytes(text):
    return text.encode(errors="surrogateescape")


def git(folder, *arguments, stdin=""):
    options = ["user.name=Test", "user.email=test@example.com", "core.autocrlf=false"]
    done = subprocess.run(
        ["git", *(part for option in options for part in ("-c", option)), *arguments],
        cwd=folder,
        input=as_bytes(stdin),
        capture_output=True,
        env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode(errors="surrogateescape")
