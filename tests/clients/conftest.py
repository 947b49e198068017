import pytest

from filesystem_mcp.clients.table import CLIENTS


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Points everything that locates a client's file at an empty folder."""
    folder = tmp_path / "home"
    folder.mkdir()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder))
    moved_by = [client.moved_by[0] for client in CLIENTS.values() if client.moved_by]
    for variable in ("APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_STATE_HOME", *moved_by):
        monkeypatch.delenv(variable, raising=False)
    return folder
