"""A regex in the syntax that RE2 and Hyperscan share, to rule out ASCII text quickly."""

from __future__ import annotations

import re

from filesystem_mcp.text.matching import Query

_MAX_LENGTH = 300
_BLANKS = r"\t\n\f\r "  # RE2's \s, which unlike Hyperscan's leaves out the vertical tab
_ESCAPED = r"\\[ -/:-@\[-`{-~]"
_SHARED = re.compile(
    rf"""(?P<same> [^\\\[({{$] | {_ESCAPED} | \\[dDwWbBst] | \((?:\?:|(?!\?)) | \A\(\?i\)
          | \{{\d\d?(?:,\d?\d?)?\}})
      | (?P<members> \[\^?+(?:[^\\\[\]]|{_ESCAPED}|\\[dwtn]|(?<!-)\\s(?!-))+\])
      | (?P<line_end> \$)
      | (?P<not_blank> \\S)
      | (?P<other> .)""",
    re.VERBOSE,
)
_CLASS_MEMBER = re.compile(r"\\.")


def relaxed_regex(query: Query) -> bytes | None:
    """Return a regex that matches any ASCII text, with LF or CRLF, in which `query` matches within a line.

    None if the query isn't a regex, or uses anything that the two engines may read differently.
    """
    pattern = query.pattern
    if not (query.is_regex and pattern.isascii() and pattern.isprintable() and len(pattern) <= _MAX_LENGTH):
        return None
    pieces = [] if query.case_sensitive else ["(?i)"]
    for token in _SHARED.finditer(pattern):
        if token["other"]:
            return None
        if token["members"]:
            pieces.append(_CLASS_MEMBER.sub(lambda m: _BLANKS if m[0] == r"\s" else m[0], token[0]))
        else:
            pieces.append(r"(?:\r?$)" if token["line_end"] else token["same"] or f"[^{_BLANKS}]")
    return "".join(pieces).encode()
