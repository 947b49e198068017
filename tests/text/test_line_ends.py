import pytest
from hypothesis import given

from filesystem_mcp.text.line_ends import appended, overwritten, respelled, with_lf
from tests.text.support import seeded, texts


@pytest.mark.parametrize(
    ("content", "addition", "expected"),
    [
        ("a\r\n", "b\nc\n", "b\r\nc\r\n"),
        ("a\n", "b\r\n", "b\n"),
        ("a\nb\r\nc", "\nd", "\r\nd"),
        ("a", "b\r\nc\n", "b\r\nc\n"),
        ("a\r\nb\r", "\nc\n", "\nc\r\n"),
    ],
)
def test_an_addition_ends_its_lines_as_the_last_line_does(content, addition, expected):
    assert appended(content, addition) == expected


@pytest.mark.parametrize(
    ("content", "new", "expected"),
    [
        ("a\r\n", "x\ny", "x\r\ny"),
        ("a\n", "x\r\ny\r\n", "x\ny\n"),
        ("a", "x\r\ny\n", "x\r\ny\n"),
        ("a\r\nb\nc\r\n", "a\nnew\nb\nnew\nC\n", "a\r\nnew\r\nb\nnew\r\nC\r\n"),
        ("a\r\nb\nc", "top\na\nb\nc\nd", "top\r\na\r\nb\nc\nd"),
        ("a\r\nb\n", "", ""),
    ],
)
def test_overwriting_keeps_line_ends(content, new, expected):
    assert overwritten(content, new) == expected


@seeded
@given(texts(), texts())
def test_overwriting_changes_line_ends_only(content, new):
    assert with_lf(overwritten(content, new)) == with_lf(new)
    assert overwritten(content, with_lf(content)) == content


@pytest.mark.parametrize(
    ("new", "start", "end", "expected"),
    [("x\ny", 0, 1, "x\r\ny"), ("x\ny", 3, 4, "x\ny"), ("x\ny", 5, 6, "x\ny"), ("\n\n", 2, 3, "\n\r\n")],
)
def test_a_replacement_takes_the_end_of_its_own_line(new, start, end, expected):
    assert respelled(new, "a\r\nb\nc", start, end) == expected
