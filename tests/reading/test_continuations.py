"""Following printed continuations loses nothing, repeats nothing and stays within --max-output."""

import json
import re
from random import Random

import pytest

from filesystem_mcp.text.lines import BLOCK_SIZE
from tests.documents.samples import pdf, workbook
from tests.reading.support import MAX_OUTPUT, joined_lines, pages, random_lines
from tests.support.files import make

ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
seeds = pytest.mark.parametrize("seed", range(3))


def encoded(text, encoding):
    return ("\ufeff" * encoding.endswith("e") + text).encode(encoding)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_text_file(limited, root, encoding):
    random = Random(encoding)
    for _ in range(4):
        lines = [*random_lines(random, 40, "abc é€" + "😀" * (encoding != "cp1252")), "end" * MAX_OUTPUT]
        ending = random.choice(["\n", "\r\n"])
        make(root, {"a.txt": encoded(ending.join(lines) + random.choice(["", ending]), encoding)})
        at, numbered = random.randint(1, len(lines)), random.random() < 0.5
        shown = [f"{n}: {line}" for n, line in enumerate(lines, 1)] if numbered else lines
        for arguments, expected in [
            ({}, shown),
            ({"head": at}, shown),
            ({"tail": at}, shown[-at:]),
            ({"startLine": at}, shown[at - 1 :]),
            ({"startLine": at, "endLine": at + 3}, shown[at - 1 :]),
        ]:
            results = pages(limited, "read", path="a.txt", lineNumbers=numbered, **arguments)
            assert joined_lines(results, numbered=numbered) == expected, arguments


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_file_of_several_blocks(limited, root, encoding):
    random = Random(encoding)
    width = len(encoded("aa", encoding)) - len(encoded("a", encoding))
    lines = [f"é{n:0{90 // width}}" for n in range(5 * BLOCK_SIZE // 100)]
    lines[1000] = "x" * (3 * BLOCK_SIZE // 2 // width)
    lines += [*random_lines(random, 30), "end"]
    data = encoded("\r\n".join(lines), encoding)
    make(root, {"a.log": data})
    for count in (1, 45):
        assert joined_lines(pages(limited, "read", path="a.log", tail=count)) == lines[-count:]
    assert joined_lines(pages(limited, "read", path="a.log", tail=1, lineNumbers=True)) == [
        f"{len(lines)}: end"
    ]
    assert limited.pages("read", path="a.log", startLine=len(lines) + 1)[-1].text == ""
    for block in range(3, 6):
        at_edge = data[: block * BLOCK_SIZE].decode(encoding, "replace").count("\n") + 1
        for line in (at_edge, at_edge + 1):
            result = limited.ok("read", path="a.log", startLine=line, endLine=line)
            while not result.lines:
                result = limited.ok("read", **result.next_call[1])
            assert result.lines == [lines[line - 1]]


def test_a_line_longer_than_a_block(server, root):
    line = "".join(Random(0).choices("ab é😀", k=BLOCK_SIZE + 5000))
    make(root, {"a.txt": f"first\n{line}\r\nlast"})
    results = server.pages("read", path="a.txt")
    assert max(len(result.text) for result in results) <= 50_000
    assert joined_lines(results) == ["first", line, "last"]


@seeds
def test_a_symbol_with_several_definitions(limited, root, seed):
    random, source, expected = Random(seed), [], []
    for name in random.choices(["wanted", "other"], k=12):
        body = [f"def {name}():", *(f"    '{line}'" for line in random_lines(random, random.randint(1, 9)))]
        source += [*body, ""]
        expected += body * (name == "wanted")
    make(root, {"a.py": "\n".join(source)})
    for arguments, lines in [({}, expected), ({"head": 2}, expected), ({"tail": 14}, expected[-14:])]:
        assert joined_lines(pages(limited, "read", path="a.py", symbol="wanted", **arguments)) == lines


@pytest.mark.parametrize("separator", ["\n", ""])
def test_an_outline_even_of_minified_code(limited, root, separator):
    make(root, {"a.js": separator.join(f"function name{n}() {{}}" for n in range(300))})
    rows = joined_lines(pages(limited, "read", path="a.js", outline=True))
    assert [row.split()[1] for row in rows] == [f"name{n}" for n in range(300)]


def test_pages_and_sheets(limited, server, root):
    rows = [[n, line] for n, line in enumerate(random_lines(Random(0), 60))]
    make(
        root, {"a.pdf": pdf(*(f"Text {n} " * 8 for n in range(90))), "a.xlsx": workbook(A=rows, B=rows[::-1])}
    )
    for arguments in [
        {"path": "a.pdf"},
        {"path": "a.pdf", "pages": "2,9-40,44,60-"},
        {"path": "a.xlsx", "sheet": "B"},
    ]:
        whole = server.ok("read", **arguments)
        assert not whole.next_call
        for window in ({}, {"head": 3}, {"endLine": 2}):
            assert joined_lines(pages(limited, "read", **arguments, **window)) == whole.lines


@seeds
@pytest.mark.parametrize("count", [8, 120])
def test_a_batch_of_reads(limited, root, seed, count):
    random = Random(seed)
    sizes = random.choices([1, 5, 150], [6, 3, 1], k=count)
    files = {f"f{n}": [f"f{n} line {line}" for line in range(size)] for n, size in enumerate(sizes)}
    make(root, {name: "\n".join(lines) for name, lines in files.items()})
    calls, seen = [{"paths": [*random.sample(list(files), count), "missing"]}], []
    while calls:
        arguments = calls.pop()
        text = limited.call("read", **arguments).text
        assert len(text) <= MAX_OUTPUT
        seen += re.findall(r"(?m)^f\d+ line \d+$|NOT_FOUND", text)
        calls += map(json.loads, re.findall(r"(?m)Next: read (.*)$", text))
        if done := re.search(r"without the first (\d+)", text):
            calls.append({"paths": arguments["paths"][int(done[1]) :]})
    assert sorted(seen) == sorted(["NOT_FOUND", *(line for lines in files.values() for line in lines)])


def test_a_batch_of_stats(limited, root):
    names = [f"f{n}" for n in range(80)]
    make(root, dict.fromkeys(names[::2], ""))
    rest, seen = names, []
    while rest:
        result = limited.call("stat", paths=rest)
        assert len(result.text) <= MAX_OUTPUT
        data = json.loads(result.text)
        seen += [item["path"] for item in data["results"]]
        done = re.search(r"first (\d+)", data["hint"])[1] if "hint" in data else len(rest)
        rest = rest[int(done) :]
        assert data.get("continuation", {"args": {"paths": rest}})["args"] == {"paths": rest}
    assert seen == names


def random_tree(random, size):
    names = ["a", "A1", "a.b", "a-b", "é", "b c", "z" * 40, "0"]
    paths = ("/".join(random.choices(names, k=random.randint(1, 4))) for _ in range(size))
    return {path + random.choice([".txt", ".txt", ".md", "/"]): path for path in paths}


@seeds
def test_a_tree(limited, root, seed):
    random = Random(seed)
    make(root, random_tree(random, 70))
    depth = random.choice([2, 9])
    results = pages(limited, "list", maxDepth=depth, maxEntries=random.choice([7, 1000]), details=bool(seed))
    paths = [path.relative_to(root) for path in root.rglob("*")]
    expected = [path.as_posix() for path in paths if len(path.parts) <= depth]
    assert sorted(entry["relativePath"] for it in results for entry in it.data["entries"]) == sorted(expected)
    assert sum(result.text.count("── ") for result in results) == len(expected)


@seeds
def test_a_diff_of_folders_and_of_files(limited, server, root, seed):
    random = Random(seed)
    tree = random_tree(random, 40)
    for side in ("a", "b"):
        texts = {path: "\n".join(random_lines(random, 3)) for path in tree if random.random() < 0.3}
        kept = {path: text for path, text in (tree | texts).items() if random.random() < 0.8}
        make(root / side, kept | {"long.txt": "\n".join(random_lines(random, 25))})
    for a, b in [("a", "b"), ("a/long.txt", "b/long.txt")]:
        whole, results = server.ok("diff", a=a, b=b), pages(limited, "diff", a=a, b=b)
        assert not whole.next_call
        text = "".join(
            re.sub(r"\n?// truncated: The line goes on.*|// truncated.*|^No more differences.$", "", it.text)
            for it in results
        )
        assert text == whole.text
        for field in ("linesAdded", "linesRemoved"):
            assert sum(result.data[field] for result in results) == whole.data[field]


@pytest.mark.parametrize("sql", ["FROM data", "SELECT * FROM data ORDER BY kind"])
def test_a_query(terse, root, sql):
    random = Random(sql)
    rows = [(str(n), random.choice("ab"), "x" * random.choice([1, 20, 400])) for n in range(40)]
    make(root, {"a.csv": "id,kind,text\n" + "\n".join(map(",".join, rows))})
    results = pages(terse, "query", path="a.csv", sql=sql, maxResults=12)
    assert sorted(line for result in results for line in result.lines[1:]) == sorted(map(" | ".join, rows))


def test_an_overview_of_many_tables(terse, root):
    make(root, {"a.xlsx": workbook(**{f"S{n}": [["a", "b"], [1, "x" * 70]] for n in range(25)})})
    text = "\n".join(result.text for result in pages(terse, "query", path="a.xlsx"))
    assert re.findall(r"table (S\d+)", text) == [f"S{n}" for n in range(25)]


def test_sql_too_long_to_repeat_still_gives_a_cursor(terse, root):
    make(root, {"a.csv": "id\n1\n2\n"})
    arguments = {"path": "a.csv", "sql": "FROM data -- " + "x" * MAX_OUTPUT, "maxResults": 1}
    first = terse.ok("query", **arguments)
    assert len(first.text) <= MAX_OUTPUT
    assert terse.ok("query", **arguments, cursor=re.search('cursor "(.*)"', first.text)[1]).lines == [
        "id",
        "2",
    ]


def test_a_cursor_works_on_another_server_and_only_for_its_own_call(terse, hasty, server, root):
    make(root, {"a": "", "b": "", "c": "", "big.log": "line\n" * BLOCK_SIZE + "last"})
    cursor = terse.ok("list", maxEntries=1).data["nextCursor"]
    assert [it["name"] for it in server.ok("list", cursor=cursor).data["entries"]] == ["b", "big.log", "c"]
    server.fails("INVALID_INPUT", "list", cursor=cursor, maxDepth=2)
    server.fails("INVALID_INPUT", "list", cursor=cursor[:-4])
    server.fails("INVALID_INPUT", "read", path="a", cursor=cursor)

    stopped = hasty.ok("read", path="big.log", startLine=BLOCK_SIZE + 1)
    assert "time limit" in stopped.text
    assert server.ok("read", **stopped.next_call[1]).text == "last"
