import pytest

from tests.support.client import Server


@pytest.fixture(scope="session")
def _shared_reference(tmp_path_factory):
    base = tmp_path_factory.mktemp("reference").resolve()
    for name in ("root", "home"):
        (base / name).mkdir()
    with Server("--tools", "reference", base / "root", home=base / "home", variables={"TZ": "UTC"}) as server:
        yield server, base / "root"


@pytest.fixture
def _shared(_shared_reference):
    """In this folder, `server` and `root` are those of a server with the reference tools."""
    return _shared_reference


@pytest.fixture
def start_reference(start):
    return lambda *arguments, **options: start("--tools", "reference", *arguments, **options)
