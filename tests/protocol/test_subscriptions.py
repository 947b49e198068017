import os
import shutil
from pathlib import Path

import pytest

from tests.protocol.support import both_eras, eventually, replacing, uri_of
from tests.support.client import LEGACY, MODERN, PATIENCE, RpcError
from tests.support.files import linux_only, make, posix_only

one_era = pytest.mark.parametrize("era", [MODERN])


class Listener:
    """Subscribes in either era. A marker file, changed last, shows when all earlier news has come."""

    def __init__(self, server, marker):
        self.server, self._marker, self._streams = server, marker, {}
        marker.write_text("")
        self.subscribe(marker)

    def subscribe(self, path):
        if self.server.era == LEGACY:
            self.server.request("resources/subscribe", {"uri": uri_of(path)})
            self._streams[path] = None
            return
        wanted = {"notifications": {"resourceSubscriptions": [uri_of(path)]}}
        stream = self.server.begin("subscriptions/listen", wanted)
        eventually(lambda: stream.done() or not self.server.notifications.empty())
        if stream.done():
            raise stream.exception()
        assert self.server.notifications.get()["method"] == "notifications/subscriptions/acknowledged"
        self._streams[path] = stream

    def unsubscribe(self, path):
        if stream := self._streams.pop(path):
            self.server.notify("notifications/cancelled", {"requestId": stream.id})
            self.server.ok("list_roots")
        else:
            self.server.request("resources/unsubscribe", {"uri": uri_of(path)})

    def close(self):
        for path in list(self._streams):
            self.unsubscribe(path)

    def next(self):
        return self.server.notifications.get(timeout=PATIENCE)["params"]["uri"]

    def news(self):
        heard = set()
        for _ in range(2):  # the first may come amid others of the same moment
            with self._marker.open("a") as file:
                file.write("x")
            heard.update(iter(self.next, uri_of(self._marker)))
        return heard

    def hears_only(self, path):
        assert self.next() == uri_of(path)
        assert self.news() <= {uri_of(path)}


@pytest.fixture
def listener(asking, folder):
    listener = Listener(asking, folder / "marker")
    yield listener
    listener.close()


@both_eras
def test_a_file_is_heard_of_after_every_kind_of_save(listener, folder):
    make(folder, {"a": "0", "neighbour": ""})
    file = folder / "a"
    listener.subscribe(file)
    for content in ("1", "2"):
        (folder / "a.tmp").write_text(content)
        os.replace(folder / "a.tmp", file)
        assert listener.next() == uri_of(file)
    for change in (
        lambda: listener.server.ok("edit", **replacing(file, "2", "3")),
        file.unlink,
        lambda: file.write_text("4"),
    ):
        change()
        listener.hears_only(file)
    file.read_text()
    make(folder, {"neighbour": "changed"})
    assert listener.news() == set()
    listener.unsubscribe(file)
    file.write_text("unheard")
    assert listener.news() == set()


@one_era
def test_a_folder_is_watched_at_every_depth_even_in_folders_made_later(listener, folder):
    tree = folder / "tree"
    make(tree, {"old/deep/a": ""})
    listener.subscribe(tree)

    def make_anew():
        shutil.rmtree(tree / "old")
        make(tree, {"old/deep/a": ""})

    for change in (
        lambda: make(tree, {"old/deep/a": "1"}),
        lambda: make(tree, {"new/deep/": ""}),
        lambda: make(tree, {"new/deep/b": "1"}),
        make_anew,
        lambda: make(tree, {"old/deep/a": "2"}),
        lambda: (tree / "new").rename(tree / "renamed"),
        lambda: make(tree, {"renamed/deep/b": "22"}),
    ):
        change()
        listener.hears_only(tree)


@one_era
def test_a_subscription_outlasts_the_folders_above_it(listener, folder):
    make(folder, {"top/sub/a": "old"})
    file = folder / "top/sub/a"
    listener.subscribe(file)
    (folder / "top").rename(folder / "gone")
    assert listener.next() == uri_of(file)
    make(folder, {"top/sub/a": "new"})
    listener.hears_only(file)
    file.write_text("newer")
    listener.hears_only(file)


@one_era
def test_a_folder_is_still_watched_after_one_above_it_is_swapped(listener, folder):
    make(folder, {"top/tree/sub/a": "", "next/tree/sub/a": ""})
    listener.subscribe(folder / "top/tree")
    listener.news()
    (folder / "top").rename(folder / "last")
    (folder / "next").rename(folder / "top")
    listener.hears_only(folder / "top/tree")
    make(folder, {"top/tree/sub/a": "changed"})
    listener.hears_only(folder / "top/tree")


@one_era
@posix_only
def test_nothing_is_heard_of_denied_or_temporary_names_or_from_beyond_a_link(listener, folder, outside):
    tree = folder / "tree"
    make(tree, {"sub/a": "", ".ssh/config": "", ".env": ""})
    (tree / "link").symlink_to(outside)
    listener.subscribe(tree)
    listener.news()
    make(tree, {".env": "1", "sub/new.pem": "1", ".ssh/config": "1", "sub/.filesystem-mcp-tmp-1": "1"})
    make(outside, {"note.txt": "changed", "new": ""})
    (tree / ".env").unlink()
    assert listener.news() == set()

    shutil.rmtree(tree / "sub")
    (tree / "sub").symlink_to(outside)
    listener.hears_only(tree)
    make(outside, {"note.txt": "changed again"})
    assert listener.news() == set()
    for table in Path(f"/proc/{listener.server.process.pid}/fdinfo").glob("*"):
        assert not table.exists() or f" ino:{outside.stat().st_ino:x} " not in table.read_text()


@one_era
@linux_only
def test_names_that_are_not_utf8_neither_go_unheard_nor_stop_the_watch(listener, folder):
    tree, odd = folder / "tree", os.fsdecode(b"caf\xe9")
    make(tree, {f"{odd}/a": ""})
    listener.subscribe(tree)
    listener.news()
    for name in (f"{odd}/a", f"{odd}.txt", "plain"):
        make(tree, {name: "changed"})
        listener.hears_only(tree)


@both_eras
def test_only_what_can_be_read_can_be_subscribed_to(listener, folder, outside):
    make(folder, {".env": ""})
    for path, code in ((folder / ".env", "DENIED"), (outside, "DENIED"), (folder / "missing", "NOT_FOUND")):
        with pytest.raises(RpcError, match=code) as raised:
            listener.subscribe(path)
        assert (raised.value.code, raised.value.data) == (-32602, {"uri": uri_of(path)})


@both_eras
def test_the_number_of_watched_paths_is_limited(start, folder, era):
    make(folder, {"a": "", "b": ""})
    listener = Listener(start(folder, era=era, variables={"FS_MAX_WATCHERS": 2}), folder / "marker")
    listener.subscribe(folder / "a")
    with pytest.raises(RpcError, match="FS_MAX_WATCHERS"):
        listener.subscribe(folder / "b")
    listener.unsubscribe(folder / "a")
    listener.subscribe(folder / "b")
    make(folder, {"a": "changed", "b": "changed"})
    listener.hears_only(folder / "b")
