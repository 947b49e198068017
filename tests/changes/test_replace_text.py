import re
import time
from pathlib import Path

import pytest

from tests.changes.support import paused, result_of
from tests.support.client import LEGACY, MODERN, Server
from tests.support.files import contents, linux_only, make, posix_only, snapshot

RENAME = {"searchPattern": "oldName", "replacement": "newName"}


def test_a_rename_takes_every_use_and_no_other_case(server, root):
    make(root, {f"{number}.py": "oldName oldName oldName OLDNAME\n" for number in range(121)})
    result = server.ok("replace_text", **RENAME)
    assert set(contents(root).values()) == {b"newName newName newName OLDNAME\n"}
    assert "121 more differ only in case" in result.text
    assert result.data.items() >= {"totalMatches": 363, "filesScanned": 121, "resultsTruncated": True}.items()
    assert result.data["results"][0] == {"path": "0.py", "value": {"matches": 3}}


@posix_only
def test_a_linked_folder_is_changed_once(server, root):
    make(root, {"real/f": "a\n"})
    (root / "link").symlink_to("real")
    (root / "real/alias").symlink_to("f")
    server.ok("replace_text", searchPattern="a", replacement="aa")
    assert contents(root) == {"real/f": b"aa\n"}


@pytest.mark.parametrize(
    ("arguments", "after"),
    [
        (
            {"searchPattern": r"(?P<k>\w+)=(\d)", "replacement": "$2$$$<k>", "isRegex": True},
            "1$ab\r\nAB abc\r\n",
        ),
        ({"searchPattern": "ab", "replacement": "$&", "wholeWord": True}, "$&=1\r\nAB abc\r\n"),
        ({"searchPattern": "ab", "replacement": "", "caseSensitive": False}, "=1\r\n c\r\n"),
        ({"searchPattern": "1\nAB", "replacement": "1\n2\n3"}, "ab=1\r\n2\r\n3 abc\r\n"),
    ],
)
def test_patterns(server, root, arguments, after):
    make(root, {"f": "ab=1\r\nAB abc\r\n"})
    server.ok("replace_text", path="f", **arguments)
    assert contents(root) == {"f": after.encode()}


@pytest.mark.parametrize("cap", [{"maxResults": 2}, {"maxFiles": 1}])
def test_past_a_cap_nothing_is_written(server, root, cap):
    make(root, {"a": "oldName oldName", "b": "oldName"})
    before = snapshot(root)
    server.fails("3 matches in 2 files", "replace_text", **RENAME, **cap)
    assert snapshot(root) == before


def test_what_is_passed_over_is_counted(server, root):
    passed_over = {"x.min": "oldName", ".h": "oldName", "bin": "oldName\0", "r.pdf": "%PDF-1.4\noldName"}
    make(
        root, {"a": "oldName", "claude_desktop_config.json": "oldName", "cut": b"\xff\xfea\0b"} | passed_over
    )
    before = contents(root)
    result = server.ok("replace_text", **RENAME, exclude=["*.min"], returnDiff=True)
    assert contents(root) == before | {"a": b"newName"}
    assert "+newName" in result.data["diff"]
    for note in ("1 hidden", "1 documents", "1 that match but are write-protected"):
        assert note in result.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_too_large_to_load_matters_only_if_it_matches(start, root, encoding):
    make(root, {"a": "one\ntwo\n", "big": ("x\n" * 524_286 + "one\ntwo\n").encode(encoding)})
    server = start(root, "--max-file-size", 1 << 20)
    assert "big" in server.fails("TOO_LARGE", "replace_text", searchPattern="one\ntwo", replacement="").text
    assert (root / "a").read_bytes() == b"one\ntwo\n"
    assert "skipped" not in server.ok("replace_text", searchPattern="absent", replacement="").text
    server.ok("replace_text", searchPattern="two", replacement="2", exclude=["big"])
    assert (root / "a").read_bytes() == b"one\n2\n"


@posix_only
def test_when_time_runs_out_nothing_is_written(start, root, tmp_path):
    make(root, {"a": "oldName"})
    resume = tmp_path / "resume"
    orders = {"fault": "pause", "step": "scandir", "reads": True, "resume": resume}
    with paused(start(root, "--timeout", 1, orders=orders), resume, "replace_text", **RENAME) as call:
        time.sleep(1)
    assert "TIMEOUT" in result_of(call).text
    assert contents(root) == {"a": b"oldName"}


@linux_only
def test_memory_does_not_grow_with_the_total_size(root, home):
    def peak_kilobytes(lines):
        make(root, {f"{number}.py": "oldName\n" + ("x" * 99 + "\n") * lines for number in range(1000)})
        with Server(root, home=home) as server:
            assert server.ok("replace_text", **RENAME).data["totalMatches"] == 1000
            assert (root / "999.py").read_text().startswith("newName")
            return int(
                re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
            )

    assert peak_kilobytes(600) - peak_kilobytes(100) < 10_000  # for 50,000 more in files


@pytest.mark.parametrize("era", [LEGACY, MODERN])
@pytest.mark.parametrize("max_output", [200, 50_000])
def test_a_stray_byte_in_the_diff_does_not_cost_the_reply(start, root, era, max_output):
    make(root, {f"{number}": b"\x81 oldName\n" for number in range(40)})
    result = start(root, "--max-output", max_output, era=era).ok("replace_text", **RENAME, returnDiff=True)
    assert "+\ufffd newName" in result.data["diff"]
    assert (root / "0").read_bytes() == b"\x81 newName\n"
