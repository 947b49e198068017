import hashlib
import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from filesystem_mcp import __version__

ROOT = Path(__file__).resolve().parents[2]
PLUGINS = [".claude-plugin/plugin.json", ".github/plugin/plugin.json"]


def build(out, *options):
    subprocess.run(
        [sys.executable, ROOT / "packaging" / "build_bundle.py", "--out", out, *options], check=True
    )
    return out / "filesystem-mcp.mcpb"


def printed_settings(command, cwd, **variables):
    output = subprocess.check_output(
        [sys.executable, *command, "--print-config"], cwd=cwd, env=os.environ | variables
    )
    settings = json.loads(output)
    return [Path(root).resolve() for root in settings["allowedRoots"]], settings["readOnly"]


@pytest.mark.parametrize("manifest", [*PLUGINS, "server.json", "packaging/bundle/manifest.json"])
def test_each_manifest_has_the_packages_version(manifest):
    assert json.loads((ROOT / manifest).read_bytes())["version"] == __version__


@pytest.mark.parametrize("manifest", PLUGINS)
def test_a_plugin_allows_the_project_and_nothing_else(manifest, tmp_path):
    project = tmp_path / "mon été"
    project.mkdir()
    arguments = json.loads((ROOT / manifest).read_bytes())["mcpServers"]["filesystem"]["args"]
    own = arguments[arguments.index("filesystem-mcp") + 1 :]
    roots, _ = printed_settings(["-m", "filesystem_mcp", *own], project, CLAUDE_PROJECT_DIR=str(project))
    assert roots == [project.resolve()]


@pytest.mark.parametrize("read_only", [True, False])
def test_the_bundle_starts_with_the_users_choices(read_only, tmp_path, home):
    unpacked = tmp_path / "unpacked"
    with zipfile.ZipFile(build(tmp_path)) as archive:
        archive.extractall(unpacked)
    server = json.loads((unpacked / "manifest.json").read_bytes())["server"]
    (switch,) = server["mcp_config"]["env"]
    variables = {switch: json.dumps(read_only), "PYTHONPATH": str(unpacked / "src")}
    assert printed_settings([server["entry_point"], home], unpacked, **variables) == (
        [home.resolve()],
        read_only,
    )
    pins = tomllib.loads((unpacked / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["uv"]
    assert any(pin.startswith("mcp==") for pin in pins["constraint-dependencies"])


def test_a_release_lists_the_bundle_by_its_hash(tmp_path):
    bundle = build(tmp_path, "--release", "com.example/files", "https://example.com/files.mcpb")
    server = json.loads((tmp_path / "server.json").read_bytes())
    (package,) = server["packages"]
    assert (server["name"], package["identifier"]) == ("com.example/files", "https://example.com/files.mcpb")
    assert package["fileSha256"] == hashlib.sha256(bundle.read_bytes()).hexdigest()
