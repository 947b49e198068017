from contextlib import ExitStack

import pytest

from tests.support.client import Server


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    base = tmp_path_factory.mktemp("shared").resolve()
    for name in ("root", "home"):
        (base / name).mkdir()
    with Server(base / "root", home=base / "home") as server:
        yield server, base / "root"


@pytest.fixture
def root(_shared, tmp_path):
    """An empty folder: the root of `server`."""
    _, folder = _shared
    yield folder
    folder.rename(tmp_path / "root as the test left it")
    folder.mkdir()


@pytest.fixture
def server(_shared, root):
    """A server with default settings, and a client that can't be asked questions. Tests share the process."""
    return _shared[0]


@pytest.fixture
def home(tmp_path):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    return folder


@pytest.fixture
def start(home):
    """Starts servers of the test's own. Takes what `Server` does."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(
            Server(*arguments, **{"home": home} | options)
        )
