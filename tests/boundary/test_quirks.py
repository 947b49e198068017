"""A system that fails, or files that change at the worst moment. quirks.py arranges each."""

import os
import sys
from pathlib import Path

import pytest

from tests.boundary.support import editing
from tests.support.files import linux_only, make, snapshot

pytestmark = linux_only
LAUNCHER = [sys.executable, "-P", Path(__file__).with_name("quirks.py")]


@pytest.fixture
def start_with(start, root):
    return lambda quirk, *arguments: start(root, *arguments, command=[*LAUNCHER, quirk])


@pytest.mark.parametrize("quirk", ["locks fail", "attributes fail"])
def test_a_disk_error_is_not_taken_for_a_missing_feature(start_with, root, quirk):
    make(root, {"a": "old"})
    before = snapshot(root)
    start_with(quirk).fails("Input/output error", "edit", **editing("a", "old", "new"))
    assert snapshot(root) == before


def test_a_pipe_that_takes_the_place_of_a_file_is_not_read(start_with, root):
    make(root, {"swapped": "text"})
    start_with("a file becomes a pipe").fails("stopped being a regular file", "read", path="swapped")


def test_a_file_that_grows_past_the_limit_is_refused(start_with, root):
    make(root, {"growing": "old\n", "other": "new\n"})
    start_with("a file grows", "--max-file-size", 2**20).fails("grew past", "diff", a="growing", b="other")


def test_a_link_that_takes_the_place_of_a_folder_is_not_taken_for_a_loop(start, base, outside):
    make(base, {"root/swapped/file.txt": "mine"})
    server = start(base / "root", command=[*LAUNCHER, "a folder becomes a link"])
    assert "secret" not in server.fails("NOT_DIRECTORY", "read", path="swapped/file.txt").text


def test_a_pipe_is_not_deleted_if_it_cannot_be_kept_for_undo(start_with, root):
    make(root, {"a": "text"})
    os.mkfifo(root / "pipe")
    os.link(root / "pipe", root / "twin")  # so that the history needs a new pipe, and can't link this one
    before = snapshot(root)
    start_with("no special files").fails("can't be kept for undo", "delete", paths=["a", "pipe"])
    assert snapshot(root) == before
