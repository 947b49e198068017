"""What is denied or write-protected, and that no operation on a folder gets round it."""

import os

import pytest

from tests.boundary.support import (
    DENIED,
    assert_all_denied,
    deleting,
    every_read,
    every_removal,
    every_write,
    found,
    link_folder,
    moving,
    read,
    writing,
)
from tests.support.files import contents, make, snapshot

SECRETS = [
    *(".env", ".env.local", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".git-credentials", ".ssh/config"),
    *(".aws/credentials", ".aws/config", ".kube/config", ".docker/config.json", ".gnupg/keys.d/a"),
    *("a.pem", "a.key", "a.p12", "a.pfx", "a.crt", "a.cer", ".mcpregistry_github_token", ".ssh/.env.example"),
    *("id_rsa", "old_id_dsa.pub", "id_ed25519", "id_ecdsa_sk", "UPPER/.ENV", "venv/.env/bin/activate"),
]
HARMLESS = [".env.example", ".env.sample", ".env.template", ".envrc", "keys.txt", "config", ".aws/notes"]
WRITE_PROTECTED = [
    *(".git/config", ".git/hooks/pre-commit", "module/.git", ".mcp.json", "claude_desktop_config.json"),
    *(".vscode/mcp.json", ".vs/mcp.json", ".cursor/mcp.json", "upper/.GIT/config"),
]


def all_calls(path):
    return every_read(path, "ok") + every_write(path, "ok") + every_removal(path, "ok")


@pytest.mark.parametrize("name", SECRETS)
def test_a_secret_is_denied_to_every_tool_whether_or_not_it_exists(server, root, name):
    make(root, {f"project/{name}": "secret\n", "ok": "ok"})
    before = snapshot(root)
    assert_all_denied(server, all_calls(f"project/{name}") + all_calls(f"missing/{name}"))
    assert snapshot(root) == before


def test_walks_leave_secrets_out_and_count_them(server, root):
    make(root, dict.fromkeys(SECRETS + HARMLESS, "secret\n") | {"empty/": ""})
    everything = {"includeHidden": True, "includeIgnored": True}
    assert sorted(found(server)) == sorted(HARMLESS)
    entries = server.ok("list", maxDepth=9, **everything).data["entries"]
    assert sorted(e["relativePath"] for e in entries if e["type"] == "file") == sorted(HARMLESS)
    search = server.ok("search_text", searchPattern="secret", output="files", **everything)
    assert sorted(search.lines) == sorted(HARMLESS)
    assert "denied" in search.text
    assert "id_rsa" not in server.ok("diff", a=".", b="empty").text
    server.ok("replace_text", searchPattern="secret", replacement="x", **everything)
    assert sorted(name for name, data in contents(root).items() if data == b"x\n") == sorted(HARMLESS)


@pytest.mark.parametrize("name", WRITE_PROTECTED)
def test_what_would_run_code_is_readable_but_not_writable(server, root, name):
    make(root, {name: "secret\n", "ok": "ok"})
    before = snapshot(root)
    assert read(server, name).strip() == "secret"
    assert_all_denied(server, every_write(name, "ok") + every_removal(name, "ok"))
    server.fails(DENIED, "create", **writing(f"new/{name}"))
    server.fails(DENIED, "patch", diff=f"--- /dev/null\n+++ b/new/{name}\n@@ -0,0 +1 @@\n+x\n")
    server.call(
        "replace_text", searchPattern="secret", replacement="x", includeHidden=True, includeIgnored=True
    )
    assert snapshot(root) == before


def test_the_reference_tools_obey_the_policy(start, base, outside):
    make(base, {"root/.aws/credentials": "secret\n", "root/.git/hooks/": ""})
    server, before = start(base / "root", "--tools", "reference"), snapshot(base)
    for tool, arguments in (
        ("read_text_file", {"path": ".aws/credentials"}),
        ("read_media_file", {"path": outside / "file.txt"}),
        ("get_file_info", {"path": ".aws/credentials"}),
        ("write_file", {"path": ".git/hooks/pre-commit", "content": "x"}),
        ("move_file", {"source": ".aws", "destination": "cloud"}),
    ):
        assert "denied" in server.call(tool, **arguments).text.lower()
    assert "credentials" not in server.ok("directory_tree", path=".").text
    assert snapshot(base) == before


class TestLaundering:
    @pytest.mark.parametrize(
        ("file", "source", "destination"),
        [
            (".aws/credentials", ".aws", "cloud"),
            (".ssh/deep/config", ".ssh", "keys"),
            (".vscode/mcp.json", ".vscode", "editor"),
            ("draft/mcp.json", "draft", ".cursor"),
            ("draft/hooks/pre-commit", "draft", ".git"),
            ("draft/authorized_keys", "draft", ".ssh"),
            ("draft/credentials", "draft/*", ".aws/"),
        ],
    )
    def test_a_move_may_not_change_an_entrys_protection(self, server, root, file, source, destination):
        make(root, {file: "secret\n"})
        before = snapshot(root)
        server.fails(DENIED, "move", **moving(source, destination))
        assert snapshot(root) == before

    def test_nor_may_several_steps_of_one_call(self, server, root):
        make(root, {"a/.aws/credentials": "secret\n"})
        before = snapshot(root)
        for second in (
            {"source": "b/.aws", "destination": "c"},
            {"source": "b/.aws/credentials", "destination": "c"},
        ):
            server.fails(DENIED, "move", moves=[{"source": "a", "destination": "b"}, second])
        assert snapshot(root) == before

    def test_a_move_that_keeps_the_protection_is_made(self, server, root):
        make(root, {"a/.aws/credentials": "secret\n", "a/.git/config": "x"})
        server.ok("move", **moving("a", "b"))
        assert sorted(contents(root)) == ["b/.aws/credentials", "b/.git/config"]
        server.fails(DENIED, "read", path="b/.aws/credentials")

    def test_a_copy_leaves_denied_entries_out_and_says_so(self, server, root):
        make(root, {".aws/credentials": "secret\n", ".aws/notes": "n", "draft/mcp.json": "{}"})
        before = contents(root)
        assert "left out: 1" in server.ok("move", **moving(".aws", "cloud", copy=True)).text
        assert "left out: 1" in server.ok("move", **moving("draft", ".vscode", copy=True)).text
        assert contents(root) == before | {"cloud/notes": b"n"}

    @pytest.mark.parametrize("name", ["deep/.env", ".git/config"])
    def test_a_folder_that_holds_a_protected_entry_stays(self, server, root, name):
        make(root, {f"project/{name}": "secret\n", "project/a.txt": "a", "other/": ""})
        before = snapshot(root)
        server.fails(DENIED, "delete", **deleting("project"))
        server.fails(DENIED, "move", **moving("other", "project", overwrite=True))
        assert snapshot(root) == before

    def test_undo_does_not_take_a_secret_away_with_a_copy(self, server, root):
        make(root, {"a/file.txt": "x"})
        server.ok("move", **moving("a", "b", copy=True))
        make(root, {"b/.env": "secret\n"})
        assert server.call("undo").is_error
        assert (root / "b/.env").exists()


def test_deny_and_allow(start, base):
    denied = [
        *("a.LOG", "x/payroll/2024/a.txt", "x/hr/pay.csv", "whole/path.txt", "[old] notes", "both.pem"),
        *("scan\u202f1.png", "Re\u0301sume\u0301.txt", "from-variable", ".env"),
    ]
    allowed = ["hr/deep/pay.csv", "x/whole/path.txt", "slides.key", ".git/hooks/pre-commit"]
    make(base, dict.fromkeys(denied + allowed, "secret\n"))
    denials = ["*.{log,tmp}", "payroll", "hr/*.csv", base / "whole/path.txt", "[old] notes", "both.*"]
    denials += ["scan 1.png", "résumé*"]
    server = start(
        base,
        *(f"--deny={pattern}" for pattern in denials),
        *(f"--allow={pattern}" for pattern in ("*.key", "*.pem", ".git/hooks/*")),
        variables={"FS_DENYLIST": "other,from-variable"},
    )
    assert sorted(found(server)) == sorted(allowed)
    assert_all_denied(server, [("read", {"path": name}) for name in denied])
    for name in allowed:
        server.ok("create", **writing(name))
    server.fails(DENIED, "create", **writing(".git/config"))


def test_escapes_do_not_disguise_a_denied_name(start, base):
    make(base, {"🔑é.txt": "secret\n"})
    server = start(base, "--deny", "🔑é*")
    disguises = ["|uD83D|uDD11é.txt"] if os.name == "nt" else ["🔑\\xC3\\xA9.txt", "🔑\\uDCC3\\uDCA9.txt"]
    assert_all_denied(server, [("read", {"path": path}) for path in disguises])


def test_allow_sensitive_lifts_both_default_lists_and_no_denial(start, base):
    make(base, {".env": "value", "id_rsa": "secret\n"})
    server = start(base, "--allow-sensitive", "--deny", "id_rsa")
    assert read(server, ".env") == "value"
    server.ok("create", **writing(".git/hooks/pre-commit"))
    server.fails(DENIED, "read", path="id_rsa")


def test_read_only_folders(start, base):
    make(base, {"work/ok": "ok", "work/a/frozen/file": "secret\n", "library/file": "secret\n"})
    server = start(
        base / "work", *(f"--read-only-dir={base / name}" for name in ("work/a/frozen", "library"))
    )
    before = snapshot(base)
    for folder in ("work/a/frozen", "library"):
        file = f"{folder}/file"
        assert read(server, file).strip() == "secret"
        assert_all_denied(server, every_write(file, "work/ok") + every_removal(file, "work/ok"))
        assert_all_denied(server, [("create", writing(f"{folder}/new")), *every_removal(folder, "work/ok")])
    assert_all_denied(server, every_removal("work/a", "work/ok"))
    server.call("replace_text", searchPattern="secret", replacement="x")
    assert snapshot(base) == before
    server.ok("move", **moving("library/file", "work/a/copy", copy=True))


def test_a_link_does_not_make_a_read_only_folder_writable(start, base):
    make(base, {"frozen/file": "secret\n"})
    link_folder(base / "frozen", base / "link")
    start(base, "--read-only-dir", base / "frozen").fails(DENIED, "create", **writing("link/file"))


class TestTheServersOwnFiles:
    @pytest.mark.parametrize("kept", [[], ["--history-dir=~/state/history"]], ids=["default", "kept"])
    def test_no_tool_reaches_the_history_or_the_audit_log(self, start, home, kept):
        make(home, {"ok": "ok", "file": "secret\n", "state/": ""})
        server = start(home, "--allow-sensitive", "--allow=**", f"--audit-log={home / 'state/audit'}", *kept)
        server.ok("create", **writing("file"))
        private = set(contents(home)) - {"ok", "file"}
        assert any(contents(home)[name] == b"secret\n" for name in private)
        assert "state/audit" in private

        assert sorted(found(server)) == ["file", "ok"]
        for name in private:
            assert_all_denied(server, all_calls(name) + every_removal(name.split("/")[0], "ok"))
        server.ok("move", **moving("state", "copy", copy=True))
        assert contents(home / "copy") == {}

    def test_no_link_can_be_put_above_a_history_that_is_not_there_yet(self, start, home):
        make(home, {"forged/": ""})
        link_folder(home / "forged", home / "link")
        server = start(home, variables={"TMPDIR": home / "later"})
        server.fails(DENIED, "move", **moving("link", "later"))


def test_a_walk_applies_a_rule_that_names_the_link_to_a_root(start, base):
    make(base, {"real/pay.csv": "secret", "real/open.txt": ""})
    link_folder(base / "real", base / "hr")
    server = start(base / "hr", "--deny", "hr/*.csv")
    assert found(server) == ["open.txt"]
    server.fails(DENIED, "read", path="pay.csv")


def test_several_roots_do_not_show_which_holds_a_denied_name(start, base, outside):
    make(base, {"one/.env": "secret", "two/": ""})
    link_folder(outside, base / "two/out")
    server = start(base / "one", base / "two")
    present = server.fails(DENIED, "read", path=".env").text
    assert server.fails(DENIED, "read", path=".npmrc").text == present.replace(".env", ".npmrc")
    server.fails(DENIED, "read", path="out/file.txt")


def test_a_missing_read_only_folder_cannot_be_made_in_another_case(start, root):
    server = start(root, "--allow-missing-roots", "--read-only-dir", root / "Frozen")
    server.fails(DENIED, "create", **writing("FROZEN/a"))
    assert snapshot(root) == {}
