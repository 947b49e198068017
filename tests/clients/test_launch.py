"""Starts the server as a client would: from the configuration alone, with no PATH, in any folder."""

import json
import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import filesystem_mcp
from filesystem_mcp.clients.launch import launch_command
from filesystem_mcp.errors import StartupError
from tests.clients.reading import SECTIONS, entry_in


def run(*arguments, **options):
    command = [sys.executable, "-m", "filesystem_mcp", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


async def read_note(entry, working_folder):
    server = StdioServerParameters(
        command=entry["command"], args=entry["args"], env={"PATH": ""}, cwd=working_folder
    )
    async with Client(server) as session:
        tools = {tool.name for tool in (await session.list_tools()).tools}
        return tools, (await session.call_tool("read", {"path": "note.txt"})).content[0].text


@pytest.mark.parametrize("client", SECTIONS)
def test_the_printed_configuration_starts_a_server_that_answers(client, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # what a pipe gets on Windows
    folder = tmp_path / "Mes données d'été"
    folder.mkdir()
    (folder / "note.txt").write_text("déjà vu", encoding="utf-8")
    project = tmp_path / "project"
    project.mkdir()
    (project / "filesystem_mcp.py").write_text("raise SystemExit('the project was imported')")

    printed = run("--setup", client, folder.name, "--read-only", cwd=tmp_path, check=True)
    tools, text = anyio.run(read_note, entry_in(printed.stdout, client), project)
    assert "déjà vu" in text
    assert "edit" not in tools


def test_the_command_writes_and_then_refuses_a_broken_file_in_one_line(home):
    path = home / ".cursor" / "mcp.json"
    run("--setup", "cursor", "--write", str(home), check=True)
    assert "--write" not in entry_in(path.read_text(encoding="utf-8"), "cursor")["args"]
    path.write_text("{")
    refused = run("--setup", "cursor", "--write", str(home))
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (1, "", 1)


def test_a_copy_that_is_not_installed_is_refused(tmp_path):
    package = Path(filesystem_mcp.__file__).parent
    shutil.copytree(package, tmp_path / package.name, copy_function=shutil.copyfile)  # Wine lacks CopyFile2
    assert "isn't installed" in run("--setup", "cursor", cwd=tmp_path).stderr


@pytest.fixture
def in_cache(tmp_path, monkeypatch):
    """Makes this process look as if uvx had started it. Returns the file that records its source."""
    (tmp_path / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "archive" / "environment"))
    monkeypatch.setattr(metadata, "distributions", lambda name: iter([metadata.Distribution.at(tmp_path)]))
    monkeypatch.setenv("UV", sys.executable)
    return tmp_path / "direct_url.json"


@pytest.mark.parametrize(
    ("record", "source"),
    [
        ({"url": "file:///a%20b", "dir_info": {}}, "file:///a%20b"),
        (
            {"url": "ssh://host/a", "vcs_info": {"vcs": "git", "commit_id": "abc"}, "subdirectory": "b"},
            "git+ssh://host/a@abc#subdirectory=b",
        ),
    ],
)
def test_a_cached_copy_is_started_from_its_source(record, source, in_cache):
    in_cache.write_text(json.dumps(record))
    command = launch_command()
    assert command[:3] == [os.environ["UV"], "tool", "run"]
    assert command[-3:] == ["--from", source, "filesystem-mcp"]


@pytest.mark.usefixtures("in_cache")
def test_a_cached_copy_of_unknown_origin_is_refused():
    with pytest.raises(StartupError, match="cache"):
        launch_command()
