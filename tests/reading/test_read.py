import base64
import hashlib
import io
import os
from random import Random

import psutil
import pytest
from PIL import Image

from tests.documents.samples import saved
from tests.support.files import linux_only, make, posix_only

FIVE = "1\n2\n3\n4\n5\n"


def test_a_whole_read_is_the_file_once(server, root):
    make(root, {"a.md": "\ufeffone\r\ntwo\r\n"})
    result = server.ok("read", path="a.md")
    assert result.text == "\ufeffone\r\ntwo\r\n"
    _, link = result.blocks
    assert result.value == {
        "linesRead": 2,
        "totalLines": 2,
        "mimeType": "text/markdown",
        "kind": "text",
        "resourceUri": link["uri"],
    }
    assert (link["name"], link["size"]) == ("a.md", 13)
    assert "structuredContent" not in result.raw


@pytest.mark.parametrize(
    ("arguments", "lines", "following"),
    [
        ({"head": 2}, ["1", "2"], {"startLine": 3, "endLine": 4}),
        ({"head": 5}, list("12345"), None),
        ({"tail": 1}, ["5"], None),
        ({"tail": 5}, list("12345"), None),
        ({"tail": 9}, list("12345"), None),
        ({"startLine": 4}, ["4", "5"], None),
        ({"startLine": 2, "endLine": 2}, ["2"], {"startLine": 3, "endLine": 3}),
        ({"startLine": 10**9}, [""], None),
        ({"tail": 2, "lineNumbers": True}, ["4: 4", "5: 5"], None),
    ],
)
def test_slices(server, root, arguments, lines, following):
    make(root, {"a": FIVE.replace("\n", "\r\n")})
    result = server.ok("read", path="a", **arguments)
    assert result.lines == lines
    assert result.next_call == (following and ("read", {"path": "a", **following}))
    assert result.value.get("continuation", {}).get("args") == (following and result.next_call[1])
    assert result.value["hasMoreLines"] == (bool(following) or arguments.get("tail", 5) < 5)
    assert "totalLines" not in result.value


@pytest.mark.parametrize("arguments", [{}, {"head": 1}, {"tail": 1}, {"lineNumbers": True}])
def test_an_empty_file(server, root, arguments):
    make(root, {"a": ""})
    result = server.ok("read", path="a", **arguments)
    assert (result.text, result.value["linesRead"]) == ("", 0)


@pytest.mark.parametrize(
    "arguments",
    [{"head": 1, "tail": 1}, {"startLine": 3, "endLine": 2}, {"head": -1}, {"paths": ["b"]}, {"pages": "1"}],
)
def test_arguments_that_make_no_sense(server, root, arguments):
    make(root, {"a": FIVE})
    server.fails("INVALID_INPUT", "read", path="a", **arguments)


@pytest.mark.parametrize(("saved_as", "named"), [("cp1252", "cp1252"), ("utf-16", "utf-16-le")])
@pytest.mark.parametrize("arguments", [{}, {"head": 1}, {"tail": 1}])
def test_another_encoding_is_named(server, root, saved_as, named, arguments):
    make(root, {"a.csv": "café;€5".encode(saved_as)})
    result = server.ok("read", path="a.csv", **arguments)
    assert result.text == f"café;€5\n// encoding: {named}"


def test_the_encoding_can_be_given(server, root):
    make(root, {"a": "日本語".encode("shift_jis"), "b": "no BOM".encode("utf-16-le")})
    assert server.ok("read", path="a", encoding="Shift-JIS").lines == ["日本語"]
    assert "encoding" in server.fails("binary", "read", path="b").text
    assert server.ok("read", path="b", encoding="utf-16-le", tail=1).lines == ["no BOM"]
    server.fails("not a known text encoding", "read", path="a", encoding="klingon")


def test_hashes_of_the_text_and_of_the_file(server, root):
    make(root, {"a": FIVE})
    result = server.ok("read", path="a", tail=2, includeHash=True)
    for field, data in [("contentHash", b"4\n5"), ("fileHash", FIVE.encode())]:
        assert result.value[field] == hashlib.sha256(data).hexdigest()
        assert result.value[field] in result.text


def test_a_batch_answers_item_by_item(server, root):
    make(root, {"a": "one", "b/": "", ".env": "SECRET"})
    result = server.ok("read", paths=["a", "b", "c", ".env"])
    assert result.text.startswith("// a\none\n\n// b\n// Error: NOT_FILE")
    codes = [item.get("error", {}).get("code") for item in result.data["results"]]
    assert codes == [None, "NOT_FILE", "NOT_FOUND", "ACCESS_DENIED"]
    assert all(code in result.text for code in codes[1:])
    assert result.data["summary"] == {"total": 4, "succeeded": 1, "failed": 3}
    server.fails("NOT_FOUND", "read", paths=["c", "d"])


def test_a_batch_of_slices_is_budgeted_by_what_it_returns(server, root):
    make(root, dict.fromkeys("abc", "line\n" * 200_000))
    assert server.ok("read", paths=list("abc"), head=1).data["summary"]["succeeded"] == 3


@posix_only
@pytest.mark.parametrize("name", ["[...slug].tsx", "soon....md", "a; b.md", "aux.py"])
def test_odd_names_as_a_search_prints_them(server, root, name):
    make(root, {f"deep/{name}": "needle"})
    [path] = server.ok("search_text", searchPattern="needle", path="deep", output="files").lines
    assert server.ok("read", path=path).text == "needle"


def test_a_decomposed_name_is_found_by_its_composed_form(server, root):
    make(root, {"cafe\u0301.txt": "found"})
    assert server.ok("read", path="caf\u00e9.txt").text == "found"


@linux_only
def test_unprintable_names_are_paged_and_readable_as_listed(server, root):
    make(root, {os.fsdecode(b"a\xe9"): "1", "b\nc": "2", os.fsdecode(b"d\xe9"): "3"})
    rows = [result.lines[1] for result in server.pages("list", maxEntries=1)]
    assert [server.ok("read", path=row.partition("── ")[2]).text for row in rows] == ["1", "2", "3"]


@posix_only
def test_a_fifo_is_refused(server, root):
    os.mkfifo(root / "pipe")
    for tool, arguments in [("read", {"path": "pipe"}), ("query", {"path": "pipe"})]:
        server.fails("NOT_FILE", tool, **arguments)
    server.fails("NOT_FILE", "diff", a="pipe", b="pipe")


def test_a_huge_log_in_small_memory(start, hasty, root):
    with open(root / "big.log", "wb") as file:
        for number in range(20):
            file.write(b"%99d\n" % number * 100_000)
    server = start(root)
    server.ok("read", path="big.log", head=1)
    before = psutil.Process(server.process.pid).memory_info().rss
    assert server.ok("read", path="big.log", startLine=1_500_000, endLine=1_500_001).text.split()[:2] == [
        "14",
        "15",
    ]
    assert server.ok("read", path="big.log", tail=1, lineNumbers=True).text.split() == ["2000000:", "19"]
    assert len(server.ok("read", path="big.log").text) <= 50_000
    assert psutil.Process(server.process.pid).memory_info().rss - before < 50 * 2**20

    assert hasty.ok("read", path="big.log", tail=1).text.split() == ["19"]
    assert "time limit" in hasty.ok("read", path="big.log", startLine=1_500_000).text
    assert "no fileHash" in hasty.ok("read", path="big.log", head=1, includeHash=True).text


def test_a_photo_is_scaled_and_known_by_its_content(server, root):
    photo = Image.frombytes("RGB", (2400, 1600), Random(0).randbytes(2400 * 1600 * 3))
    make(root, {"photo": saved(photo, "JPEG", quality=95)})
    result = server.ok("read", path="photo")
    [block] = (block for block in result.blocks if block["type"] == "image")
    data = base64.b64decode(block["data"])
    assert len(data) <= 1_000_000
    assert max(Image.open(io.BytesIO(data)).size) <= 1568
    assert "2400x1600" in result.text
    facts = server.ok("stat", path="photo").value
    assert (facts["width"], facts["height"]) == (2400, 1600)


@pytest.mark.parametrize(("name", "text"), [("a.png", "<html>Not found</html>"), ("a.svg", "<svg/>")])
def test_markup_is_never_an_image(server, root, name, text):
    make(root, {name: text})
    result = server.ok("read", path=name)
    assert (result.text, result.value["kind"], len(result.blocks)) == (text, "text", 2)


def test_audio_is_a_block(server, root):
    make(root, {"a.wav": b"RIFF\0\0\0\0WAVE"})
    block = server.ok("read", path="a.wav").blocks[1]
    assert (block["type"], block["mimeType"]) == ("audio", "audio/wav")
    assert base64.b64decode(block["data"]) == b"RIFF\0\0\0\0WAVE"
