"""Only the sandbox opens users' paths, only the executor writes them, and no tool is left unlisted.

The first two rules are checked in the source, which shows a slip but not a disguise.
"""

import ast
import re
from functools import cache
from importlib import import_module
from inspect import getmodule, getsource
from pathlib import Path
from pkgutil import iter_modules

import pytest

import filesystem_mcp
from filesystem_mcp.tools import native

PACKAGE = Path(filesystem_mcp.__file__).parent

USES_PATHS = re.compile(
    r"""open | io\.(open|FileIO) | codecs\.open | pathlib\.Path | glob\.i?glob
      | (fileinput|shutil|tempfile)\.\w+
      | os\.(access|chdir|f?walk|listdir|l?stat|open|readlink|scandir|statvfs|\w+xattr)
      | os\.(l?chmod|l?chown|(sym|un)?link|makedirs|mk\w+|remove\w*|renames?|replace|rmdir|truncate|utime)
      | os\.path\.(l?exists|get\w+|is(dir|file|link|mount)|realpath|samefile)""",
    re.VERBOSE,
)
MAY_USE_PATHS = (
    "sandbox/",
    # The server's own files: the audit log, and the history folder with its journals and locks.
    *("changes/audit.py", "changes/claims.py", "changes/history.py", "changes/locks.py"),
    "changes/storage.py",
    *("changes/splices.py", "changes/writing.py"),  # these wrap descriptors that the sandbox opened
    *("clients/", "settings/folders.py"),  # what the operator names, before any call
    "search/index/stamps.py",  # the mount table
    "server/watching/events.py",  # whether a resolved folder can be watched
    "server/wire.py",  # the null device
)

WRITES = re.compile(
    r""".*\.(adopt_metadata|create_file|hard_link|make_special|make_writable|remove_file|remove_folder|rename)
      | .*folder(\(.*\))?\.(make_folder|make_link|replace)  # a plan or a string has these names too
      | .*\.open_file\(.*write=.*
      | .*\.(handles\.(copy_metadata|set_mode) | changes\.writing\.\w+)""",
    re.VERBOSE,
)
MAY_WRITE = (
    "sandbox/",  # which defines the operations
    *("changes/executor.py", "changes/journal.py", "changes/renames.py", "changes/splices.py"),
    *("changes/staging.py", "changes/writing.py"),
    *("changes/history.py", "changes/storage.py"),  # these drop old changes
)


@cache
def expressions_in(source):
    """Return each name, attribute and call, with what was imported spelt in full."""
    nodes = list(ast.walk(ast.parse(source)))
    imported = {
        alias.asname or alias.name: f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
        for node in nodes
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    used = {ast.unparse(node) for node in nodes if isinstance(node, ast.Name | ast.Attribute | ast.Call)}
    return {re.sub(r"^\w+", lambda first: imported.get(first[0], first[0]), text) for text in used}


def breaches(rule, source):
    return sorted(filter(rule.fullmatch, expressions_in(source)))


@pytest.mark.parametrize(
    ("rule", "allowed"), [(USES_PATHS, MAY_USE_PATHS), (WRITES, MAY_WRITE)], ids=["paths", "writes"]
)
def test_only_the_listed_modules_touch_the_disk(rule, allowed):
    found = {
        path.relative_to(PACKAGE).as_posix(): uses
        for path in PACKAGE.rglob("*.py")
        if (uses := breaches(rule, path.read_text("utf-8")))
    }
    assert {name: uses for name, uses in found.items() if not name.startswith(allowed)} == {}
    needless = [entry for entry in allowed if not any(name.startswith(entry) for name in found)]
    assert needless == []


@pytest.mark.parametrize(
    ("rule", "slip"),
    [
        (USES_PATHS, "open(location.path)"),
        (USES_PATHS, "from os.path import getsize as size; size(location.path)"),
        (USES_PATHS, "from pathlib import Path; Path(location.path).read_text()"),
        (WRITES, "call.trail.folder(location.parent).remove_file(location.name)"),
        (WRITES, "folder.replace(name, folder, other)"),
        (WRITES, "folder.open_file(name, write=True)"),
        (WRITES, "from filesystem_mcp.changes.writing import remove_tree; remove_tree(trail, location)"),
    ],
)
def test_a_slip_is_caught(rule, slip):
    assert breaches(rule, slip)


def test_every_tool_that_is_written_is_offered():
    modules = (import_module(f"{native.__name__}.{found.name}") for found in iter_modules(native.__path__))
    written = {module.TOOL.name for module in modules if hasattr(module, "TOOL")}
    assert sorted(tool.name for tool in native.TOOLS) == sorted(written)


def test_a_tool_that_plans_a_change_says_that_it_writes():
    """Or it would be offered under --read-only."""
    planners = {tool.name for tool in native.TOOLS if ".planning" in getsource(getmodule(tool.run))}
    assert planners == {tool.name for tool in native.TOOLS if tool.writes}
