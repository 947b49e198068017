"""A pytest plugin for runs under Wine, which claims to make links and makes none."""

import _winapi
import os

import pytest


class NoLinks(pytest.skip.Exception, Exception):
    """Also an ordinary exception, which pytest ignores when it links to its newest temporary folder."""


def _skip(*_, **__):
    raise NoLinks("Wine can't make symbolic links or junctions")


os.symlink = _winapi.CreateJunction = _skip


def pytest_runtest_setup(item):
    if "watched_at_every_depth" in item.name or "watched_after_one_above" in item.name:
        pytest.skip("Wine's watch of a tree misses the subfolders that were there before it")
