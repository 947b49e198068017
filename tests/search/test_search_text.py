import os
import random
import shutil
import subprocess
import sys

import pytest

from filesystem_mcp.text.lines import BLOCK_SIZE
from tests.documents.samples import pdf
from tests.support.files import UNPRIVILEGED, make, needs_modes


def hits(server, pattern, /, **arguments):
    pages = server.pages("search_text", searchPattern=pattern, **arguments)
    return [(match["file"], match["line"]) for page in pages for match in page.data["matches"]]


def test_text_and_data(server, root):
    make(root, {"src/a.py": "one\né two TWO\nthree\n"})
    result = server.ok("search_text", searchPattern="two", path="src")
    assert result.text == "src/a.py:2: é two TWO"
    assert result.data == {
        "matches": [{"file": "a.py", "line": 2, "column": 2, "content": "é two TWO", "matchCount": 2}],
        "totalMatches": 1,
        "filesScanned": 1,
        "filesMatched": 1,
    }
    assert "three" in server.ok("read", path=result.text.partition(":")[0]).text


def test_context_is_merged_and_groups_are_set_apart(server, root):
    make(root, {"f": "a\nx\nx\nb\nc\nd\nx\n"})
    result = server.ok("search_text", searchPattern="x", context=1)
    assert result.lines == ["f-1- a", "f:2: x", "f:3: x", "f-4- b", "--", "f-6- d", "f:7: x"]
    assert [(m["before"], m["after"]) for m in result.data["matches"]] == [
        (["a"], ["x"]),
        (["x"], ["b"]),
        (["d"], []),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_every_encoding_and_line_end(server, root, encoding, ending):
    make(root, {"f.csv": ending.join(["Café;9 €", "thé;8", ""]).encode(encoding)})
    assert server.ok("search_text", searchPattern="CAFÉ;9 €").lines == ["f.csv:1: Café;9 €"]
    assert hits(server, r"^caf.;\d .$|^th.;8$", isRegex=True) == [("f.csv", 1), ("f.csv", 2)]


def test_a_stray_byte_hides_nothing_in_a_utf8_log(server, root):
    make(root, {"log": "José\n".encode() + "José\n".encode("cp1252")})
    assert hits(server, "josé") == [("log", 1), ("log", 2)]


def test_a_regex_goes_past_a_byte_that_no_encoding_explains(server, root):
    make(root, {"log": "said “hi”\n".encode() + b"user=Jos\xe9 failed\nretry\xa7\n"})
    assert hits(server, "user=.* failed", isRegex=True) == [("log", 2)]
    assert hits(server, "retry", wholeWord=True) == [("log", 3)]


def test_binary_files_are_counted_and_an_encoding_includes_them(server, root):
    make(root, {"wide": "price".encode("utf-16-le"), "cyrillic": "цена".encode("cp1251")})
    result = server.ok("search_text", searchPattern="price")
    assert (result.lines, result.data["skippedBinary"]) == (["No matches."], 1)
    server.fails("binary", "search_text", searchPattern="price", path="wide")
    assert hits(server, "price", encoding="utf-16-le") == [("wide", 1)]
    assert hits(server, "ЦЕНА", encoding="cp1251") == [("cyrillic", 1)]


def test_whole_words_beyond_ascii(server, root):
    make(root, {"f": "lan\nélan\nlané\nlan_\nplan (lan)\nlanding\n"})
    assert hits(server, "lan", wholeWord=True) == [("f", 1), ("f", 5)]
    assert hits(server, "lan|landing", wholeWord=True, isRegex=True) == [("f", 1), ("f", 5), ("f", 6)]


def test_a_whole_word_after_many_that_are_not(server, root):
    make(root, {"min.js": "var myid=1;" * 40_000 + "é id=2\nmyid\nid\n"})
    query = {"searchPattern": "id.*", "isRegex": True, "wholeWord": True}
    matches = server.ok("search_text", **query).data["matches"]
    assert [(match["line"], match["column"]) for match in matches] == [(1, 440_002), (3, 0)]
    server.ok("replace_text", **query, replacement="<$&>")
    assert (root / "min.js").read_text("utf-8").endswith("myid=1;é <id=2>\nmyid\n<id>\n")


def test_files_and_counts(server, root):
    make(root, {"a": "x\nx x\n", "b": "y\n", "c": "x\n" * BLOCK_SIZE + "y" * 9 * BLOCK_SIZE})
    assert server.ok("search_text", searchPattern="x", output="files").lines == ["a", "c"]
    make(root, {"c": ("x\n" + "y" * 999 + "\n") * 40_000})
    counts = server.ok("search_text", searchPattern="x", output="counts")
    assert (counts.lines, counts.data["totalMatches"]) == (["a: 2", "c: 40000"], 40_002)


def test_naming_a_file_bypasses_the_filters(server, root):
    make(root, {".hidden/[x] y.md": "word", ".gitignore": "*.md"})
    assert hits(server, "word") == []
    assert hits(server, "word", path=".hidden/[x] y.md", pattern="*.py") == [("[x] y.md", 1)]


@pytest.mark.parametrize(
    "offset", [0, BLOCK_SIZE - 3, 2 * BLOCK_SIZE - 4, 3 * BLOCK_SIZE + 5, 5 * BLOCK_SIZE]
)
def test_a_line_longer_than_a_block(server, root, offset):
    make(root, {"f": "first\n" + "." * offset + "needle" + "." * (5 * BLOCK_SIZE - offset) + "\nneedle\n"})
    long, short = server.ok("search_text", searchPattern="needle", path="f", context=1).data["matches"]
    assert (long["line"], long["column"], long["before"], long["after"]) == (2, offset, ["first"], ["needle"])
    assert "needle" in long["content"]
    assert len(long["content"]) < 600
    assert short["line"] == 3
    assert hits(server, r"^\.+$|^\.{5}needle|\.$", isRegex=True, path="f") == [("f", 2)] * (
        offset < 5 * BLOCK_SIZE
    )


@pytest.mark.parametrize("timeout", ["30", "0.000001"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_pages_of_a_big_file_lose_and_repeat_nothing(start, root, timeout, encoding):
    chance = random.Random(1)
    lines = [f"{'ERROR' if chance.random() < 0.2 else 'fine'} {n} {'.' * 400 * 50}" for n in range(1, 200)]
    make(root, {"a": "ERROR", "big": "\n".join(lines).encode(encoding), "z": "ERROR"})
    server = start(root, "--timeout", timeout, "--max-output", "9000")
    expected = [number for number, line in enumerate(lines, 1) if "ERROR" in line]
    assert hits(server, "error") == [("a", 1), *(("big", number) for number in expected), ("z", 1)]
    pages = server.pages("search_text", searchPattern="error", path="big", context=2)
    assert max(len(page.text) for page in pages) <= 9000
    matches = [match for page in pages for match in page.data["matches"]]
    assert [match["line"] for match in matches] == expected
    for match in matches:
        numbers = [int(text.split()[1]) for text in (*match["before"], match["content"], *match["after"])]
        assert numbers == list(range(max(match["line"] - 2, 1), min(match["line"] + 2, len(lines)) + 1))


@pytest.mark.parametrize("path", [".", "lease.pdf"])
def test_scanned_pages_among_others_are_not_passed_over_in_silence(server, root, path):
    make(root, {"lease.pdf": pdf("cover", lambda canvas: canvas.rect(72, 72, 300, 300))})
    result = server.ok("search_text", searchPattern="rent", path=path)
    assert result.lines == ["No matches."]
    assert "lease.pdf: Page 2 has no text (scanned?)" in result.text


def test_a_document_that_time_cut_short_is_left_to_the_next_page(start, server, root):
    make(root, {"a.txt": "mug", "b.pdf": pdf("mug")})
    script = (
        "import filesystem_mcp.documents.isolation as i; i._GRACE_SECONDS = 0; import filesystem_mcp.__main__"
    )
    hurried = start(root, "--timeout", "0.000001", command=[sys.executable, "-c", script])
    first = hurried.ok("search_text", searchPattern="mug")
    assert (first.lines, "skipped" in first.text) == (["a.txt:1: mug"], False)
    assert server.ok("search_text", **first.next_call[1]).lines == ["b.pdf:2: [page 1] mug"]
    assert "b.pdf: The call ran out of time" in hurried.pages("search_text", **first.next_call[1])[0].text


def test_totals_and_the_link_to_all_results(server, root):
    make(root, {"f": "x\n" * 1200})
    pages = server.pages("search_text", searchPattern="x")
    assert [page.data["totalMatches"] for page in pages] == [1200] * 3
    assert "showing 501-1000 of 1200" in pages[1].text
    assert pages[0].blocks[1]["uri"] == pages[0].data["resourceUri"]
    make(root, {"f": "x\n" * 20_000})
    first = server.ok("search_text", searchPattern="x")
    assert "of at least" in first.text
    assert first.data["stoppedReason"] == "maxResults"


@pytest.mark.parametrize(
    ("pattern", "says"), [("(?<=a)b", "RE2"), ("(a", "missing )"), ("a\nb", "span lines"), (" ", "blank")]
)
def test_bad_patterns(server, pattern, says):
    server.fails(says, "search_text", searchPattern=pattern, isRegex=True)


@needs_modes
def test_an_unreadable_folder_costs_only_itself(start, root):
    server = start(root, command=UNPRIVILEGED)
    make(root, {"locked/a": "x", "open/b": "x", "secret": "x"})
    for name in ("locked", "secret"):
        (root / name).chmod(0)
    result = server.ok("search_text", searchPattern="x")
    (root / "locked").chmod(0o700)
    assert (result.lines, result.data["skippedInaccessible"]) == (["open/b:1: x"], 2)


def test_several_roots_are_all_searched_once(start, tmp_path):
    make(tmp_path, {"one/a": "x", "one/inner/b": "x", "two/c": "x"})
    server = start(tmp_path / "one", tmp_path / "two", tmp_path / "one/inner")
    pages = server.pages("search_text", searchPattern="x", maxResults=1)
    assert [page.lines[0] for page in pages] == ["one/a:1: x", "two/c:1: x", "inner/b:1: x"]


@pytest.mark.parametrize("names", [("note", "folder"), ("folder", "note")])
def test_a_root_that_cannot_be_listed_costs_only_itself(start, tmp_path, names):
    make(tmp_path, {"folder/found": "x", "note": ""})
    server = start(roots=[(tmp_path / name).as_uri() for name in names])
    for result in (
        server.ok("search_text", searchPattern="x"),
        server.ok("find_files", pattern="*"),
        server.ok("list"),
    ):
        assert "found" in result.lines[-1]
        assert "1 unreadable\n//   note: " in result.text


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
def test_a_tree_big_enough_for_workers_gives_ripgreps_lines(server, root):
    chance = random.Random(2)
    words = ["alloc", "Free", "free_all", "x1", "0xFF", "été", "{", "a.b", "", "\t", "return;"]
    text = lambda: "\n".join(" ".join(chance.choices(words, k=3)) for _ in range(chance.randrange(12)))  # noqa: E731
    make(root, {f"d{n % 13}/e{n % 7}/f{n}.c": text() + "\n" * (n % 2) + "." * 500 for n in range(1500)})
    for pattern in (
        "free_all alloc",
        r"^\s*return;$",
        r"0x[0-9A-F]+ (x1|\{)",
        "ÉTÉ été",
        r"^$",
        r"a\.b \S+ x\d",
    ):
        command = ["rg", "--no-config", "--line-number", "--ignore-case", "--path-separator=/", pattern, "."]
        output = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
        expected = sorted(
            (row.split(":")[0][2:], int(row.split(":")[1])) for row in os.fsdecode(output).splitlines()
        )
        assert hits(server, pattern, isRegex=True, maxResults=300) == expected
