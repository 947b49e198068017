"""Fields whose meaning programs written for j0hanz's server rely on."""

from tests.support.client import choose
from tests.support.files import make, posix_only


@posix_only
def test_stat_counts_a_link_as_a_file(server, root):
    make(root, {"a": ""})
    (root / "link").symlink_to("a")
    assert server.ok("stat", paths=["a", "link"]).data["fileCount"] == 2


def test_delete_gives_absolute_paths(server, root):
    make(root, {"a": ""})
    assert server.ok("delete", paths=["a"]).data["results"][0]["path"] == str(root / "a")


def test_a_skipped_move_is_named_as_it_was_given(start, root):
    make(root, {"a": "", "b": "", "c": "", "old/c": ""})
    moves = [{"source": "a", "destination": "b"}, {"source": "c", "destination": "old/"}]
    assert start(root, answer=choose(choice="skip")).ok("move", moves=moves).data["skipped"] == ["b", "old/c"]


def test_a_refused_replacement_has_its_counts(server, root):
    make(root, {"a": b"\0old"})
    data = server.fails("binary", "replace_text", path="a", searchPattern="old", replacement="new").data
    assert (data["totalMatches"], data["filesScanned"]) == (0, 1)


def test_links_say_who_they_are_for(server, root):
    make(root, {"a": "", "b": ""})
    assert server.ok("read", path="a").blocks[-1]["annotations"] == {"audience": ["user", "assistant"]}
    assert server.ok("list", maxEntries=1).blocks[-1]["annotations"] == {"audience": ["user"]}
