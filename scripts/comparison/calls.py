"""Random trees, and random calls on them. A tree maps each path to its mode and content."""

import os

ROOTS = ("first", "second")
FOLDERS = (*ROOTS, "outside")

_FOLDER_NAMES = ("src", "Docs", "deep", "a b", "node_modules", ".cache", "été", "src-2", "out")
_FILE_NAMES = (
    *("a.txt", "B.txt", "_c.py", "main.py", "Main.md", "10.log", "9.log", "é.txt", "e.TXT", "z 😀.md"),
    *(
        ".hidden",
        "[id].tsx",
        "a-b.py",
        "a_b.py",
        "日本.txt",
        "a name that is longer than thirty characters.txt",
    ),
)
_WORDS = ("alpha", "beta", "é", "日本", "$&", "\\1", "```", "`", "x = 1", "return", "(a)", "😀")
_PATTERNS = (
    *("*", "**", "**/*", "*.py", "**/*.py", "**/*.txt", "**/*a*", "**/*.{md,log}", "src/**", "*/*", "src"),
    *("**/deep", "**/deep/*", "**/?.txt", "**/[a-m]*", "**/[!a]*.py", "**/.*", "!**/*.py", "**/*.+(md|py)"),
    *("**/!(*.txt)", "main", "**/M*", "**/src*/**/*.py", "**/é*"),
)
_EXCLUSIONS = ("node_modules", "deep", "**/deep", "*.txt", "**/*.log", "src/**", "**/.*", "a.txt", "src/deep")
_FILE, _FOLDER, _LINK = "-rw-r--r--", ("drwxr-xr-x", None), "lrwxrwxrwx"
_SPECIAL_FILES = {
    "dot.gif": b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\1D\0;",
    "sound.mp3": b"ID3\4\0\0\0\0\0\0",
    "logo.svg": b"<svg/>\n",
    "blob.unknown": bytes(range(256)),
    "crlf.txt": b"one\r\ntwo\r\nthree\r\n",
    "bom.txt": b"\xef\xbb\xbfone\ntwo",
    "legacy.txt": b"name\nJos\xe9\n",
    "empty.txt": b"",
    "tie.txt": b"x" * 1152,
    ".env": b"KEY=1\n",
}


def random_text(chance, lines=None):
    count = chance.choice((1, 2, 5, 12, 40, 200)) if lines is None else lines
    rows = [
        f"{'    ' * chance.randrange(3)}{chance.choice(_WORDS)} {chance.randrange(10**6)}"
        for _ in range(count)
    ]
    return "\n".join(rows) + chance.choice(("\n", "\n", ""))


def random_tree(chance):
    tree, folders = {"outside/secret.txt": (_FILE, b"secret\n")}, list(ROOTS)
    for _ in range(10):
        folders.append(f"{chance.choice(folders)}/{chance.choice(_FOLDER_NAMES)}")
        tree[folders[-1]] = _FOLDER
    for _ in range(45):
        mode = chance.choice((_FILE, _FILE, "-rwxr-x---"))
        tree[f"{chance.choice(folders)}/{chance.choice(_FILE_NAMES)}"] = (mode, random_text(chance).encode())
    tree |= {f"{chance.choice(folders)}/{name}": (_FILE, data) for name, data in _SPECIAL_FILES.items()}
    files = [name for name, (mode, _) in tree.items() if mode == _FILE and name.startswith("first/")]
    for name, target in (("file", files[0]), ("folder", folders[-1]), ("escape", "outside")):
        tree[f"second/{name}-link"] = (_LINK, f"../{target}")
    return tree


def random_call(chance, base, tree):
    files = sorted(name for name, (mode, _) in tree.items() if mode[0] != "d" and name[0] != "o")
    regular = [name for name in files if tree[name][0][0] == "-"]
    folders = [*ROOTS, *sorted(name for name, (mode, _) in tree.items() if mode[0] == "d")]

    def spelt(name):
        relative = os.path.relpath(name, ROOTS[0])
        return chance.choice(
            (f"{base}/{name}", f"{base}/{name}", relative, f"./x/../{relative}", f"~/{name}")
        )

    def new():
        return f"{chance.choice(folders)}/{chance.choice(('new', 'nouvé', 'n w'))}{chance.randrange(99)}.txt"

    def path(*likely):
        odd = (new(), f"{new()}/more", f"{chance.choice(files)}/more", "outside/secret.txt")
        odd += (chance.choice(files), chance.choice(folders), "second/escape-link/secret.txt")
        if chance.random() < 0.01:
            return "C:\\Users\\me.txt"
        return spelt(chance.choice(odd if chance.random() < 0.15 else likely))

    def read():
        count = chance.choice((0, 1, 2, 3, 10, 1000))
        if chance.random() < 0.05:
            return {"path": spelt(chance.choice(regular)), "head": chance.choice((1, -1)), "tail": count}
        return {"path": path(*files)} | chance.choice(({}, {"head": count}, {"tail": count}))

    def edit():
        name = chance.choice(regular)
        edits = _random_edits(chance, tree[name][1].decode("utf-8-sig", "replace"))
        return {"path": path(name), "edits": edits, "dryRun": chance.random() < 0.25}

    def walk():
        return {
            "path": path(*folders, *ROOTS),
            "excludePatterns": chance.sample(_EXCLUSIONS, chance.randrange(3)),
        }

    media = [name for name in files if os.path.basename(name) in _SPECIAL_FILES]
    makers = {
        "read_text_file": (3, read),
        "read_file": (1, read),
        "read_media_file": (1, lambda: {"path": path(*media)}),
        "read_multiple_files": (1, lambda: {"paths": [path(*files) for _ in range(chance.randrange(4))]}),
        "write_file": (
            2,
            lambda: {"path": path(new(), chance.choice(files)), "content": random_text(chance)},
        ),
        "edit_file": (4, edit),
        "create_directory": (1, lambda: {"path": path(new(), f"{new()}/a/b", chance.choice(folders))}),
        "list_directory": (1, lambda: {"path": path(*folders)}),
        "list_directory_with_sizes": (
            2,
            lambda: {"path": path(*folders), "sortBy": chance.choice(("name", "size") * 5 + ("age",))},
        ),
        "directory_tree": (2, walk),
        "move_file": (2, lambda: {"source": path(*files, *folders[2:]), "destination": path(new())}),
        "search_files": (3, lambda: walk() | {"pattern": chance.choice(_PATTERNS)}),
        "get_file_info": (1, lambda: {"path": path(*files, *folders)}),
        "list_allowed_directories": (0.2, dict),
        "delete_file": (0.2, lambda: {"path": path(*files)}),
    }
    (tool,) = chance.choices(list(makers), [weight for weight, _ in makers.values()])
    return tool, makers[tool][1]()


def _random_edits(chance, text):
    text = text.partition("\ufffd")[0]  # quote only what both servers read alike
    lines, edits = text.replace("\r\n", "\n").removesuffix("\n").split("\n"), []
    for _ in range(chance.choice((0, 1, 1, 1, 1, 2, 3))):
        start = chance.randrange(len(lines))
        old = "\n".join(lines[start : start + chance.choice((1, 1, 2, 4))])
        new = chance.choice((random_text(chance, 2).rstrip("\n"), f"{old} more", f"new\n{old}", "$& \\1"))
        old, new = chance.choice(
            [(old, new)] * 12
            + [(old[-5:], "part"), (f"\t{lines[start].strip()}  ", "loose"), ("absent", new), ("a", new)]
        )
        edits.append({"oldText": old, "newText": new})
    return edits
