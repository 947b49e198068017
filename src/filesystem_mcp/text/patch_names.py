"""The file names in a diff's headers."""

import re

_ESCAPE = r'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])'
_QUOTED = re.compile(rf'"((?:[^"\\]|{_ESCAPE})*)"')
_TIMESTAMP = re.compile(r" \d{4}-\d\d-\d\d \d\d:\d\d:\d\d[\d.]*(?: [-+]\d{4})?$")
_EPOCH = re.compile(r"\t(?:1970-01-01|1969-12-31) \d\d:[0-5][05]:00(?:\.0+)?(?: [-+]\d{4})?$")
_MAX_NAMES = 10_000  # longer than any two paths

Names = tuple[str | None, str | None]


def unquoted(name: str) -> str:
    """Undo git's C-style quoting, in which an octal escape is one byte of UTF-8."""
    if not (quoted := _QUOTED.match(name)):
        return name
    escaped = quoted[1].encode(errors="surrogatepass")
    return escaped.decode("unicode_escape").encode("latin-1").decode(errors="surrogateescape")


def header_name(line: str) -> str | None:
    """Return the name in a `---` or `+++` line, if it has one."""
    name, tab, _ = line[4:].rstrip("\n").partition("\t")
    name = unquoted(name if tab else _TIMESTAMP.sub("", name).strip())
    return None if name == "/dev/null" else name


def is_absent(line: str) -> bool:
    """Whether a `---` or `+++` line says that there is no such file. `diff -N` says so by its date."""
    return header_name(line) is None or bool(_EPOCH.search(line))


def git_names(field: str) -> Names:
    """Split the two names after `diff --git`. They may hold spaces, but are alike unless a file moved."""
    field = field[:_MAX_NAMES]
    splits = [(unquoted(field[: at.start()]), unquoted(field[at.end() :])) for at in re.finditer(" ", field)]
    alike = (names for names in splits if len(set(without_prefixes(*names))) == 1)
    prefixed = (names for names in splits if names[1].startswith("b/"))
    return next(alike, None) or next(prefixed, None) or (splits[0] if len(splits) == 1 else (None, None))


def without_prefixes(old: str | None, new: str | None) -> Names:
    """Drop `a/` and `b/`, or any other first folders that are all that tells the two names apart."""
    if old == new:
        return old, new
    if old and new:
        old_rest, new_rest = old.partition("/")[2], new.partition("/")[2]
        if old_rest and old_rest == new_rest:
            return old_rest, new_rest
    return old and old.removeprefix("a/"), new and new.removeprefix("b/")
