"""A pytest plugin for runs under Wine, which claims to make links and makes none."""

import _winapi
import os

import pytest


def _skip(*_, **__):
    pytest.skip("Wine can't make symbolic links or junctions")


os.symlink = _winapi.CreateJunction = _skip
