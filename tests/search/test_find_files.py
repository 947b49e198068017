import os
import random
import shutil
import subprocess
import unicodedata

import pytest

from tests.support.client import environment
from tests.support.files import make, posix_only

TREE = dict.fromkeys(
    [
        *("A.JPG", "b.jpg", "notes.txt", "photo (1).png", "src/main.py", "src/Main.java", "src/deep/util.py"),
        *(
            "app/[id]/page.tsx",
            "app/i/page.tsx",
            "app/[...slug].tsx",
            "app/(shop)/cart.tsx",
            "{{name}}/x.cfg",
        ),
        *(".github/ci.yml", ".hidden.txt", "out/result.txt", "node_modules/a/index.js"),
        *("tools/pyvenv.cfg", "tools/lib/site.py"),
    ],
    "",
)


def found(server, pattern, **arguments):
    pages = server.pages("find_files", pattern=pattern, **arguments)
    return [line for page in pages for line in page.lines if line not in ("", "No matches.")]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.jpg", ["A.JPG", "b.jpg"]),
        ("*.JPG", ["A.JPG"]),
        ("*.py", ["src/deep/util.py", "src/main.py"]),
        ("src/*.py", ["src/main.py"]),
        ("src/**/*.py", ["src/deep/util.py", "src/main.py"]),
        ("./*.txt", ["notes.txt"]),
        ("*.txt", ["notes.txt", "out/result.txt"]),
        ("src/", ["src/Main.java", "src/deep/util.py", "src/main.py"]),
        ("main", ["src/Main.java", "src/main.py"]),
        ("deep/ut", ["src/deep/util.py"]),
        ("*.{java,png}", ["photo (1).png", "src/Main.java"]),
        ("src/!(main).@(py|java)", []),
        ("src/!(*.py)", ["src/Main.java"]),
        ("?.jpg", ["A.JPG", "b.jpg"]),
        ("[!a].jpg", ["b.jpg"]),
        ("app/[id]/*", ["app/[id]/page.tsx", "app/i/page.tsx"]),
        ("[...slug].tsx", ["app/[...slug].tsx"]),
        ("app/(shop)/*", ["app/(shop)/cart.tsx"]),
        ("*(1).png", ["photo (1).png"]),
        ("{{name}}/*", ["{{name}}/x.cfg"]),
        ("*.yml", []),
        (".github/*.yml", [".github/ci.yml"]),
        (".hidden", [".hidden.txt"]),
    ],
)
def test_globs(server, root, pattern, expected):
    make(root, TREE)
    assert found(server, pattern) == expected


def test_what_is_skipped_is_counted_with_the_argument_that_includes_it(server, root):
    make(root, TREE)
    assert (
        "1 hidden (includeHidden), 2 ignored (includeIgnored)" in server.ok("find_files", pattern="*.js").text
    )
    assert found(server, "*.js", includeIgnored=True) == ["node_modules/a/index.js"]
    assert found(server, "site.py", includeIgnored=True) == ["tools/lib/site.py"]
    assert found(server, "*.yml", includeHidden=True) == [".github/ci.yml"]
    assert "maxDepth" in server.ok("find_files", pattern="*.py", maxDepth=1).text
    assert found(server, "*.py", maxDepth=1) == ["src/main.py"]


@pytest.mark.parametrize("exclude", ["deep", "deep/", "src/deep/**", "**/deep/**", "util.*"])
def test_exclude(server, root, exclude):
    make(root, TREE)
    assert found(server, "*.py", exclude=[exclude]) == ["src/main.py"]


def test_text_is_relative_to_the_root_and_data_to_the_searched_folder(server, root):
    make(root, TREE)
    result = server.ok("find_files", pattern="util", path="src")
    assert result.lines == ["src/deep/util.py"]
    assert result.data["results"] == [{"path": "deep/util.py"}]
    assert (result.data["root"], result.data["totalMatches"]) == (str(root / "src"), 1)


def test_either_unicode_form_matches(server, root):
    make(root, {unicodedata.normalize("NFD", "Café.md"): "", "crème.md": ""})
    assert (
        len(found(server, "café*")) == len(found(server, unicodedata.normalize("NFD", "CRÈME".lower()))) == 1
    )


@pytest.mark.parametrize(
    ("order", "expected"),
    [("path", "a/z b m"), ("name", "b m a/z"), ("size", "m a/z b"), ("modified", "b a/z m")],
)
def test_sorting_holds_across_pages(server, root, order, expected):
    make(root, {"a/z": "12", "b": "1", "m": "123"})
    for age, name in enumerate(("b", "a/z", "m")):
        os.utime(root / name, (1e9 - age * 10, 1e9 - age * 10))
    assert found(server, "*", sortBy=order, maxResults=1) == expected.split()


@pytest.mark.parametrize("order", ["path", "name", "size"])
def test_running_out_of_time_loses_and_repeats_nothing(start, root, order):
    names = [f"{a}{gap}{b}/{c}" for a in "ab" for gap in "-/0" for b in "xy" for c in "12"] + ["a.txt", "c"]
    make(root, dict.fromkeys(names, "") | {"empty/still/": ""})
    server = start(root, "--timeout", "0.000001")
    assert server.ok("find_files", pattern="*", sortBy=order).data["stoppedReason"] == "timeout"
    results = found(server, "*", sortBy=order, maxResults=1)
    assert (results if order == "path" else sorted(results)) == sorted(names)


def test_a_cursor_is_a_position_that_outlives_changes_and_the_server(server, start, root):
    make(root, dict.fromkeys("abcd", ""))
    first = server.ok("find_files", pattern="*", maxResults=2)
    assert "showing 1-2 of 4" in first.text
    (root / "a").unlink()
    (root / "c").unlink()
    assert start(root).ok("find_files", **first.next_call[1]).lines == ["d"]
    server.fails("INVALID_INPUT", "find_files", pattern="*.txt", cursor=first.data["nextCursor"])
    server.fails("INVALID_INPUT", "find_files", pattern="*", cursor="nonsense")


@pytest.mark.parametrize("pattern", ["{a,b}" * 11, "{1..99999999}", "/etc/*", "../*", "!*.py"])
def test_bad_globs_are_refused(server, pattern):
    server.fails("INVALID_INPUT", "find_files", pattern=pattern)


def test_a_glob_that_would_make_a_backtracking_engine_hang(server, root):
    make(root, {"a" * 100: "", ".gitignore": "*a" * 40 + "b\n"})
    assert found(server, "*a" * 40 + "c") == []


@posix_only
def test_a_file_300_folders_deep_is_found_and_links_are_not_followed(server, root):
    deep = "d/" * 300 + "bottom.txt"
    make(root, {deep: ""})
    (root / "loop").symlink_to(".")
    assert found(server, "*.txt") == [deep]


RULE_PIECES = [
    "a",
    "b",
    "*.log",
    "a*",
    "?",
    "[ab]",
    "[!a]",
    "**",
    "*",
    "c d",
    "a.log",
    "\\#x",
    "b**",
    "[a-c].*",
]


def random_rule(chance):
    path = "/".join(chance.choices(RULE_PIECES, k=chance.choice([1, 1, 1, 2, 3])))
    return (
        chance.choice(["", "", "!", "!", "/", "!/", "#"])
        + path
        + chance.choice(["", "", "", "/", "  ", "\r"])
    )


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("seed", range(4))
def test_ignore_rules_agree_with_git(server, root, home, seed):
    def git(*arguments):
        output = subprocess.run(
            ["git", *arguments], cwd=root, env=environment(home), capture_output=True, check=True
        )
        return output.stdout.decode()

    chance, folders = random.Random(seed), ["", "a/", "a/b/", "a/b/a/", "c d/", "c d/bb/"]
    make(root, {folder + name: "" for folder in folders for name in ("a.log", "b.txt", "c", "#x", "ab")})
    git("init", "--quiet")
    git("config", "core.ignoreCase", "false")
    for _ in range(40):
        files = [".git/info/exclude", *(folder + ".gitignore" for folder in folders)]
        rules = {name: "\n".join(random_rule(chance) for _ in range(chance.randrange(4))) for name in files}
        make(root, rules)
        expected = sorted(filter(None, git("ls-files", "-z", "-co", "--exclude-standard").split("\0")))
        assert found(server, "*", includeHidden=True) == expected, rules


def test_rules_come_from_above_the_searched_folder_but_not_from_around_a_repository(server, root):
    files = dict.fromkeys(("src/a.log", "src/b.tmp", "src/c.txt", "inner/.git/HEAD", "inner/d.log"), "")
    make(root, files | {".gitignore": "*.log\n*.tmp\n", ".ignore": "!*.tmp\n"})
    assert found(server, "*", path="src") == ["src/b.tmp", "src/c.txt"]
    assert found(server, "*.log") == ["inner/d.log"]
