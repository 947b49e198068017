"""The installed command. Each run costs a start, so one run checks many settings."""

import json
import os
import subprocess

import pytest

from filesystem_mcp import __version__
from filesystem_mcp.settings.options import DECLARED
from tests.support.client import COMMAND, environment
from tests.support.files import make, posix_only

WRITERS = {"create", "delete", "edit", "move", "patch", "replace_text", "undo"}


@pytest.fixture
def run(home):
    def run(*arguments, cwd=home, **variables):
        command, env = [*COMMAND, *map(str, arguments)], environment(home, **variables)
        return subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True)

    return run


@pytest.fixture
def config(run):
    def config(*arguments, **options):
        done = run("--print-config", *arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"stderr": done.stderr}

    return config


def test_help_names_every_flag_and_variable(run):
    text = run("-h").stdout
    for declared in DECLARED:
        assert declared.variable in text
        assert not declared.flag or declared.flag in text


def test_the_version_is_a_bare_number(run):
    assert run("-v").stdout == run("--version").stdout == f"{__version__}\n"


def test_defaults(config):
    found = config()
    assert (found["transport"], found["readOnly"], found["apiKey"]) == ("stdio", False, None)
    assert (found["allowedRoots"], found["stderr"]) == ([], "")
    assert set(found["tools"]) > WRITERS
    assert found["limits"] == {
        "maxFileSizeBytes": 10 * 2**20,
        "maxOutputChars": 50_000,
        "timeoutSeconds": 30,
        "historySizeBytes": 2**30,
    }


def test_every_variable_is_read_and_secrets_are_masked(config, home):
    make(home, {"a/": "", "b/": ""})
    values = {
        "FS_ALLOWED_DIRS": [str(home / "a")],
        "FS_READ_ONLY_DIR": [str(home / "b")],
        "FS_ROOT_BOUNDARY": [str(home)],
        "FS_DENYLIST": ["*.{bak,tmp}", "private/**"],
        "FS_ALLOWLIST": [".npmrc"],
        "FS_MAX_FILE_SIZE": 2**21,
        "FS_MAX_WATCHERS": 3,
        "FS_MAX_OUTPUT": 9000,
        "FS_TIMEOUT": 0.5,
        "FS_LEGACY_ENCODING": "cp1251",
        "FS_HISTORY_SIZE": 0,
        "FS_HISTORY_DIR": str(home / "history"),
        "FS_AUDIT_LOG": str(home / "audit"),
        "FS_LOG_LEVEL": "warn",
        "FS_TOOLS": "native",
        "FS_PORT": 8123,
        "FS_HTTP_HOST": "::1",
        "FS_ALLOWED_HOSTS": ["a.test", "b.test"],
        "FS_ALLOWED_ORIGINS": ["c.test"],
        "FS_RATE_LIMIT_RPM": 5,
        "FS_TRUST_PROXY": "1",
        "FS_PUBLIC_URL": "https://a.test/mcp",
    }
    switches = ["FS_ALLOW_MISSING_ROOTS", "FS_ALLOW_SENSITIVE", "FS_READ_ONLY", "FS_NO_INDEX"]
    values |= dict.fromkeys([*switches, "FS_ALLOW_UNRESTRICTED_HOSTS"], True)
    texts = {name: ",".join(it) if isinstance(it, list) else it for name, it in values.items()}
    found = config(**texts, FS_API_KEY="secret" * 3, FS_REQUEST_STATE_KEY="secret" * 6)
    assert {name: found["settings"][name] for name in values} == values
    assert (found["transport"], found["apiKey"]) == ("http://[::1]:8123", "***")
    assert not WRITERS & set(found["tools"])
    assert "secret" not in str(found).replace(str(home), "")
    assert sorted(os.listdir(home)) == ["a", "b"]


def test_a_flag_beats_its_variable_but_lists_add_up(config):
    found = config("--timeout=5", "--deny", "a", "--deny", "b", FS_TIMEOUT=9, FS_DENYLIST="c")["settings"]
    assert (found["FS_TIMEOUT"], found["FS_DENYLIST"]) == (5, ["a", "b", "c"])


def test_folders_from_everywhere(config, home):
    make(home, dict.fromkeys(["relative/", "tilde/", "named/", "listed/"], ""))
    listed = os.pathsep.join([str(home / "listed"), str(home / "gone")])
    arguments = ["relative", "--read-only", "~/tilde", "${FOLDER}", "${UNSET}", "relative/"]
    found = config(*arguments, FOLDER=home / "named", FS_ALLOWED_DIRS=listed)
    assert found["allowedRoots"] == [str(home / name) for name in ("relative", "tilde", "named", "listed")]
    assert "gone" in found["stderr"]


def test_the_working_folder(config, home):
    make(home, {"project/pyproject.toml": "", "project/src/": ""})
    inner = home / "project" / "src"
    assert config("--allow-cwd", cwd=inner)["allowedRoots"] == [str(inner)]
    assert config(cwd=inner, FS_ALLOW_CWD_WALK=1)["allowedRoots"] == [str(inner.parent)]
    assert config("--walk-cwd", cwd=home)["allowedRoots"] == []


def test_a_number_out_of_range_warns_and_gives_the_default(config):
    found = config("--max-file-size", 5, FS_MAX_WATCHERS=0, FS_TIMEOUT="nan")
    assert (found["limits"]["maxFileSizeBytes"], found["limits"]["timeoutSeconds"]) == (10 * 2**20, 30)
    assert len(found["stderr"].splitlines()) == 3


@pytest.mark.parametrize(
    ("arguments", "variables", "phrase"),
    [
        (["--readonly"], {}, "--readonly"),
        (["--timeout"], {}, "--timeout"),
        (["--timeout", "soon"], {}, "must be a number"),
        (["--port", "70000"], {}, "65,535"),
        (["--tools", "all"], {}, "native, reference"),
        (["--legacy-encoding", "utf-16"], {}, "extends ASCII"),
        (["--write"], {}, "--setup"),
        ([], {"FS_READ_ONLY": "yes"}, "FS_READ_ONLY"),
        (["missing"], {}, "doesn't exist"),
        (["file"], {}, "not a folder"),
        ([".", "--root-boundary", "inner"], {}, "--root-boundary"),
    ],
)
def test_a_bad_start_is_one_line_and_status_1(run, home, arguments, variables, phrase):
    make(home, {"file": "", "inner/": ""})
    done = run(*arguments, **variables)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert phrase in line


@posix_only
def test_a_working_folder_that_is_gone_is_one_line_too(home):
    (home / "gone").mkdir()
    script = ["sh", "-c", 'rmdir ../gone && exec "$0" .', *COMMAND]
    done = subprocess.run(script, cwd=home / "gone", env=environment(home), capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].endswith("the working folder is gone")


def test_settings_reach_the_tools(start, root):
    make(root, {"a.txt": "Привет".encode("cp1251"), "a.bak": "", ".npmrc": "open", "kept/": ""})
    flags = ["--legacy-encoding", "cp1251", "--deny", "*.bak", "--allow", ".npmrc"]
    server = start(root, *flags, "--read-only-dir", root / "kept")
    assert server.ok("read", path="a.txt").lines == ["Привет"]
    assert server.ok("read", path=".npmrc").text == "open"
    server.fails("ACCESS_DENIED", "read", path="a.bak")
    server.fails("ACCESS_DENIED", "create", files=[{"path": "kept/a", "content": ""}])


def test_setup_passes_variables_on_in_their_place(run, home):
    done = run("--setup", "vscode", "${workspaceFolder}", ".", "${env:NOTES}", "${SET}", SET=home)
    arguments = json.loads(done.stdout)["servers"]["filesystem"]["args"]
    assert arguments[-4:] == ["${workspaceFolder}", str(home), "${env:NOTES}", "${SET}"]
