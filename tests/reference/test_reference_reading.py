import base64
import io
import os
import unicodedata

import pytest
from PIL import Image

from tests.support.files import make, posix_only


@pytest.mark.parametrize("tool", ["read_text_file", "read_file"])
def test_a_whole_read_keeps_the_bom_and_crlf(server, root, tool):
    make(root, {"a.txt": "\ufeffé\r\nb\r\n"})
    result = server.ok(tool, path="a.txt")
    assert result.blocks == [{"type": "text", "text": "\ufeffé\r\nb\r\n"}]
    assert result.raw["structuredContent"] == {"content": result.text}


@pytest.mark.parametrize(
    ("content", "part", "expected"),
    [
        ("a\nb\n", {"tail": 1}, "b"),
        ("a\nb", {"tail": 1}, "b"),
        ("a\r\nb\r\nc\r\n", {"tail": 2}, "b\nc"),
        ("a\n\n", {"tail": 9}, "a\n"),
        ("a\r\nb\r\nc\r\n", {"head": 2}, "a\r\nb\r"),
        ("\ufeffa\nb\n", {"head": 9}, "\ufeffa\nb"),
        ("a\n\nc", {"head": 2}, "a\n"),
        ("a\nb\n", {"head": 0, "tail": 0}, "a\nb\n"),
        ("a\nb\n", {"head": -1}, ""),
        ("", {"tail": 1}, ""),
        ("", {"head": 1}, ""),
        ("é\nü\n".encode("utf-16"), {"head": 1}, "é"),
        ("é\nü\n".encode("utf-16"), {"tail": 1}, "ü"),
    ],
)
def test_head_and_tail(server, root, content, part, expected):
    make(root, {"a.txt": content})
    assert server.ok("read_text_file", path="a.txt", **part).text == expected


def test_head_and_tail_together_are_refused(server, root):
    make(root, {"a.txt": "a"})
    server.fails("not both", "read_text_file", path="a.txt", head=1, tail=1)


def test_a_read_is_whole_or_an_error(server, root):
    lines = [f"line {number:07}" for number in range(900_000)]
    medium = "\n".join(lines[:190_000])
    make(root, {"medium.log": medium, "large.log": "\n".join(lines) + "\n"})
    assert server.ok("read_text_file", path="medium.log").text == medium
    server.fails("head or tail", "read_text_file", path="large.log")
    assert server.ok("read_text_file", path="large.log", head=190_000).text == medium
    for count in (2, 100_000):
        assert server.ok("read_text_file", path="large.log", tail=count).text.split("\n") == lines[-count:]
    for part in ("head", "tail"):
        server.fails("fewer lines", "read_text_file", path="large.log", **{part: 900_000})
    server.fails("--max-file-size", "read_media_file", path="large.log")
    several = server.ok("read_multiple_files", paths=["medium.log"] * 5).text
    assert (several.count(medium), several.count("medium.log: Error - ")) == (4, 1)


def test_other_encodings_are_decoded_and_a_guess_is_named(server, root):
    make(root, {"wide.csv": "José;5\r\n".encode("utf-16"), "old.txt": b"Jos\xe9\n", "a.bin": b"\0\1\2"})
    assert server.ok("read_text_file", path="wide.csv").text == "José;5\r\n"
    old = server.ok("read_text_file", path="old.txt")
    assert old.blocks[0]["text"] == old.data["content"] == "José\n"
    assert "cp1252" in old.blocks[1]["text"]
    assert old.data["notes"] == old.blocks[1]["text"]
    server.fails("read_media_file", "read_text_file", path="a.bin")


@pytest.mark.parametrize(
    "name", ["[...slug].tsx", "soon....md", "a; b.md", unicodedata.normalize("NFD", "é.md")]
)
def test_unusual_names_are_found_and_read(server, root, name):
    make(root, {name: "text"})
    asked = unicodedata.normalize("NFC", name)
    found = server.ok("search_files", path=".", pattern=asked).text
    assert [server.ok("read_text_file", path=path).text for path in (found, asked)] == ["text", "text"]


@posix_only
def test_a_fifo_is_refused_at_once(server, root):
    os.mkfifo(root / "pipe")
    for tool in ("read_text_file", "read_media_file"):
        server.fails("pipe", tool, path="pipe")


def test_several_files_are_answered_in_order(server, root):
    make(root, {"a.txt": "one\n", "b.txt": "two"})
    result = server.ok("read_multiple_files", paths=["b.txt", "gone.txt", "./a.txt"])
    first, second, third = result.text.split("\n---\n")
    assert (first, third) == ("b.txt:\ntwo\n", "./a.txt:\none\n\n")
    assert second.startswith("gone.txt: Error - ENOENT: ")


def test_several_files_that_all_fail_are_an_error(server):
    server.fails("b: Error - ENOENT", "read_multiple_files", paths=["a", "b"])


def test_a_separator_inside_a_file_is_told_apart(server, root):
    make(root, {"a.md": "---\ntitle\n---\nb.md:\nfalse", "b.md": "true"})
    data = server.ok("read_multiple_files", paths=["a.md", "b.md"]).data
    assert data["notes"].endswith("lines 1, 9.")
    assert data["content"].split("\n")[8:] == ["b.md:", "true", ""]


def picture():
    Image.new("RGB", (4, 4)).save(data := io.BytesIO(), "png")
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "kind", "mime"),
    [
        ("a.PNG", picture(), "image", "image/png"),
        ("misnamed.jpg", picture(), "image", "image/png"),
        ("a.svg", b"<svg/>", "image", "image/svg+xml"),
        ("a.mp3", b"ID3\4", "audio", "audio/mpeg"),
        ("a.pdf", b"%PDF-1.4", "resource", "application/pdf"),
        ("page.png", b"<html>", "resource", "application/octet-stream"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_media_is_sent_once_under_its_real_type(server, root, name, content, kind, mime):
    make(root, {name: content})
    result, encoded = server.ok("read_media_file", path=name), base64.b64encode(content).decode()
    resource = {"resource": {"uri": (root / name).as_uri(), "mimeType": mime, "blob": encoded}}
    assert result.blocks == [
        {"type": kind} | (resource if kind == "resource" else {"data": encoded, "mimeType": mime})
    ]
    assert result.data == {"content": [{"type": kind, "mimeType": mime, "size": len(content)}]}


@posix_only
def test_file_info_follows_links(server, root):
    make(root, {"a.txt": "12345"})
    (root / "a.txt").chmod(0o640)
    os.utime(root / "a.txt", (86_400, 1_700_000_000))
    (root / "link").symlink_to("a.txt")
    size, created, *rest = server.ok("get_file_info", path="link").text.split("\n")
    assert (size, created[:9]) == ("size: 5", "created: ")
    assert rest == [
        "modified: Tue Nov 14 2023 22:13:20 GMT+0000 (Coordinated Universal Time)",
        "accessed: Fri Jan 02 1970 00:00:00 GMT+0000 (Coordinated Universal Time)",
        *("isDirectory: false", "isFile: true", "permissions: 640"),
    ]
