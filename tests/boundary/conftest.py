import pytest

from tests.support.files import make


@pytest.fixture
def base(tmp_path):
    """A folder for the roots of a test's own servers."""
    folder = tmp_path.resolve() / "base"
    folder.mkdir()
    return folder


@pytest.fixture
def outside(base):
    make(base, {"outside/file.txt": "secret\n"})
    return base / "outside"
