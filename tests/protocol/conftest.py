from contextlib import ExitStack

import pytest

from tests.protocol.support import HttpServer
from tests.support.client import LEGACY, MODERN, Server, choose


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """The boundary of the servers below, which holds their root and folders that they could be granted."""
    folder = tmp_path_factory.mktemp("protocol").resolve()
    for name in ("root", "home"):
        (folder / name).mkdir()
    return folder


@pytest.fixture
def folder(base, tmp_path):
    """An empty folder inside the root of `web` and of the `asking` servers."""
    path = base / "root" / tmp_path.name
    path.mkdir()
    return path


@pytest.fixture
def outside(base, tmp_path):
    path = base / tmp_path.name
    path.mkdir()
    (path / "note.txt").write_text("outside")
    return path


@pytest.fixture(scope="session")
def web(base):
    with HttpServer(base / "root", "--root-boundary", base, home=base / "home") as server:
        yield server


@pytest.fixture(scope="session")
def _asking(base):
    with ExitStack() as servers:
        yield {
            era: servers.enter_context(Server(base / "root", home=base / "home", era=era, answer=choose()))
            for era in (LEGACY, MODERN)
        }


@pytest.fixture
def asking(_asking, era):
    """A stdio server whose client can be asked questions. Set its `answer`."""
    server = _asking[era]
    server.questions.clear()
    server.answer = choose()
    while not server.notifications.empty():
        server.notifications.get()
    return server


@pytest.fixture
def start_http(home):
    with ExitStack() as servers:
        yield lambda *arguments, **variables: servers.enter_context(
            HttpServer(*arguments, home=home, **variables)
        )
