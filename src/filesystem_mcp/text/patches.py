"""Reading unified diffs: strictly as git and diff write them, and forgivingly as models do."""

import re
from dataclasses import dataclass
from typing import Literal

from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.text.alignment import split_lines
from filesystem_mcp.text.decoding import BOM
from filesystem_mcp.text.hunks import Hunk
from filesystem_mcp.text.line_ends import with_lf
from filesystem_mcp.text.patch_names import (
    Names,
    git_names,
    header_name,
    is_absent,
    unquoted,
    without_prefixes,
)

Action = Literal["modify", "create", "delete", "rename", "copy"]

_GIT = "diff --git "
_SUBMODULE_MODE = 0o160000
_BODY = (" ", "-", "+", "\\", "\n")
_FIRST_HEADER = re.compile(r"^(?:@@|diff --git )[^\n]*", re.MULTILINE)
_RANGES = re.compile(r"@@ *-(\d{1,12})(?:,(\d{1,12}))?(?: +\+\d{1,12}(?:,(\d{1,12}))?)?")
_COMMIT = re.compile(r"(?:From|commit) [0-9a-f]{7,64}\b")
_GIT_FIELD = re.compile(
    r"((?:old|new|new file|deleted file) mode(?= [0-7]{6}\s*$)|(?:rename|copy) (?:from|to)"
    r"|(?:dis)?similarity index|index) (.*)"
)
_UNSUPPORTED = re.compile(
    r"(?P<binary>GIT binary patch$|Binary files .* differ$)"
    r"|(?P<combined>diff --(?:cc|combined) |@@@ -)"
    r"|(?P<submodule>Submodule .* [0-9a-f]+\.\.)"
    r"|(?P<other>\*\*\* (?:Update|Add|Delete) File:|\*{15})"
)
_REFUSALS = {
    "binary": ("The diff changes a binary file", "Leave that file out of the diff."),
    "combined": ("This is the combined diff of a merge", "Make a diff against one parent."),
    "submodule": ("The diff changes a submodule", "Leave the submodule out of the diff."),
    "other": ("This is not a unified diff", "Write it as git diff or diff -u does."),
}


@dataclass(frozen=True, slots=True)
class FilePatch:
    """One file's part of a diff. Hunks that came without headers have neither path."""

    old_path: str | None
    new_path: str | None
    """May differ from `old_path` in a plain change, as after `diff -u notes.orig notes`."""
    action: Action
    mode: int | None
    """Git's mode for a new file, or the one that it changes to."""
    hunks: tuple[Hunk, ...]
    old_mode: int | None = None


def parse_patch(diff: str) -> list[FilePatch]:
    diff = diff.removeprefix(BOM)
    if (header := _FIRST_HEADER.search(diff)) and header[0].endswith("\r"):
        diff = with_lf(diff.removesuffix("\r"))  # no tool ends these lines so: the whole diff was converted
    patches = _Parser(split_lines(diff if diff.endswith("\n") else diff + "\n")).parse()
    if not patches:
        raise Failure(
            Code.INVALID_INPUT,
            "The diff holds no changes.",
            "Write a unified diff: --- and +++ lines, then hunks that each start with an @@ line.",
        )
    return patches


class _Parser:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._at = 0

    def parse(self) -> list[FilePatch]:
        patches = []
        while self._skip_prose(after_hunk=False):
            patches.append(self._file())
        return patches

    def _line(self, index: int) -> str:
        return self._lines[index] if index < len(self._lines) else ""

    def _has_names(self, index: int) -> bool:
        return self._line(index).startswith("--- ") and self._line(index + 1).startswith("+++ ")

    def _skip_prose(self, *, after_hunk: bool) -> bool:
        """Move to the next header, if any. Changed lines that belong to no hunk are never passed over."""
        in_message = False
        first = self._at
        while line := self._line(self._at):
            if line.startswith(_GIT):
                return True
            if (unsupported := _UNSUPPORTED.match(line)) and (not in_message or line.startswith("diff ")):
                raise self._refusal(str(unsupported.lastgroup))
            if not in_message and (line.startswith("@@") or self._has_names(self._at)):
                return True
            if _COMMIT.match(line):
                in_message = True
            if in_message or line.startswith(("```", "~~~")) or self._is_signature(self._at):
                after_hunk = False
            if after_hunk and line.startswith(("+", "-")):
                self._at = next(at for at in range(first, self._at + 1) if self._lines[at] != "\n")
                raise self._failure(
                    "A hunk is broken off", "Start each line of a hunk with a space, a - or a +."
                )
            self._at += 1
        return False

    def _file(self) -> FilePatch:
        start = self._at
        is_git = self._line(start).startswith(_GIT)
        names: Names = (None, None)
        fields: dict[str, str] = {}
        if is_git:
            names = git_names(self._line(start)[len(_GIT) : -1])
            self._at += 1
            while field := _GIT_FIELD.match(self._line(self._at)):
                fields[field[1]] = field[2]
                self._at += 1
        absent = False, False
        if self._has_names(self._at):
            old, new = self._lines[self._at : self._at + 2]
            names = header_name(old) or names[0], header_name(new) or names[1]
            absent = is_absent(old), is_absent(new)
            self._at += 2
        elif self._line(self._at) == "GIT binary patch\n":
            self._at = start
            raise self._refusal("binary")
        hunks = self._hunks(is_git)
        # A file that is really dated 1970 has lines, which tell it from an absent one.
        created = "new file mode" in fields or (absent[0] and not any(hunk.old for hunk in hunks))
        deleted = "deleted file mode" in fields or (absent[1] and not any(hunk.new for hunk in hunks))
        patch = _file_patch(without_prefixes(*names), fields, hunks, created, deleted)
        end, self._at = self._at, start
        if _SUBMODULE_MODE in (patch.mode, patch.old_mode):
            raise self._refusal("submodule")
        if (is_git or any(absent)) and not (patch.old_path or patch.new_path):
            raise self._failure("A header names no file", "Give the file's path in the --- and +++ lines.")
        if patch.action == "modify" and (patch.old_path is None) != (patch.new_path is None):
            raise self._failure("A file given as /dev/null has lines", "Name the file on both sides.")
        if patch.action == "modify" and not hunks and patch.mode is None:
            raise self._failure("A file has no hunks", "Start each hunk with an @@ line.")
        self._at = end
        return patch

    def _hunks(self, is_git: bool) -> tuple[Hunk, ...]:
        hunks = []
        while self._skip_prose(after_hunk=True) and self._line(self._at).startswith("@@"):
            ranges = _RANGES.match(self._line(self._at))
            start = self._at + 1
            end = self._counted_end(start, ranges, is_git) if ranges else None
            end = end or self._natural_end(start)
            lines = _hunk_lines(self._lines[start:end])
            if any(not line.endswith("\n") for line in _all_but_last_of_each_side(lines)):
                raise self._failure(
                    'A hunk goes on after "No newline at end of file"',
                    "Put that line at the file's end only.",
                )
            if lines:
                hunks.append(Hunk(int(ranges[1]) if ranges else None, lines))
            self._at = end
        return tuple(hunks)

    def _counted_end(self, index: int, ranges: re.Match[str], is_git: bool) -> int | None:
        """Return where the hunk ends if its counts are right. Only they can tell content from headers."""
        old, new = int(ranges[2] or 1), int(ranges[3] or 1)
        quoted = 0
        while (old > 0 or new > 0) and (line := self._line(index)).startswith(_BODY):
            quoted += line[0] in " -"
            old -= line[0] in " -\n"
            new -= line[0] in " +\n"
            index += 1
        index += self._line(index).startswith("\\")
        if old or new or self._natural_end(index) != index:
            return None
        if quoted and self._line(index - 1) == "\n" and not self._line(index).startswith("@@"):
            return None  # that empty line may only set two files apart
        if not is_git and self._starts_file(index - 2):
            names = without_prefixes(header_name(self._line(index - 2)), header_name(self._line(index - 1)))
            if names[0] == names[1] or None in names:
                return None  # counts that are one too high have swallowed the next file's header
        return index

    def _natural_end(self, start: int) -> int:
        end = start
        while self._line(end).startswith(_BODY) and not (self._starts_file(end) or self._is_signature(end)):
            end += 1
        while end > start and self._lines[end - 1] == "\n":
            end -= 1
        return end

    def _starts_file(self, index: int) -> bool:
        return self._has_names(index) and self._line(index + 2).startswith("@@")

    def _is_signature(self, index: int) -> bool:
        """`git format-patch` ends each mail with this line and its version."""
        following = self._line(index + 1)
        return self._line(index) == "-- \n" and following[:1].isalnum() and not following.startswith("diff ")

    def _refusal(self, kind: str) -> Failure:
        return self._failure(*_REFUSALS[kind])

    def _failure(self, problem: str, suggestion: str) -> Failure:
        line = self._line(self._at)[:-1][:200]
        return Failure(
            Code.INVALID_INPUT, f"{problem}: line {self._at + 1} of the diff is {line!r}.", suggestion
        )


def _hunk_lines(body: list[str]) -> tuple[str, ...]:
    lines: list[str] = []
    for line in body:
        if line[0] != "\\":
            lines.append(" \n" if line == "\n" else line)
        elif lines:
            lines[-1] = lines[-1].removesuffix("\n")
    return tuple(lines)


def _all_but_last_of_each_side(lines: tuple[str, ...]) -> list[str]:
    return [line for other in "+-" for line in [line for line in lines if line[0] != other][:-1]]


def _file_patch(
    names: Names, fields: dict[str, str], hunks: tuple[Hunk, ...], created: bool, deleted: bool
) -> FilePatch:
    old, new = names
    action: Action = "modify"
    if created:
        old, action = None, "create"
    elif deleted:
        new, action = None, "delete"
    for move in ("rename", "copy"):
        if f"{move} from" in fields and f"{move} to" in fields:
            old, new = unquoted(fields[f"{move} from"]), unquoted(fields[f"{move} to"])
            action = "rename" if move == "rename" else "copy"
    index_mode = re.search(r" ([0-7]{6})$", fields.get("index", ""))
    old_mode = fields.get("old mode") or fields.get("deleted file mode") or (index_mode and index_mode[1])
    mode = fields.get("new mode") or fields.get("new file mode")
    return FilePatch(
        old, new, action, int(mode, 8) if mode else None, hunks, int(old_mode, 8) if old_mode else None
    )
