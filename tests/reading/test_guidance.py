"""A call that goes wrong in a way that models often do is told the way on."""

import os

import pytest
from PIL import Image

from tests.documents.samples import saved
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
    code = "INVALID_INPUT" if os.name == "nt" and tool != "move" else "NOT_FOUND"  # no name there can hold *
    assert advice in server.fails(code, tool, **arguments).text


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


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("search_text", {"searchPattern": "one|two"}, "isRegex: true"),
        ("search_text", {"searchPattern": "one", "pattern": "py"}, "use **/name/**"),
        ("search_text", {"searchPattern": "one", "pattern": "views/*.py"}, "starts with **/"),
        ("search_text", {"searchPattern": "one", "pattern": "*.bin"}, "treat it as text)"),
        ("search_text", {"searchPattern": "two", "pattern": "*.py"}, "No matches."),
        ("find_files", {"pattern": "view"}, "folders that fit: app/views/"),
        ("find_files", {"pattern": "views/*.py"}, "starts with **/"),
        ("find_files", {"pattern": "*.py,*.pyi"}, "*.{c,h}; for a folder's files use **/name/**"),
        ("find_files", {"pattern": "*.rs"}, "No matches."),
    ],
)
def test_a_search_that_finds_nothing_ends_with_the_likely_reason(server, root, tool, arguments, advice):
    make(root, {"app/views/a.py": "one\n", "a.bin": b"\0"})
    assert server.ok(tool, **arguments).text.endswith(advice)


@pytest.mark.parametrize("output", ["lines", "files", "counts"])
def test_a_search_names_the_encodings_that_it_went_by(server, root, output):
    make(root, {encoding: "café\n".encode(encoding) for encoding in ("cp1252", "utf-8")})
    make(root, {"wide": "\ufeffcafé\n".encode("utf-16-be")})
    result = server.ok("search_text", searchPattern="caf", output=output)
    assert result.text.endswith("// encoding: cp1252 is cp1252, wide is utf-16-be")


def test_text_is_found_however_its_accents_are_stored(server, root):
    make(root, {"a": "Zürich\n", "b": "Zu\u0308rich\n", "c": "Zurich\n"})
    for typed in ("zürich", "zu\u0308rich"):
        assert server.ok("search_text", searchPattern=typed, output="files").lines == ["a", "b"]
    assert "2 matches" in server.ok("replace_text", searchPattern="Zürich", replacement="Bern").text
    assert (root / "b").read_bytes() == b"Bern\n"


def test_a_screenshot_is_found_by_its_name_as_typed(server, root):
    make(root, {"at 9.41\u202fAM.png": ""})
    assert server.ok("find_files", pattern="9.41 AM").lines == ["at 9.41\u202fAM.png"]


def test_line_numbers_copied_into_an_edit_are_pointed_out(server, root):
    make(root, {"a": "one\ntwo\n"})
    quoted = server.ok("read", path="a", lineNumbers=True).text
    server.fails("line number", "edit", path="a", edits=[{"oldText": quoted, "newText": ""}])


@pytest.mark.parametrize(
    ("noted", "taken"), [("2025:07:14 10:00:59", "2025-07-14T10:00:59"), ("0000:00:00 00:00:00", None)]
)
def test_stat_says_when_a_photo_was_taken(server, root, noted, taken):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = noted
    make(root, {"a.jpg": saved(Image.new("L", (8, 4)), "jpeg", exif=exif)})
    facts = server.ok("stat", path="a.jpg").value
    assert (facts["width"], facts.get("taken")) == (8, taken)


def test_a_rename_is_not_led_into_flattening_case(server, root):
    make(root, {"a": "cart = Cart()"})
    assert "each spelling in turn" in server.ok("replace_text", searchPattern="cart", replacement="bag").text


def test_a_long_file_says_how_long_before_it_is_paged_through(server, root):
    make(root, {"a.log": "started\n" * 200_000})
    assert "1,600,000 bytes: search_text" in server.ok("read", path="a.log").text


def test_a_long_move_is_summed_up_and_history_shows_both_names(server, root):
    make(root, {f"{number}.jpg": "" for number in range(21)} | {"a.csv": ""})
    moves = [{"source": "*.jpg", "destination": "photos/"}, {"source": "*.csv", "destination": "tables/"}]
    assert "in all: 21 into photos/, 1 into tables/" in server.ok("move", moves=moves).text
    assert "0.jpg → photos/0.jpg" in server.ok("undo", list=True).lines[0]


def test_a_missed_apostrophe_points_to_the_curly_one(server, root):
    make(root, {"a": "the tenant’s deposit"})
    assert "’" in server.ok("search_text", searchPattern="tenant's").text
