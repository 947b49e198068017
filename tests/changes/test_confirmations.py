import pytest

from tests.changes.support import entry, moves
from tests.support.client import LEGACY, MODERN, RpcError, choose
from tests.support.files import contents, make

FILES = {"a": b"12345", "b": b"x", "d/f": b"123", "d/e/g": b"12"}
DELETE = {"paths": ["d"], "recursive": True}
LOSSES = {
    "create": ("create", {"files": [entry("a", "new")]}, "overwrite", "1 file (5 bytes)"),
    "move": ("move", {"moves": moves("b", "a")}, "overwrite", "1 file (5 bytes)"),
    "copy": ("move", {"moves": moves("b", "a"), "copy": True}, "overwrite", "1 file (5 bytes)"),
    "delete": ("delete", DELETE, "delete", "2 files (5 bytes)"),
}
each_loss = pytest.mark.parametrize(("tool", "arguments", "verb", "loss"), LOSSES.values(), ids=LOSSES)
each_era = pytest.mark.parametrize("era", [LEGACY, MODERN])
YES = {"confirm_0": {"action": "accept", "content": {"choice": "delete"}}}


@pytest.fixture(autouse=True)
def _files(root):
    make(root, FILES)


@each_era
@each_loss
def test_only_a_yes_goes_ahead(start, root, era, tool, arguments, verb, loss):
    server = start(root, era=era, answer=choose(choice="skip"))
    assert "skipped" in server.ok(tool, **arguments).text
    (question,) = server.questions
    assert f"{loss} will be lost. Undo can bring it back." in question["message"]
    assert question["requestedSchema"]["properties"]["choice"]["enum"] == [verb, "skip"]
    for answer in (lambda _: {"action": "decline"}, lambda _: {"action": "cancel"}, choose(choice="what")):
        server.answer = answer
        server.fails("CANCELLED", tool, **arguments)
    assert contents(root) == FILES
    server.answer = choose(choice=verb)
    server.ok(tool, **arguments)
    assert contents(root) != FILES


@each_loss
def test_a_client_that_cannot_be_asked_gets_the_facts_and_the_way_on(
    server, root, tool, arguments, verb, loss
):
    flag = "confirm" if tool == "delete" else "overwrite"
    text = server.fails("CONFIRMATION_REQUIRED", tool, **arguments).text
    assert all(part in text for part in (loss, "Undo can bring it back", f"{flag}: true"))
    assert contents(root) == FILES
    way_on = {"files": [entry("a", "new", overwrite=True)]} if tool == "create" else {flag: True}
    server.ok(tool, **arguments | way_on)
    assert contents(root) != FILES


@each_era
def test_confirm_does_not_speak_for_a_person_who_can_be_asked(start, root, era):
    start(root, era=era, answer=choose(choice="skip")).ok("delete", **DELETE, confirm=True)
    assert contents(root) == FILES


@pytest.mark.parametrize("size", [0, 4])
def test_confirm_needs_a_delete_that_can_be_undone(start, root, size):
    server = start(root, "--history-size", size)
    assert "can't be undone" in server.fails("CONFIRMATION_REQUIRED", "delete", **DELETE, confirm=True).text
    assert contents(root) == FILES


@each_era
def test_a_target_that_changed_meanwhile_is_asked_about_again(start, root, era):
    def answer(_):
        if len(server.questions) == 1:
            make(root, {"d/new": "work"})
        return {"action": "accept", "content": {"choice": "delete" if len(server.questions) == 1 else "skip"}}

    server = start(root, era=era, answer=answer)
    server.ok("delete", **DELETE)
    assert "3 files (9 bytes)" in server.questions[1]["message"]
    assert contents(root) == FILES | {"d/new": b"work"}


@each_era
def test_a_change_too_large_to_keep_is_confirmed_first(start, root, era):
    server = start(root, "--history-size", 4, era=era, answer=choose(confirm=False))
    server.fails("CANCELLED", "delete", paths=["a"])
    assert "can't be undone" in server.questions[0]["message"]
    server.answer = choose(confirm=True)
    assert "can't be undone" in server.ok("delete", paths=["a"]).text
    assert not (root / "a").exists()
    server.fails("TOO_LARGE", "undo")


def test_an_answer_counts_only_with_the_sealed_state_of_that_call(start, root):
    first, replica, stranger = (
        start(root, era=MODERN, answer=choose(), variables={"FS_REQUEST_STATE_KEY": key * 32})
        for key in "kkx"
    )
    call = {"name": "delete", "arguments": DELETE, "inputResponses": YES}
    state = first.request("tools/call", call)["requestState"]
    other_call = call | {"arguments": DELETE | {"paths": ["d", "a"]}}
    for server, params in ((stranger, call), (first, other_call), (first, call | {"requestState": "{}"})):
        with pytest.raises(RpcError):
            server.request("tools/call", {"requestState": state} | params)
    assert contents(root) == FILES
    replica.request("tools/call", call | {"requestState": state})
    assert not (root / "d").exists()
    make(root, {"d/f": "123", "d/e/g": "12"})
    assert first.request("tools/call", call | {"requestState": state})["resultType"] == "input_required"


def test_nothing_bypasses_a_grant(server, tmp_path):
    make(tmp_path, {"outside/f": "x"})
    server.fails("ACCESS_DENIED", "delete", paths=[tmp_path / "outside"], recursive=True, confirm=True)
    server.fails("ACCESS_DENIED", "create", files=[entry(tmp_path / "outside/f", "", overwrite=True)])
    assert contents(tmp_path / "outside") == {"f": b"x"}
