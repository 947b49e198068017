"""Windows' own rules. WINDOWS_SHARE names a folder on a share that the tests may write to."""

import ctypes
import os
import stat
import struct
import tempfile
from pathlib import Path

import pytest

from filesystem_mcp.sandbox import links
from filesystem_mcp.sandbox.trail import Trail
from filesystem_mcp.sandbox.windows import reparse
from tests.boundary.support import DENIED, deleting, editing, found, moving, read, windows_only, writing
from tests.support.client import choose
from tests.support.files import contents, make, snapshot

VOLUME = "Volume{01234567-89ab-cdef-0123-456789abcdef}"


class TestReparsePoints:
    """The buffers are laid out as in [MS-FSCC] 2.1.2. These tests run on every system."""

    @staticmethod
    def buffer(tag, followed, flags=None):
        shown, target = "C:\\decoy".encode("utf-16-le"), followed.encode("utf-16-le")
        body = struct.pack("<4H", len(shown), len(target), 0, len(shown))
        body += (b"" if flags is None else struct.pack("<I", flags)) + shown + target
        return struct.pack("<IHH", tag, len(body), 0) + body

    @pytest.mark.parametrize(
        ("tag", "followed", "flags", "target"),
        [
            (0xA0000003, "\\??\\c:\\real", None, "C:\\real"),
            (0xA0000003, f"\\??\\{VOLUME}\\", None, f"\\\\?\\{VOLUME}\\"),
            (0xA000000C, "..\\up", 1, "..\\up"),
            (0xA000000C, "\\??\\UNC\\host\\share\\a", 0, "\\\\host\\share\\a"),
            (0xA000000C, "\\Device\\Mup\\host\\a", 0, "\\\\?\\GLOBALROOT\\Device\\Mup\\host\\a"),
        ],
    )
    def test_the_target_is_the_name_that_the_kernel_follows(self, tag, followed, flags, target):
        assert reparse.target_in(self.buffer(tag, followed, flags)) == target
        assert reparse.target_in(reparse.buffer_for(target, tag)) == target

    def test_a_onedrive_placeholder_is_no_link(self):
        file, folder = 0x400, 0x410
        assert reparse.file_type(file, 0x9000601A) == stat.S_IFREG
        assert reparse.file_type(folder, 0x9000601A) == stat.S_IFDIR
        assert reparse.file_type(folder, 0xA0000003) == reparse.file_type(file, 0xA000001D) == stat.S_IFLNK


@pytest.fixture
def share():
    if "WINDOWS_SHARE" not in os.environ:
        pytest.skip("needs a Windows share, named in WINDOWS_SHARE")
    with tempfile.TemporaryDirectory(dir=os.environ["WINDOWS_SHARE"]) as folder:
        yield Path(folder)


def short_name(path):
    buffer = ctypes.create_unicode_buffer(1024)
    ctypes.windll.kernel32.GetShortPathNameW(str(path), buffer, len(buffer))
    if Path(buffer.value).name == path.name:
        pytest.skip("this volume keeps no short names")
    return Path(buffer.value).name


def acl_of(path):
    buffer, size = ctypes.create_string_buffer(1 << 16), ctypes.c_ulong()
    assert ctypes.windll.advapi32.GetFileSecurityW(str(path), 4, buffer, len(buffer), ctypes.byref(size))
    return buffer.raw[: size.value]


def set_acl(path, sddl):
    descriptor, advapi = ctypes.c_void_p(), ctypes.windll.advapi32
    assert advapi.ConvertStringSecurityDescriptorToSecurityDescriptorW(
        sddl, 1, ctypes.byref(descriptor), None
    )
    assert advapi.SetFileSecurityW(str(path), 4, descriptor)


@windows_only
class TestOnWindows:
    def test_spellings(self, server, root):
        make(root, {"sub/a.txt": "found"})
        full = str(root / "sub/a.txt")
        uri = (root / "sub/a.txt").as_uri().replace(":/", "%3A/").replace("file%3A", "file:")
        for path in ("sub\\a.txt", full.lower(), full.upper(), f"\\\\?\\{full}", uri):
            assert read(server, path) == "found"
        for path in (f"{root.drive}sub\\a.txt", full[2:]):
            server.fails("INVALID_INPUT", "read", path=path)
        server.fails(DENIED, "read", path=f"\\\\.\\{full}")

    @pytest.mark.parametrize(
        "name",
        [
            "a.txt:hidden",
            "a.txt::$DATA",
            ".mcp.json.",
            ".git \\config",
            "NUL",
            "aux.py",
            "com1 .txt",
            "a<b",
            "a*",
        ],
    )
    def test_names_that_windows_takes_for_something_else(self, server, root, name):
        make(root, {"a.txt": "a"})
        server.fails("INVALID_INPUT", "create", **writing(name))
        server.fails("INVALID_INPUT", "read", path=name)
        server.fails("INVALID_INPUT", "move", **moving("a.txt", name))
        assert os.listdir(root) == ["a.txt"]

    def test_a_short_name_is_judged_by_the_long_one(self, server, root):
        make(root, {"a/.env.local": "secret\n", "a/.git/config": "x", "a long name.txt": "old", "b": "b"})
        secret, git = short_name(root / "a/.env.local"), short_name(root / "a/.git")
        before = snapshot(root)
        server.fails(DENIED, "read", path=f"a/{secret}")
        server.fails(DENIED, "create", **writing(f"a/{git}/hooks/pre-commit"))
        for source, destination in ((f"moved/{secret}", "plain"), ("b", f"moved/{git}/hook")):
            moves = [{"source": "a", "destination": "moved"}, {"source": source, "destination": destination}]
            assert server.call("move", moves=moves).is_error
        assert snapshot(root) == before
        server.ok("edit", **editing(short_name(root / "a long name.txt"), "old", "new"))
        assert contents(root)["a long name.txt"] == b"new"

    def test_a_path_longer_than_260_characters(self, server):
        path = "/".join(["folder" * 10] * 6) + "/a.txt"
        server.ok("create", **writing(path))
        assert found(server) == [path]
        server.ok("delete", **deleting("folder" * 10))

    def test_an_edit_keeps_the_hidden_attribute(self, server, root):
        make(root, {"a.txt": "old"})
        ctypes.windll.kernel32.SetFileAttributesW(str(root / "a.txt"), stat.FILE_ATTRIBUTE_HIDDEN)
        server.ok("edit", **editing("a.txt", "old", "new"))
        assert (root / "a.txt").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN

    def test_an_edit_keeps_the_acl(self, server, root):
        make(root, {"a.txt": "old", "plain.txt": ""})
        set_acl(root / "a.txt", "D:P(A;;FA;;;WD)")
        before = acl_of(root / "a.txt")
        assert before != acl_of(root / "plain.txt")
        server.ok("edit", **editing("a.txt", "old", "new"))
        assert acl_of(root / "a.txt") == before

    def test_an_edit_keeps_other_streams(self, server, root):
        make(root, {"a.txt": "old"})
        mark = Path(f"{root / 'a.txt'}:Zone.Identifier")
        try:
            mark.write_text("ZoneId=3")
        except OSError:
            pytest.skip("this volume has no alternate streams")
        if len(os.listdir(root)) > 1:
            pytest.skip("this volume has no alternate streams")
        server.ok("edit", **editing("a.txt", "old", "new"))
        assert mark.read_text() == "ZoneId=3"

    def test_a_file_that_another_program_has_open(self, server, root):
        make(root, {"a.txt": "old"})
        with (root / "a.txt").open():
            assert read(server, "a.txt") == "old"
            assert "Another program" in server.call("edit", **editing("a.txt", "old", "new")).text
        assert contents(root) == {"a.txt": b"old"}

    def test_a_read_only_file_is_not_edited_but_can_be_deleted_and_restored(self, server, root):
        make(root, {"box/a.txt": "old"})
        (root / "box/a.txt").chmod(0o444)
        before = snapshot(root)
        server.fails("PERMISSION_DENIED", "edit", **editing("box/a.txt", "old", "new"))
        server.ok("delete", **deleting("box"))
        assert snapshot(root) == {}
        server.ok("undo")
        assert snapshot(root) == before

    def test_a_list_of_folders_is_split_at_semicolons(self, start, base):
        make(base, {"one/": "", "two/": ""})
        server = start(variables={"FS_ALLOWED_DIRS": f"{base / 'one'};{base / 'two'}"})
        assert server.ok("list_roots").data["roots"] == [str(base / "one"), str(base / "two")]

    def test_a_drive_as_the_root(self, start, base):
        make(base, {"a.txt": "found"})
        assert read(start(base.drive.lower() + "\\"), (base / "a.txt").relative_to(base.anchor)) == "found"

    def test_a_share_as_a_root(self, start, base, share):
        make(share, {"a.txt": "old"})
        server = start(share, base)
        server.ok("edit", **editing(str(share / "a.txt").upper(), "old", "new"))
        assert read(server, (share / "a.txt").as_uri()) == read(server, f"\\\\?\\UNC{str(share)[1:]}\\a.txt")
        server.ok("move", **moving(share / "a.txt", base / "a.txt"))
        assert (contents(share), contents(base)) == ({}, {"a.txt": b"new"})

    def test_a_share_that_only_the_caller_names_is_not_offered_as_a_grant(self, start, base, share):
        make(share, {"a.txt": "secret\n"})
        server = start(base, answer=choose(confirm=True))
        server.fails(DENIED, "read", path=share / "a.txt")
        assert server.questions == []

    def test_a_link_to_a_share_is_read_and_not_followed(self, base, share):
        make(base, {"link": ""})
        visited = set()

        class WithLink(Trail):
            """Stands in for the link, which takes a privilege to make."""

            def folder(self, location):
                visited.add(location[0])
                self._folder = super().folder(location)
                return self

            def look_up(self, name):
                link = os.stat_result((stat.S_IFLNK, *[0] * 9))
                return (name, link) if name == "link" else self._folder.look_up(name)

            def read_link(self, _):
                return str(share)

        with WithLink() as trail:
            with pytest.raises(PermissionError):
                links.trace(trail, str(base / "link"), shares=())
            assert visited == {base.anchor}
            assert links.trace(trail, str(base / "link"), {share.anchor.lower()}).path == str(share)
