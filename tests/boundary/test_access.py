"""Access is the configured folders, plus the client's Roots, plus grants, all within --root-boundary."""

import os
import subprocess

from tests.boundary.support import DENIED, link_folder, read, writing
from tests.support.client import COMMAND, choose, environment
from tests.support.files import make, posix_only

AGREE = choose(confirm=True)


def test_roots_are_ready_for_the_first_call_and_go_when_withdrawn(start, base):
    make(base, {"one/a.txt": "a", "two/b.txt": "b"})
    server = start(roots=[(base / "one").as_uri()])
    assert read(server, "a.txt") == "a"
    server.roots = [(base / "two").as_uri()]
    server.notify("notifications/roots/list_changed")
    server.fails(DENIED, "read", path=base / "one/a.txt")
    assert read(server, "b.txt") == "b"


def test_a_grant_for_reading_is_read_only(start, base, outside):
    make(base, {"root/": ""})
    server = start(base / "root", answer=AGREE)
    assert read(server, outside / "file.txt").strip() == "secret"
    server.answer = choose(confirm=False)
    server.fails(DENIED, "create", **writing(outside / "file.txt"))
    assert (outside / "file.txt").read_text() == "secret\n"
    server.answer = AGREE
    server.ok("create", **writing(outside / "file.txt"))
    assert len(server.questions) == 3


def test_what_is_never_granted(start, base, home):
    make(base, {"root/": "", "other/.env": "x", "library/a": "x", "payroll/a": "x", "vault/inner/a": "x"})
    make(home, {"a": "x"})
    server = start(
        *(base / "root", "--read-only-dir", base / "library", "--deny=payroll", "--deny", base / "vault"),
        answer=AGREE,
        roots=[home.as_uri(), (base / "vault/inner").as_uri()],
    )
    for path in ("other/.env", "payroll/a", "vault/inner/a", home / "a", f"{base.anchor}no-such-file"):
        server.fails(DENIED, "read", path=base / path)
    server.fails(DENIED, "create", **writing(base / "library/a"))
    assert server.questions == []


def test_a_wrong_user_name_does_not_ask_for_every_home(start, root):
    server = start(root, answer=choose(confirm=False))
    for homes in ("home", "Users"):
        server.fails(DENIED, "read", path=os.path.abspath(f"/{homes}/no-such-user/notes.txt"))
    assert server.questions == []


def test_a_root_that_is_no_path_costs_only_itself(start, base):
    make(base, {"a": "a"})
    server = start(roots=["file://[", base.as_uri()])
    assert read(server, "a") == "a"
    assert "not a valid file URI" in server.log


@posix_only
def test_a_path_that_leads_nowhere_asks_for_no_grant(start, root, outside):
    (outside / "loop").symlink_to("loop")
    server = start(root, answer=AGREE)
    for path in ("loop", "a/" * 2100):
        server.fails(DENIED, "read", path=outside / path)
    server.fails("too long", "read", path=outside / ("a/" * 200_000))
    assert server.questions == []


def test_a_link_gets_no_grant_for_a_denied_folder_or_one_beyond_the_boundary(start, base, outside):
    make(base, {"in/root/": "", "in/payroll/a": "x"})
    link_folder(base / "in/payroll", base / "in/harmless")
    link_folder(outside, base / "in/out")
    server = start(base / "in/root", "--deny=payroll", "--root-boundary", base / "in", answer=AGREE)
    for path in ("in/harmless/a", "in/out/file.txt"):
        server.fails(DENIED, "read", path=base / path)
    assert server.questions == []


def test_the_boundary_binds_folders_roots_and_grants(start, base, outside, home):
    make(base, {"in/root/a": "a", "in/other/b": "b"})
    boundary = f"--root-boundary={base / 'in'}"
    refused = subprocess.run(
        [*COMMAND, outside, boundary], input=b"", capture_output=True, env=environment(home)
    )
    assert (refused.returncode, b"--root-boundary" in refused.stderr) == (1, True)

    server = start(boundary, roots=[outside.as_uri(), (base / "in/root").as_uri()], answer=AGREE)
    assert read(server, "a") == "a"
    server.fails(DENIED, "read", path=outside / "file.txt")
    assert server.questions == []
    assert read(server, base / "in/other/b") == "b"
