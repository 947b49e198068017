import os
import sys

import pytest

from filesystem_mcp.clients import files, setup
from filesystem_mcp.clients.setup import set_up
from filesystem_mcp.errors import StartupError
from tests.clients.reading import AWKWARD_FOLDERS, SECTIONS, entry_in

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows has no modes, and links need a privilege"
)
PACKAGED = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"


@pytest.fixture(autouse=True)
def _quick_command(monkeypatch):
    """test_launch.py covers the real command, which takes a process to work out."""
    monkeypatch.setattr(setup, "launch_command", lambda: ["server"])


@pytest.fixture
def cursor_file(home):
    path = home / ".cursor" / "mcp.json"
    path.parent.mkdir()
    path.write_bytes(b'{"mcpServers": {"other": {"command": "x"}}}')
    return path


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("client", SECTIONS)
def test_printing_gives_the_configuration_alone_and_writes_nothing(client, home, capsys):
    arguments = [*AWKWARD_FOLDERS, r"C:\Users\new\u1234", r"\\wsl$\Ubuntu", "${PROJECT}", "--read-only"]
    assert entry_in(set_up(client, arguments, write=False), client)["args"] == arguments
    assert capsys.readouterr().out == ""
    assert files_in(home) == set()


@pytest.mark.parametrize(
    ("client", "system", "expected"),
    [
        ("claude-desktop", "macOS", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("claude-desktop", "Windows", "AppData/Roaming/Claude/claude_desktop_config.json"),
        ("claude-desktop", "Linux", ".config/Claude/claude_desktop_config.json"),
        ("claude-code", "macOS", ".claude.json"),
        ("cursor", "Windows", ".cursor/mcp.json"),
        ("vscode", "macOS", "Library/Application Support/Code/User/mcp.json"),
        ("vscode", "Windows", "AppData/Roaming/Code/User/mcp.json"),
        ("visual-studio", "Windows", ".mcp.json"),
        ("copilot-cli", "Linux", ".copilot/mcp-config.json"),
        ("codex", "Linux", ".codex/config.toml"),
        ("gemini-cli", "Linux", ".gemini/settings.json"),
    ],
)
def test_writing_creates_the_clients_file(client, system, expected, home, monkeypatch):
    monkeypatch.setattr(files, "SYSTEM", system)
    assert str(home / expected) in set_up(client, ["/é"], write=True)
    assert files_in(home) == {expected}
    assert entry_in((home / expected).read_text(encoding="utf-8"), client)["args"] == ["/é"]


@pytest.mark.parametrize(
    ("client", "variable", "expected"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("copilot-cli", "COPILOT_HOME", "mcp-config.json"),
        ("codex", "CODEX_HOME", "config.toml"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("vscode", "XDG_CONFIG_HOME", "Code/User/mcp.json"),
    ],
)
def test_a_moved_file_is_followed(client, variable, expected, home, monkeypatch):
    monkeypatch.setattr(files, "SYSTEM", "Linux")
    monkeypatch.setenv(variable, str(home / "moved"))
    set_up(client, [], write=True)
    assert files_in(home) == {f"moved/{expected}"}


def test_the_packaged_claude_desktop_gets_its_own_file(home, monkeypatch):
    monkeypatch.setattr(files, "SYSTEM", "Windows")
    (home / PACKAGED).parent.mkdir(parents=True)
    set_up("claude-desktop", [], write=True)
    assert files_in(home) == {PACKAGED}


def test_each_change_keeps_a_backup_and_a_repeat_changes_nothing(cursor_file):
    original = cursor_file.read_bytes()
    assert "mcp.json.bak" in set_up("cursor", ["/a"], write=True)
    assert "already" in set_up("cursor", ["/a"], write=True)
    first = cursor_file.read_bytes()
    set_up("cursor", ["/b"], write=True)
    assert sorted(os.listdir(cursor_file.parent)) == ["mcp.json", "mcp.json.2.bak", "mcp.json.bak"]
    assert cursor_file.with_name("mcp.json.bak").read_bytes() == original
    assert cursor_file.with_name("mcp.json.2.bak").read_bytes() == first
    assert entry_in(cursor_file.read_text(), "cursor")["args"] == ["/b"]


@posix_only
def test_a_linked_file_keeps_its_link_and_mode(cursor_file, home):
    target = cursor_file.rename(home / "dotfile")
    target.chmod(0o640)
    cursor_file.symlink_to(target)
    set_up("cursor", ["/a"], write=True)
    assert cursor_file.is_symlink()
    assert entry_in(target.read_text(), "cursor")["args"] == ["/a"]
    assert {path.stat().st_mode & 0o777 for path in cursor_file.parent.iterdir()} == {0o640}


@pytest.mark.parametrize(
    ("client", "content", "reason"),
    [
        ("cursor", b'{/* a\nb */\n"a": 1 "b": 2}', "line 3"),
        ("cursor", b'{"a": 1} /* open', "line 1"),
        ("cursor", b"{,}", "line 1"),
        ("cursor", b"[]", "object"),
        ("cursor", b'{"mcpServers": []}', "mcpServers"),
        ("cursor", b'{"a": "Jos\xe9"}', "UTF-8"),
        pytest.param("cursor", b"[" * 100_000, "recursion|Stack|line 1", id="deep"),
        ("codex", b"a = 1\nb = \n", "line 2"),
        ("codex", b"[a]\nb = 1\nb = 2\n", "exists"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(client, content, reason, home):
    set_up(client, [], write=True)
    (name,) = files_in(home)
    (home / name).write_bytes(content)
    with pytest.raises(StartupError, match=rf"\A.* was left alone: .*({reason}).*\Z"):
        set_up(client, ["/a"], write=True)
    assert files_in(home) == {name}
    assert (home / name).read_bytes() == content


def test_a_read_only_file_is_left_alone(cursor_file):
    cursor_file.chmod(0o444)
    with pytest.raises(StartupError, match="read-only"):
        set_up("cursor", [], write=True)
    assert b"filesystem" not in cursor_file.read_bytes()


def test_a_full_disk_leaves_the_file_whole(cursor_file, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    original = cursor_file.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StartupError, match="No space"):
        set_up("cursor", [], write=True)
    assert os.listdir(cursor_file.parent) == ["mcp.json"]
    assert cursor_file.read_bytes() == original


def test_what_the_client_saves_meanwhile_is_not_overwritten(cursor_file, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _descriptor: cursor_file.write_bytes(b'{"newer": 1}'))
    with pytest.raises(StartupError, match="another program"):
        set_up("cursor", [], write=True)
    assert cursor_file.read_bytes() == b'{"newer": 1}'


@pytest.mark.parametrize(
    ("client", "argument", "message"),
    [
        ("vscode", "/a/${HOME}", "variable"),
        ("claude-code", "/a/${b:-c}", "variable"),
        ("gemini-cli", "/a/$HOME", "variable"),
        ("copilot-cli", "/a/$HOME", "variable"),
        ("cursor", "/Jos\udce9", "Unicode"),
        ("cursor", "--port=8000", "stdio"),
        ("visual-studio", "/a", "on Windows"),
        ("emacs", "/a", "claude-desktop, claude-code"),
    ],
)
def test_what_cannot_work_is_refused(client, argument, message, home, monkeypatch):
    monkeypatch.setattr(files, "SYSTEM", "Linux")
    with pytest.raises(StartupError, match=message):
        set_up(client, [argument], write=True)
    assert files_in(home) == set()


@pytest.mark.parametrize(
    ("client", "folder"), [("claude-desktop", "/${HOME}"), ("codex", "/${HOME}"), ("vscode", "/$HOME")]
)
def test_dollars_that_a_client_leaves_alone_are_allowed(client, folder):
    assert entry_in(set_up(client, [folder], write=False), client)["args"] == [folder]
