import pytest
from hypothesis import given
from hypothesis import strategies as st

from filesystem_mcp.errors import Failure
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.text.hunks import Hunk, apply_hunks, patched
from filesystem_mcp.text.patches import parse_patch
from tests.text.support import seeded

OPEN_END = "\n\\ No newline at end of file\n"


def applied(content, diff):
    return apply_hunks(content, parse_patch(diff)[0].hunks)


@pytest.mark.parametrize(
    ("content", "diff", "expected"),
    [
        ("a\nb\nc\n", "@@ -90,7 +90,2 @@\n b\n-c\n+d\n", "a\nb\nd\n"),
        ("a\n\nb\n", "@@\n a\n\n-b\n+c\n\n\n", "a\n\nc\n"),
        ("a\r\nb\r\n", "@@ -1,2 +1,3 @@\n a\n+x\n b\n", "a\r\nx\r\nb\r\n"),
        ("a\r\nb\nc\r\n", "@@\n a\n-b\n+B\n c\n+d\n", "a\r\nB\nc\r\nd\r\n"),
        ("a\r\nb\r\n", "@@ -1,2 +1,2 @@\n-a\r\n+a\n b\r\n", "a\nb\r\n"),
        ("a\nb\n", "@@ -1,2 +1,2 @@\r\n a\r\n-b\r\n+c\r\n", "a\nc\n"),
        ("a\r\nb", "@@\n b\n+c\n", "a\r\nb\r\nc"),
        ("a\nb", "@@ -2 +2 @@\n-b\n+c", "a\nc"),
        ("b\nb", f"@@\n-b{OPEN_END}+b\n", "b\nb\n"),
        ("a\n", "@@ -1 +1 @@\n-\ufeffa\n+\ufeffb\n", "b\n"),
        ("", "@@\n+a\n", "a\n"),
        ("a\n- \n", "@@\n a\n-- \n", "a\n"),
    ],
)
def test_hunks_apply(content, diff, expected):
    assert applied(content, diff) == expected


@pytest.mark.parametrize(
    ("content", "diff", "explanation"),
    [
        ("a\nb\na\n", "@@\n-a\n+x\n", "Hunk 1 of 1 fits in several places: lines 1, 3"),
        ("a\nb\na\n", "@@ -50 +50 @@\n-a\n+x\n", "several places"),
        ("a\nb\n", "@@\n+x\n", "no context"),
        ("", "@@\n \n+x\n", "does not apply"),
        ("a\nb\n", "@@\n-b\n+x\n@@\n-a\n+y\n", "must be in order"),
        (
            "a\nb\n\tc\n",
            "@@\n-a\n@@ -2,2 +1 @@\n b\n-  c\n",
            r"(?s)Hunk 2 of 2.*a tab where you gave 2 spaces",
        ),
        ("one\nthree\n", "@@\n one\n-two\n+three\n", "already"),
        ("max\n", "@@\n-x\n", "'max' where you gave 'x'"),
        ("a\n", "@@\n-a\r\n+b\r\n", "a line end where you gave a carriage return"),
        ("a\nb\n", f"@@\n-a{OPEN_END}+c\n", "No newline"),
    ],
)
def test_a_failure_names_the_hunk_and_the_cause(content, diff, explanation):
    with pytest.raises(Failure, match=explanation):
        applied(content, diff)


@seeded
@given(st.text("ab", min_size=1, max_size=40), st.text("ab", min_size=1, max_size=4), st.data())
def test_the_nearest_match_wins(letters, quoted, data):
    stated = data.draw(st.integers(0, len(letters) - 1))
    content = "\n".join(letters) + data.draw(st.sampled_from(["", "\n"]))
    hunk = Hunk(stated + 1, (*(f"-{letter}\n" for letter in quoted), "+x\n"))
    distances = {at: abs(at - stated) for at in range(len(letters)) if letters.startswith(quoted, at)}
    nearest = [at for at in distances if distances[at] == min(distances.values())]
    if len(nearest) == 1:
        assert apply_hunks(content, [hunk]).split().index("x") == nearest[0]
    else:
        with pytest.raises(Failure, match="several places" if nearest else "does not apply"):
            apply_hunks(content, [hunk])


@pytest.mark.parametrize(
    ("before", "body", "after"),
    [
        ("\ufeffa\n", "-a\n+b\n", "\ufeffb\n"),
        ("\ufeffa\n", "-\ufeffa\n+a\n", "a\n"),
        ("a\n", "-a\n+\ufeffa\n", "\ufeffa\n"),
    ],
)
def test_a_bom_changes_only_when_the_diff_says_so(before, body, after):
    assert patched(Decoder().decode(before.encode()), parse_patch(f"@@\n{body}")[0].hunks) == after.encode()
