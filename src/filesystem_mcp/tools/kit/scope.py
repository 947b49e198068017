"""The arguments that say which files a tool looks at."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.names import escape
from filesystem_mcp.search.patterns import exclusion_glob, file_glob
from filesystem_mcp.search.walk import Filters, Walker
from filesystem_mcp.text.matching import Query
from filesystem_mcp.tools.kit.arguments import Arguments
from filesystem_mcp.tools.kit.call import Call

_REGEX_SYNTAX = re.compile(r"\||\.[*+]|\\[^\w\\]|\\[bdsw]|^\^|\$$|[\])][*+?]|\?\)")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


GlobText = Annotated[str, Field(max_length=1000)]
SearchPattern = Annotated[
    str, Field(max_length=10_000, description="Plain text, unless isRegex"), AfterValidator(_not_blank)
]


class Visibility(Arguments):
    include_hidden: Annotated[bool, Field(description="Dot names")] = False
    include_ignored: Annotated[bool, Field(description="Git-ignored, node_modules")] = False

    def walker(self, call: Call) -> Walker:
        return Walker(call.sandbox, call.trail, call.job, self._filters())

    def _filters(self) -> Filters:
        return Filters(include_hidden=self.include_hidden, include_ignored=self.include_ignored)


class Scope(Visibility):
    path: str | None = None
    pattern: Annotated[GlobText | None, Field(description="File glob, e.g. *.py or src/**")] = None
    exclude: Annotated[list[GlobText], Field(max_length=100, default_factory=list, description="Globs")]
    max_depth: Annotated[int | None, Field(ge=0, le=1000, description="0: no subfolders")] = None

    def _filters(self, *, loose: bool = False) -> Filters:
        pattern, exclude = file_glob(self.pattern, loose=loose), exclusion_glob(self.exclude)
        return Filters(pattern, exclude, self.include_hidden, self.include_ignored, self.max_depth)

    def glob_notes(self, files_found: int) -> list[str]:
        """Tell a glob that is misspelt from files that hold no match."""
        if files_found or not self.pattern:
            return []
        rule = (
            "with a /, it starts at the searched folder, unless it starts with **/"
            if "/" in self.pattern.rstrip("/")
            else "it is a glob on file names, such as *.{c,h}; for a folder's files use **/name/**"
        )
        return [f"// no file fits pattern: {rule}"]


def literal_notes(query: Query, matches: int) -> list[str]:
    """Say so if what looks like a regex was looked for as plain text, in vain."""
    if matches or query.is_regex or not _REGEX_SYNTAX.search(query.pattern):
        return []
    return ["// searchPattern was taken as plain text; for a regex, pass isRegex: true"]


def relative_path(call: Call, starts: Sequence[Location], location: Location) -> str:
    """Return a path as data fields give it: relative to the searched folder, if there is just one."""
    if len(starts) > 1:
        return call.show(location)
    return escape("/".join(location.below(starts[0])) or location.name)
