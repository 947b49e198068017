import pytest

from tests.reading.support import MAX_OUTPUT
from tests.support.client import Server


def _limited(shared, tmp_path_factory, *flags):
    return Server(shared[1], "--max-output", MAX_OUTPUT, *flags, home=tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def terse(_shared, tmp_path_factory):
    """A server on `root` whose replies are short."""
    with _limited(_shared, tmp_path_factory) as server:
        yield server


@pytest.fixture(scope="session")
def hasty(_shared, tmp_path_factory):
    """The same, and always out of time."""
    with _limited(_shared, tmp_path_factory, "--timeout", "0.000001") as server:
        yield server


@pytest.fixture(params=["terse", "hasty"])
def limited(request):
    return request.getfixturevalue(request.param)
