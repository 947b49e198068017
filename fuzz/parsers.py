"""Fuzz the parsers that this project wrote. Each may refuse its input with a `Failure`, and in no other way.

    pip install atheris
    python fuzz/parsers.py TARGET -max_total_time=40 -timeout=5

Options are libFuzzer's. A finding is saved in the working folder; pass that file to see it again.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["filesystem_mcp", "bracex"]):
    from filesystem_mcp.errors import Failure
    from filesystem_mcp.job import Job
    from filesystem_mcp.sandbox.location import Location
    from filesystem_mcp.search.patterns import exclusion_glob, file_glob
    from filesystem_mcp.server import framing, resources
    from filesystem_mcp.settings.options import Settings
    from filesystem_mcp.text.hunks import apply_hunks
    from filesystem_mcp.text.patches import parse_patch
    from filesystem_mcp.tools import native, reference
    from filesystem_mcp.tools.kit.arguments import schema_of
    from filesystem_mcp.tools.kit.call import Call
    from filesystem_mcp.tools.kit.paging import RESULT_URI_PREFIX, Pager, pack
    from filesystem_mcp.tools.kit.services import Services

FOLDER = tempfile.TemporaryDirectory()
ROOT = Path(FOLDER.name).resolve()
SERVICES = Services(Settings(folders=(str(ROOT),), read_only=True))
TOOLS = {tool.name: tool for tool in (*native.TOOLS, *reference.TOOLS)}
TEXT = "a\nb\r\n\na\nc"
PAGED = [
    ("list", {"maxDepth": 3}),
    ("find_files", {"pattern": "*"}),
    ("find_files", {"pattern": "*", "sortBy": "size"}),
    ("search_text", {"searchPattern": "a", "context": 1}),
    ("diff", {"a": "a", "b": "b"}),
]


def text_of(data, words):
    """Mix the syntax's own words with any characters, since coverage can't guide the way through a regex."""
    pieces = []
    while data.remaining_bytes() and (choice := data.ConsumeIntInRange(0, len(words) + 2)):
        pieces.append(words[choice - 1] if choice <= len(words) else data.ConsumeUnicodeNoSurrogates(2))
    return "".join(pieces)


def number_of(data):
    return data.PickValueInList([0, 1, 2, 3, -1, 2**31, 2**63, 10**30])


def value_of(data, keys, depth=3):
    size = range(data.ConsumeIntInRange(0, 4))
    match data.ConsumeIntInRange(0, 6 if depth else 3):
        case 0:
            return data.PickValueInList([None, True, False, 0.5, 1e300, "NaN", "1e999", "9" * 5000])
        case 1:
            return number_of(data)
        case 2:
            return data.PickValueInList(keys)
        case 3:
            return text_of(data, ["a", "/", "[", "]", '"', "\\ud800"])
        case 4:
            return [value_of(data, keys, depth - 1) for _ in size]
        case 5:
            return json.dumps(value_of(data, keys, depth - 1))
    return {data.PickValueInList(keys): value_of(data, keys, depth - 1) for _ in size}


def run(name, given):
    with Call(name, SERVICES, Job()) as call:
        TOOLS[name].run(call, TOOLS[name].arguments.parse(given)).text.encode()


def paths(data):
    words = [
        "/",
        "..",
        ".",
        "~",
        "a",
        "link",
        " ",
        "file://",
        "%",
        "%2e",
        "C:",
        "\\",
        "\\xC3",
        "\\uD800",
        "é",
    ]
    with Call("stat", SERVICES, Job()) as call:
        location = call.resolve(text_of(data, [*words, str(ROOT)]))
        assert location.is_within(Location.of(str(ROOT)))
        assert call.resolve(call.show(location)) == location


GLOB_WORDS = [*"*?[]{}(),|!^-@+\\/#a1 \n", "**", "..", "[:alpha:]", "!(", "9999"]


def globs(data):
    pattern = text_of(data, GLOB_WORDS)
    for glob in filter(None, (file_glob(pattern, loose=True), exclusion_glob([pattern]))):
        glob.select("a/", ["a", "é", "\udcff"])
        glob.worth_entering("", ["a"])


def ignore_rules(data):
    (ROOT / ".gitignore").write_bytes(text_of(data, GLOB_WORDS).encode() + data.ConsumeBytes(4))
    run("list", {"maxDepth": 3})


def cursors(data):
    def position():
        names = [text_of(data, ["a", "b", "/", "..", "\ud800"]) for _ in range(data.ConsumeIntInRange(0, 3))]
        return [number_of(data), names]

    name, given = data.PickValueInList(PAGED)
    key = [number_of(data), "a", number_of(data), "a"] if data.ConsumeBool() else None
    totals = [number_of(data) for _ in range(data.ConsumeIntInRange(0, 4))]
    cursor = [position(), number_of(data), key, position() if data.ConsumeBool() else None, number_of(data)]
    with Call(name, SERVICES, Job()) as call:
        query = Pager(call, TOOLS[name].arguments.parse(given))._query
    run(name, given | {"cursor": pack([query, [*cursor, totals]])})


def result_ids(data):
    name, given = data.PickValueInList(PAGED)
    changes = value_of(data, [*schema_of(TOOLS[name].arguments)["properties"], "\ud800"])
    token = pack([name, given | changes if isinstance(changes, dict) else changes])
    reader = resources.Resources.__new__(resources.Resources)
    reader._tools = TOOLS
    tool, parsed = reader._call_in(RESULT_URI_PREFIX + token + text_of(data, ["=", "A"]))
    with Call(name, SERVICES, Job()) as call, suppress(OSError):
        resources._whole_result(tool, parsed, call)


def patches(data):
    words = [
        *("diff --git a/a b/b\n", "diff --git ", "--- a/a\n", "+++ b/a\n", "--- ", "+++ ", "/dev/null"),
        *("@@ -1,2 +1,2 @@\n", "@@\n", "@@ -", " +", " @@\n", "\\ No newline at end of file\n", "9" * 5000),
        *("new file mode 100644\n", "deleted file mode 100644\n", "rename from ", "rename to ", "\\777"),
        *(" a\n", "-a\n", "+a\n", "-b\r\n", " c\n", "-c\n", *'\n\r\t"\\,015 +-\ufeff'),
    ]
    content = TEXT[: data.ConsumeIntInRange(0, len(TEXT))]
    for patch in parse_patch(text_of(data, words)):
        apply_hunks(content, patch.hunks)


def arguments(data):
    model = data.PickValueInList(list(TOOLS.values())).arguments
    keys = [*schema_of(model)["properties"], "path", "content", "oldText", "newText", "edits", "source"]
    given = {data.PickValueInList(keys): value_of(data, keys) for _ in range(data.ConsumeIntInRange(0, 5))}
    parsed = model.parse(given)
    parsed.as_given()
    parsed.paths_used()


def frames(data):
    keys = ["jsonrpc", "id", "method", "params", "result", "error", "code", "message", "notifications/a"]
    members = {data.PickValueInList(keys): value_of(data, keys) for _ in range(data.ConsumeIntInRange(0, 4))}
    line = json.dumps({"jsonrpc": "2.0"} | members).encode()
    cut = data.ConsumeIntInRange(0, len(line))
    chunks = [line[:cut], data.ConsumeBytes(8), line[cut:], b'\n{"jsonrpc":"2.0","id":7,"method":"ping"}\n']
    framer = framing.Framer()
    messages = [message for chunk in chunks for message in framer.feed(chunk)]
    assert messages[-1].id == 7
    for message in messages:
        assert b"\n" not in framing.encode(getattr(message, "reply", message))


def main():
    targets = (paths, globs, ignore_rules, cursors, result_ids, patches, arguments, frames)
    by_name = {target.__name__: target for target in targets}
    if len(sys.argv) < 2 or (target := by_name.get(sys.argv.pop(1))) is None:
        sys.exit(f"Name a target: {', '.join(by_name)}")
    for name in ("a/a", "a/b/a", "b/a"):
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(name + TEXT)
    (ROOT / "link").symlink_to("a/b")

    def try_one(raw):
        with suppress(Failure):
            target(atheris.FuzzedDataProvider(raw))

    atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=128", *sys.argv[1:]], try_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
