"""Confirmations and grants."""

import pytest

from tests.protocol.support import accepting, both_eras
from tests.support.client import MODERN, RpcError, choose
from tests.support.files import contents, make

modern = pytest.mark.parametrize("era", [MODERN])


def overwriting(*paths):
    return {"files": [{"path": str(path), "content": "new"} for path in paths]}


@both_eras
def test_each_loss_is_a_question_and_a_skip_is_a_success(asking, folder):
    make(folder, {"a": "old", "b": "older"})
    asking.answer = lambda params: choose(choice="skip" if "3 bytes" in params["message"] else "overwrite")(0)
    asking.ok("create", **overwriting(folder / "b", folder / "a"))
    assert contents(folder) == {"a": b"old", "b": b"new"}
    first, second = (question["message"] for question in asking.questions)
    assert "3 bytes" in first
    assert "5 bytes" in second
    assert "Undo can" in second


@both_eras
@pytest.mark.parametrize(
    "answer",
    [{"action": "decline"}, {"action": "cancel"}, {"action": "accept"}, choose(choice="yes")(0)],
)
def test_anything_but_an_offered_answer_changes_nothing(asking, folder, answer):
    make(folder, {"tree/a": "old"})
    asking.answer = lambda _: answer
    asking.fails("CANCELLED", "delete", paths=[folder / "tree"], recursive=True, confirm=True)
    assert contents(folder) == {"tree/a": b"old"}


@both_eras
def test_a_change_during_the_question_asks_again(asking, folder):
    make(folder, {"tree/a": "old"})

    def answer(params):
        if "2 files" in params["message"]:
            return {"action": "decline"}
        make(folder, {"tree/precious": "written meanwhile"})
        return choose(choice="delete")(params)

    asking.answer = answer
    asking.fails("CANCELLED", "delete", paths=[folder / "tree"], recursive=True)
    assert len(contents(folder)) == 2


@modern
def test_an_answer_counts_only_with_the_state_sealed_for_that_call(asking, folder):
    make(folder, {"a": "old", "b": "old"})
    call, other = ({"name": "create", "arguments": overwriting(folder / name)} for name in "ab")
    answered = accepting(asking.request("tools/call", call), choice="overwrite")
    state = answered["requestState"]

    for missing in ("requestState", "inputResponses"):
        assert (
            asking.request("tools/call", call | answered | {missing: None})["resultType"] == "input_required"
        )
    flipped = state[:20] + ("A" if state[20] != "A" else "B") + state[21:]
    for forged in (flipped, state[:-4], '{"answers":{},"forms":{}}', "", 7):
        with pytest.raises(RpcError, match="-32602"):
            asking.request("tools/call", call | answered | {"requestState": forged})
    with pytest.raises(RpcError, match="-32602"):
        asking.request("tools/call", other | answered)
    assert contents(folder) == {"a": b"old", "b": b"old"}

    assert asking.request("tools/call", call | answered)["resultType"] == "complete"
    assert contents(folder) == {"a": b"new", "b": b"old"}
    (folder / "a").write_text("old")
    assert asking.request("tools/call", call | answered)["resultType"] == "input_required"
    assert (folder / "a").read_text() == "old"


@both_eras
def test_a_grant_for_reading_does_not_allow_writing(asking, outside):
    asking.answer = choose(confirm=True)
    for _ in range(2):
        assert asking.ok("read", path=outside / "note.txt").text == "outside"
    assert len(asking.questions) == 1
    asking.answer = choose(confirm=False)
    asking.fails("ACCESS_DENIED", "create", **overwriting(outside / "new"))
    assert "read and change" in asking.questions[1]["message"]
    asking.answer = choose(confirm=True)
    asking.ok("create", **overwriting(outside / "new"))
    assert (outside / "new").read_text() == "new"


@both_eras
def test_several_grants_share_one_form(asking, outside):
    make(outside, {"yes/a": "granted", "no/a": "refused"})
    asking.answer = choose(choice=[str(outside / "yes")])
    result = asking.ok("read", paths=[outside / "yes/a", outside / "no/a"])
    assert "granted" in result.text
    assert result.data["results"][1]["error"]["code"] == "ACCESS_DENIED"
    assert len(asking.questions) == 1


@both_eras
def test_home_and_secrets_are_never_offered(asking, base, outside):
    make(outside, {".env": "secret"})
    for path in (base / "home" / "anything", outside / ".env"):
        asking.fails("ACCESS_DENIED", "read", path=path)
    assert asking.questions == []


@modern
def test_a_grant_needs_sealed_state_too(asking, outside):
    unasked = {"confirm_0": {"action": "accept", "content": {"confirm": True}}}
    call = {"name": "read", "arguments": {"path": str(outside / "note.txt")}, "inputResponses": unasked}
    assert asking.request("tools/call", call)["resultType"] == "input_required"


def test_a_client_that_cannot_be_asked_is_told_the_way_on(server, root, outside):
    make(root, {"a": "old"})
    assert "overwrite" in server.fails("CONFIRMATION_REQUIRED", "create", **overwriting("a")).text
    server.fails("ACCESS_DENIED", "read", path=outside / "note.txt")
