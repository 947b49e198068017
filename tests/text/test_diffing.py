import random
import shutil

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from filesystem_mcp.job import Cancelled, Job
from filesystem_mcp.text.diffing import Diff, diff_texts
from filesystem_mcp.text.hunks import apply_hunks
from filesystem_mcp.text.patches import parse_patch
from tests.text.support import AWKWARD, as_bytes, git, seeded, texts

NUMBERED = [f"line {number}\n" for number in range(20_000)]


def test_a_diff_is_spelt_as_git_spells_it():
    assert diff_texts("a\n", "a\n") == Diff("", 0, 0)
    assert diff_texts("", "a\n") == Diff("@@ -0,0 +1 @@\n+a\n", 1, 0)
    assert diff_texts("a\nb\nc\n", "a\nc\n", 0) == Diff("@@ -2 +1,0 @@\n-b\n", 0, 1)
    assert diff_texts("a\nb\nc", "a\nb\nc\n", 1).hunks == (
        "@@ -2,2 +2,2 @@\n b\n-c\n\\ No newline at end of file\n+c\n"
    )


@seeded
@given(texts(), texts(), st.integers(0, 3))
def test_applying_a_diff_gives_the_new_text(old, new, context):
    old, new = f"top\n{old}", f"top\n{new}"
    hunks = diff_texts(old, new, context).hunks
    assume(context or "\r\n" in hunks or "\r\n" not in old)  # else it is fitted to the file's line ends
    assert (apply_hunks(old, parse_patch(hunks)[0].hunks) if hunks else old) == new


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("context", [0, 1, 3])
def test_git_applies_our_diffs(tmp_path, context):
    chance = random.Random(context)
    lines = [line + ending for line in AWKWARD for ending in ("\n", "\r\n")]
    expected, diff = {}, ""
    for number in range(150):
        old = chance.choices(lines, k=chance.randrange(25))
        new = [chance.choice([line] * 9 + ["", line * 2, "new\n"]) for line in old]
        old, new = ("".join(side) + chance.choice(["", "", "z"]) for side in (old, new))
        (tmp_path / str(number)).write_bytes(as_bytes(old))
        expected[str(number)] = as_bytes(new)
        if hunks := diff_texts(old, new, context).hunks:
            diff += f"diff --git a/{number} b/{number}\n--- a/{number}\n+++ b/{number}\n{hunks}"
    git(tmp_path, "init")
    git(tmp_path, "apply", "--whitespace=nowarn", *["--unidiff-zero"] * (context == 0), stdin=diff)
    assert {name: (tmp_path / name).read_bytes() for name in expected} == expected


@pytest.mark.parametrize("lines", [NUMBERED, random.Random(1).choices(NUMBERED[:30], k=20_000)])
def test_scattered_changes_in_a_large_file_give_a_small_diff(lines):
    changed = ["new\nnewer\n" if number % 500 == 0 else line for number, line in enumerate(lines)]
    old, new = "".join(lines), "".join(changed)
    diff = diff_texts(old, new)
    assert (diff.added, diff.removed) == (80, 40)
    assert apply_hunks(old, parse_patch(diff.hunks)[0].hunks) == new


def test_a_shuffled_file_gives_a_valid_diff_and_can_be_cancelled():
    old, new = "".join(NUMBERED), "".join(random.Random(1).sample(NUMBERED, len(NUMBERED)))
    assert apply_hunks(old, parse_patch(diff_texts(old, new).hunks)[0].hunks) == new
    job = Job()
    job.cancel()
    with pytest.raises(Cancelled):
        diff_texts(old, new, job=job)
