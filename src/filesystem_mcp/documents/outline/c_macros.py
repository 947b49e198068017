"""C and C++ are parsed without their preprocessor, so macros can hide a definition or pose as one."""

from __future__ import annotations

import re
from collections.abc import Iterator

# Such as `class API Name`, `LIB_NOEXCEPT`, `BEGIN_NAMESPACE` and Qt's `public slots:`.
_DECORATIONS = re.compile(
    rb"""(?: (?<=\bclass\ ) | (?<=\bstruct\ ) ) [A-Z_][A-Z0-9_]+ (?=\ \w+ (?:\ final)? \s* [:{])
    | \b [A-Z0-9_]*_ (?: NOEXCEPT | NOTHROW | CONSTEXPR | NODISCARD | OVERRIDE ) \b
    | ^[ \t]* (?: Q_OBJECT | (?:[A-Z0-9_]*_)? (?:BEGIN|END)_[A-Z0-9_]+ ) (?=[ \t\r]*$)
    | \b [A-Z0-9_]*VISIBILITY \(\w*\)
    | (?<=[\t ]) (?: Q_)? (?: slots | SLOTS ) (?=:)""",
    re.VERBOSE | re.MULTILINE,
)
_CALL = re.compile(rb"(?<![\w:~])([\w:~]+) ?\((?:[^()]*\))?")
_BEFORE_A_SIGNATURE = re.compile(rb"^(?:[#}]|\s*//|\s*$)|(?:[;{}\\]|\*/)\s*$")
_NOT_A_FUNCTION = re.compile(rb"^(?:inline )?(?:namespace|class) |=\s*$")
_MAX_SIGNATURE_LINES = 30


def without_decorations(source: bytes) -> bytes:
    """Blank out macros that stand where the grammar allows nothing. Every position stays the same."""
    return _DECORATIONS.sub(lambda match: b" " * len(match[0]), source)


def functions_by_layout(lines: list[bytes]) -> Iterator[tuple[str, int, int]]:
    """Yield the name, first and last line of each function that opens and closes at the left margin."""
    opened: tuple[str, int] | None = None
    for number, line in enumerate(map(bytes.rstrip, lines), 1):
        if opened and line.startswith(b"}"):
            yield *opened, number
            opened = None
        elif not opened and (line == b"{" or line.endswith(b") {")):
            opened = _signature(lines, number)


def _signature(lines: list[bytes], brace_line: int) -> tuple[str, int] | None:
    start = brace_line - 1
    limit = max(0, start - _MAX_SIGNATURE_LINES)
    while start > limit and not _BEFORE_A_SIGNATURE.search(lines[start - 1]):
        start -= 1
    # Indented lines hold parameters and annotations, and a macro before the name is an attribute.
    calls = [call for line in lines[start:brace_line] if line[:1].strip() for call in _CALL.finditer(line)]
    if not calls or any(map(_NOT_A_FUNCTION.search, lines[start:brace_line])):
        return None
    call = calls[-1]
    return (call[0].rstrip(b"(") if call[1].isupper() else call[1]).decode(errors="replace"), start + 1
