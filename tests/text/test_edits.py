import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.text.edits import Edit, apply_edit
from filesystem_mcp.text.line_ends import with_lf
from tests.text.support import seeded, texts

NESTED = "class A:\n    def f(self):\n        if x:\n            one()\n\n        two()\n"


def refusal(content, old, **options):
    with pytest.raises(Failure) as caught:
        apply_edit(content, Edit(old, "new"), **options)
    assert caught.value.code is Code.INVALID_INPUT
    return caught.value.message


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        ("a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"),
        ("a\r\nb\r\nc\r\n", "\nb", "", "a\r\nc\r\n"),
        ("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"),
        ("a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nb\nx\nc", "a\r\nb\nx\nc\r\nd\n"),
        ("x=1\n# Jos\udce9\n", "x=1", r"$& $$ \1", "$& $$ \\1\n# Jos\udce9\n"),
        ("a\r\nb\r\n", "b\n", "c", "a\r\nc\r\n"),
        ("a\nb", "b", "c\n", "a\nc"),
        ("a\r\nb", "a\nb\n", "a\nc\n", "a\r\nc"),
        ("a\nb", "b", "b\n", "a\nb\n"),
        ("a\n", "a\n", "", ""),
    ],
)
def test_an_edit_changes_what_it_quotes(content, old, new, expected):
    assert apply_edit(content, Edit(old, new)) == expected


@seeded
@given(texts(), st.data(), st.booleans())
def test_edits_agree_with_a_regular_expression(body, data, replace_all):
    content = body + "\nend\n"
    plain = with_lf(body)
    start = data.draw(st.integers(0, len(plain)))
    old = plain[start : start + data.draw(st.integers(1, 12))]
    assume(old and not old.endswith("\r") and old not in "end\n")
    pattern = "(?:\r\n|(?<!\r)\n)".join(map(re.escape, old.split("\n")))
    count = len(re.findall(f"(?={pattern})", content))
    if count > 1 and not replace_all:
        assert f"matches {count} times" in refusal(content, old)
    else:
        assert apply_edit(content, Edit(old, "#", replace_all)) == re.sub(pattern, "#", content)


def test_doubt_is_refused_with_line_numbers():
    assert "7 times, first at lines 2, 4, 6, 8, 10." in refusal("a\r\nb\r\n" * 7, "b\n")
    assert "2 times, at line 1." in refusal("aaa", "aa")
    assert "at lines 1, 3." in refusal("a  b\nc\na\tb\n", "a b", ignore_whitespace=True)
    assert "empty" in refusal("a", "")


@pytest.mark.parametrize(
    ("line", "old", "explanation"),
    [
        ("say(“hello there”)", 'say("hello there")', "U+201C left double quotation mark"),
        ("“hello there”", '"hello there"', "U+201C left double quotation mark"),
        ("\treturn total", "    return total", "a tab where you gave 4 spaces"),
        ("price:\u00a0100 euros", "price: 100 euros", "no-break space) where you gave a space"),
        ("total = 1 \nnext()", "total = 1\nnext()", "a space where you gave a line end"),
        ("Hello World", "HELLO WORLD", "'ello' where you gave 'ELLO'"),
    ],
)
def test_a_miss_shows_the_nearest_lines_and_what_differs(line, old, explanation):
    message = refusal("filler\n" * 40 + line + "\nfiller\n", old)
    assert f"41: {line.splitlines()[0]}\n" in message
    assert explanation in message


def test_a_miss_is_short_whatever_the_sizes():
    content = "".join(f"word{number} " for number in range(100_000))
    message = refusal(content, content[1000:500_000].replace("word40000", "ward40000"))
    assert "word39999 word40000 word40001" in message
    assert len(message) < 500
    assert "Nothing in the file is like it" in refusal(content, "#####")


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (
            "if x:\n    one()",
            "if x:\n    if y:\n        one()\nmore()",
            "            one()\n",
            "            if y:\n                one()\n        more()\n",
        ),
        (
            "if x:\n  one()",
            "if x:\n  if y:\n    one()",
            "            one()\n",
            "            if y:\n                one()\n",
        ),
        (
            "if x:\n\tone()\n",
            "if x:\n\tif y:\n\t\tone()\n",
            "            one()\n",
            "            if y:\n                one()\n",
        ),
        ("if x:\none()\ntwo()", "if x:\nuno()\ntwo()", "one", "uno"),
        (
            "if  x:\n            one()",
            "if y:\n            one()\n        more()",
            "x:\n            one()\n",
            "y:\n            one()\n        more()\n",
        ),
        ("    one()\ntwo()", "    one()\nthree()", "two", "three"),
        ("one()\ntwo()\n", "", "            one()\n\n        two()\n", ""),
        ("f(self):\n  if x:", "g(self):\n  if y:", "f(self):\n        if x", "g(self):\n        if y"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("level", ["    ", "\t"])
def test_ignoring_whitespace_keeps_the_nesting(old, new, before, after, ending, level):
    def styled(text):
        return text.replace("    ", level).replace("\n", ending)

    edited = apply_edit(styled(NESTED), Edit(old, new), ignore_whitespace=True)
    assert edited == styled(NESTED.replace(before, after))


def test_an_exact_match_wins_and_a_loose_one_keeps_to_whole_words():
    assert apply_edit("a  b\na b\n", Edit("a b", "c"), ignore_whitespace=True) == "a  b\nc\n"
    assert "not found" in refusal("max = 1\n", "  x  = 1", ignore_whitespace=True)
    assert apply_edit("f(a  b, a\tb)", Edit("a b", "c", True), ignore_whitespace=True) == "f(c, c)"


@seeded
@given(texts(lines=["a", "  a  b", "\tc ", "", " ", "    d\u00a0e"]), st.sampled_from(["", " ", "\t\t"]))
def test_a_loose_edit_that_changes_one_word_changes_nothing_else(body, indent):
    content = f"x\n  first\n{body}\n   last\ny\n"
    old = "\n".join(indent + " ".join(line.split()) for line in content[2:-3].split("\n") if line.strip())
    assume(old not in with_lf(content))
    edited = apply_edit(content, Edit(old, old.replace("last", "end")), ignore_whitespace=True)
    assert edited == content.replace("last", "end")
