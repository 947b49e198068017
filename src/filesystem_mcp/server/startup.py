"""Importing only as much of the SDK as a server needs, since that is most of the time to start."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def lean_imports() -> Iterator[None]:
    """Import from the SDK's modules inside this, not from its packages."""
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # finding them is slow, and they would see every request
    for package in ("mcp", "mcp.server"):  # these only re-export: the client, and the high-level server
        _defer(package)
    _defer_wire_models()
    sys.modules.setdefault("uvicorn", None)  # type: ignore[arg-type]  # the SDK imports it if it can
    try:
        yield
    finally:
        if sys.modules["uvicorn"] is None:
            del sys.modules["uvicorn"]


def _defer_wire_models() -> None:
    """The SDK has hundreds of models for the two protocol eras. Build each when it is first used."""
    with suppress(ImportError):  # their base class is private to it
        from mcp_types._wire_base import WireModel

        WireModel.model_config["defer_build"] = True


def _defer(package: str) -> None:
    """Let a package's modules be imported, and run its `__init__` only when a name of its own is wanted.

    `importlib.util.LazyLoader` won't do: importing a submodule wakes it.
    """
    spec = None if package in sys.modules else importlib.util.find_spec(package)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[package] = importlib.util.module_from_spec(spec)

    def wake(name: str) -> object:
        del module.__getattr__
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = wake
    parent, _, own_name = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], own_name, module)
