"""Giving new text the line ends of the file that it goes into."""

from filesystem_mcp.text.alignment import common_runs, split_lines

LF = "\n"
CRLF = "\r\n"
_REACH = 1 << 16  # keeps a million replacements in one huge line from each scanning all of it


def with_lf(text: str) -> str:
    return text.replace(CRLF, LF) if "\r" in text else text


def ending_of(line: str) -> str:
    return CRLF if line.endswith(CRLF) else LF if line.endswith(LF) else ""


def without_ending(line: str) -> str:
    return line.removesuffix(ending_of(line))


def ending_near(content: str, position: int) -> str:
    """Return the end of the line at `position`, else of the one before, else one from the file's edges."""
    for origin in (position, 0, len(content)):
        found = content.find(LF, origin, origin + _REACH)
        if found < 0:
            found = content.rfind(LF, max(0, origin - _REACH), origin)
        if found >= 0:
            return CRLF if content.endswith("\r", 0, found) else LF
    return ""


def appended(content: str, addition: str) -> str:
    """Return the text to add to a file that ends in `content`."""
    if content.endswith("\r") and addition.startswith(LF):  # the addition completes a CRLF
        return with_lf(addition).replace(LF, CRLF)[1:]
    return _ending_in(addition, _last_ending(content))


def overwritten(content: str, new: str) -> str:
    """Return `new` with the line ends of `content`, which it replaces."""
    if "\r" in content and 0 < content.count(CRLF) < content.count(LF):
        return _with_mixed_endings(content, new)
    return _ending_in(new, _last_ending(content))


def respelled(new: str, content: str, start: int, end: int) -> str:
    """Return `new` with the line ends that it should have in the place of `content[start:end]`."""
    if LF not in new:
        return new
    splits_crlf = start > 0 and content.startswith(CRLF, start - 1)
    replaced = content[start - splits_crlf : end]
    spelt = overwritten(replaced if LF in replaced else ending_near(content, start), new)
    return spelt[1:] if splits_crlf and spelt.startswith(CRLF) else spelt


def _last_ending(content: str) -> str:
    return ending_near(content, max(0, content.rfind(LF)))


def _ending_in(text: str, ending: str) -> str:
    return with_lf(text).replace(LF, ending) if ending else text


def _with_mixed_endings(content: str, new: str) -> str:
    """An unchanged or rewritten line keeps its end, and an added one takes that of the line above."""
    endings = [ending_of(line) for line in split_lines(content)]
    endings[-1] = endings[-1] or endings[-2]
    chosen: list[str] = []
    lines = split_lines(with_lf(new + LF * (not new.endswith(LF))))
    done = 0
    for i, j, size in common_runs(split_lines(with_lf(content + LF * (not content.endswith(LF)))), lines):
        chosen += endings[done:i][: j - len(chosen)]
        chosen += (chosen[-1:] or endings[:1]) * (j - len(chosen))
        chosen += endings[i : i + size]
        done = i + size
    if not new.endswith(LF):
        lines[-1], chosen[-1] = new[new.rfind(LF) + 1 :] + LF, ""
    return "".join(line[:-1] + ending for line, ending in zip(lines, chosen, strict=True))
