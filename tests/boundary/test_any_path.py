"""Generated names and paths."""

import os
import shutil
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.boundary.support import found, link_folder, writing
from tests.support.files import contents, make, snapshot

EXAMPLES = int(os.environ.get("PATH_EXAMPLES", 30))
PIECES = [*"a~.%# -[é\xa0\u202f\u2028\x7f\x85🎉", "e\u0301", "%41", "x0A", "u2028", "one", "two"]
if os.name == "posix":
    PIECES += [*"\\\n\r\t\x1b:*|", "C:", "file:", "\\x5C", "\\xE9"]
if sys.platform == "linux":
    PIECES += ["\udce9", "\udcc3", "\udca9"]


def seeded(examples):
    checks = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(max_examples=examples, derandomize=True, deadline=None, suppress_health_check=checks)


def is_storable(name):
    return name not in (".", "..") and not (os.name == "nt" and name.endswith((".", " ")))


names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(is_storable)


@pytest.mark.parametrize("roots", [["one"], ["one", "two"]], ids=["one root", "two roots"])
def test_every_path_that_is_printed_leads_back_to_its_file(start, base, roots):
    make(base, {"one/": "", "two/": ""})
    root, server = base / "one", start(*(base / name for name in roots))

    @seeded(EXAMPLES)
    @given(st.lists(st.lists(names, min_size=1, max_size=2), min_size=1, max_size=6))
    def check(paths):
        shutil.rmtree(root)
        root.mkdir()
        for number, path in enumerate(paths):
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError, PermissionError):
                make(root, {"/".join(path): str(number)})
        printed = found(server)
        assert "\n".join(printed).splitlines() == printed
        absolute = [server.ok("stat", path=path).value["path"] for path in printed]
        for spellings in (printed, absolute):
            texts = [server.ok("read", path=path).lines[0].encode() for path in spellings]
            assert sorted(texts) == sorted(contents(root).values())

    check()


@pytest.mark.parametrize("with_links", [False, True], ids=["plain", "links"])
def test_no_path_leads_outside_or_to_a_secret(start, base, outside, with_links):
    root = base / "root"
    make(root, {"sub/file.txt": "fine", "file.txt": "fine", ".ssh/file.txt": "secret\n"})
    if with_links:
        for name, target in (("out", outside), ("sub/up", base), ("sub/top", root), ("keys", root / ".ssh")):
            link_folder(target, root / name)
    server, before = start(root), (snapshot(outside), snapshot(root / ".ssh"))
    starts = ["", "./", "/", "~/../base/", f"{root}/", f"{base}/", f"{root.as_uri()}/"]
    steps = [
        "..",
        ".",
        "",
        "%2E%2E",
        "..\\",
        "...",
        "sub",
        "root",
        "outside",
        ".ssh",
        "out",
        "up",
        "top",
        "keys",
    ]
    outcomes = set()

    @seeded(EXAMPLES * 5)
    @given(st.sampled_from(starts), st.lists(st.sampled_from(steps), max_size=5))
    def check(first, rest):
        # A leading empty name would make a path of two slashes, which on Windows names a host.
        path = first + "/".join([*rest, "file.txt"]).lstrip("/")
        result = server.call("read", path=path)
        assert "secret" not in result.lines
        outcomes.add(result.is_error)
        server.call("create", **writing(path, "fine"))

    check()
    assert outcomes == {False, True}
    assert (snapshot(outside), snapshot(root / ".ssh")) == before
    assert sorted(os.listdir(base)) == ["outside", "root"]
