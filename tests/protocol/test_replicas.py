"""Two servers on one volume, each request going to the other."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest

from tests.protocol.support import HttpServer, accepting, replacing
from tests.support.files import make


@pytest.fixture(scope="module")
def replicas(base):
    arguments = (base / "root", "--history-dir", base / "history", "--root-boundary", base)
    options = {"home": base / "home", "FS_REQUEST_STATE_KEY": "k" * 32}
    with HttpServer(*arguments, **options) as one, HttpServer(*arguments, **options) as two:
        yield one, two


def test_cursors_and_result_links_work_on_either(replicas, folder):
    make(folder, {f"{n}": "needle" for n in range(7)})
    turns = cycle(replicas)
    pages = [
        next(turns).call("search_text", {"searchPattern": "needle", "path": str(folder), "maxResults": 2})
    ]
    while call := pages[-1].next_call:
        pages.append(next(turns).call(*call))
    assert [match["file"] for page in pages for match in page.data["matches"]] == list("0123456")
    whole = replicas[1].post("resources/read", {"uri": pages[0].data["resourceUri"]}).json()["result"]
    assert len(json.loads(whole["contents"][0]["text"])["matches"]) == 7


def test_a_grant_a_confirmation_and_an_undo_may_each_reach_another(replicas, web, outside):
    one, two = replicas
    call = {"files": [{"path": str(outside / "note.txt"), "content": "new"}]}
    granted = accepting(one.call("create", call, can_ask=True).raw, confirm=True)
    confirmed = accepting(two.call("create", call, granted, can_ask=True).raw, choice="overwrite")

    stranger = web.post("tools/call", {"name": "create", "arguments": call} | confirmed, can_ask=True)
    assert stranger.json()["error"]["code"] == -32602
    change = one.call("create", call, confirmed, can_ask=True)
    assert (outside / "note.txt").read_text() == "new"
    assert not two.call("undo", {"id": change.data["undoId"]}).is_error
    assert (outside / "note.txt").read_text() == "outside"


def test_no_edit_is_lost_between_them(replicas, folder):
    make(folder, {"a": "".join(f"<{n}>\n" for n in range(50))})

    def edit(n):
        return replicas[n % 2].call("edit", replacing(folder / "a", f"<{n}>", f"[{n}]")).is_error

    with ThreadPoolExecutor(25) as clients:
        assert not any(list(clients.map(edit, range(50))))
    assert (folder / "a").read_text() == "".join(f"[{n}]\n" for n in range(50))
