"""A call that goes wrong in a way that models often do is told the way on."""

import pytest

from tests.support.files import make


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("read", {"path": "a", "offset": 5}, "Did you mean 'startLine'"),
        ("search_text", {"query": "a"}, "Did you mean 'searchPattern'"),
        ("list", {"recursive": True}, "Did you mean 'maxDepth'"),
        ("edit", {"path": "a", "edits": [{"old_string": "a"}]}, "Did you mean 'oldText'"),
        ("edit", {"path": "a", "old_text": "a"}, "inside 'edits', a list of {oldText, newText"),
        ("move", {"source": "a"}, "inside 'moves'"),
        ("move", {"dryRun": True}, "'dryRun'. There are: moves, copy, overwrite."),
    ],
)
def test_an_unknown_argument_gets_good_advice_or_none(server, tool, arguments, advice):
    assert advice in server.fails("INVALID_INPUT", tool, **arguments).text


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("delete", {"paths": ["*.tmp"]}, "no wildcards"),
        ("search_text", {"path": "*.tmp", "searchPattern": "a"}, "no wildcards"),
        ("move", {"moves": [{"source": "*.tmp", "destination": "old"}]}, "end the destination with /"),
    ],
)
def test_a_glob_in_place_of_a_path(server, root, tool, arguments, advice):
    make(root, {"a.tmp": "a"})
    assert advice in server.fails("NOT_FOUND", tool, **arguments).text


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"searchPattern": "one|two"}, "isRegex: true"),
        ({"searchPattern": r"f\(one"}, "isRegex: true"),
        ({"searchPattern": "one", "pattern": "b/*.py"}, "starts with **/"),
        ({"searchPattern": "one", "pattern": "*.py,*.pyi"}, "*.{c,h}"),
        ({"searchPattern": "(one)", "isRegex": True, "replacement": r"\1s"}, "a group is $1"),
    ],
)
def test_a_replacement_that_was_meant_otherwise(server, root, arguments, advice):
    make(root, {"a/b/c.py": "f(one)\n"})
    assert advice in server.ok("replace_text", **{"replacement": "x", "dryRun": True} | arguments).text


def test_a_plain_miss_gets_no_advice(server, root):
    make(root, {"a.py": "one\n"})
    result = server.ok("replace_text", searchPattern="f(a.b[0])", replacement="x", pattern="*.py")
    assert result.text == "replace_text: 0 matches in 0 files\n// nothing needed to change"


def test_binary_files_are_told_from_their_copies(server, root):
    make(root, {"a": b"\0one", "copy": b"\0one", "other": b"\0two"})
    assert "are identical" in server.fails("binary", "diff", a="a", b="copy").text
    assert "differ" in server.fails("binary", "diff", a="a", b="other").text


def test_a_replacement_never_spreads_over_several_roots(start, root):
    make(root, {"code/a": "old", "letters/a": "old"})
    server = start(root / "code", root / "letters")
    refused = server.fails("INVALID_INPUT", "replace_text", searchPattern="old", replacement="new")
    assert "code, letters" in refused.text
    server.ok("replace_text", searchPattern="old", replacement="new", path="code")
    assert [(root / name / "a").read_text() for name in ("code", "letters")] == ["new", "old"]
