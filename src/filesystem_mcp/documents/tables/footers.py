"""Remarks under a table. Counted as data, they would add rows and make a typed column text."""

import re

from filesystem_mcp.documents.tables.layout import Row, column, count_filled, kind_of_column
from filesystem_mcp.documents.tables.spellings import kind_of
from filesystem_mcp.documents.tables.totals import names_a_total

_ROW_COUNT = re.compile(r"\(\d+ rows?( affected)?\)")
_LENGTH_MARGIN = 10


def find_footer(sample: list[Row], tail: list[Row]) -> list[Row]:
    """Return lone texts that stand apart from the table and can't be more of it, or a count of its rows."""
    start = len(tail)
    while start and count_filled(tail[start - 1]) <= 1:
        start -= 1
    gap = next((index for index in range(start, len(tail)) if not any(tail[index])), len(tail))
    remarks = [row for row in tail[gap:] if any(row)]
    if remarks and start and not any(kind_of("".join(row)) for row in remarks):
        data = [row for row in sample if row not in remarks]
        is_closed = names_a_total(tail[start - 1]) or any(_is_unlike(row, data) for row in remarks)
        if is_closed and not any(count_filled(row) == 1 for row in data):
            return remarks
    return [row for row in tail[start:] if _ROW_COUNT.fullmatch("".join(row))]


def _is_unlike(remark: Row, data: list[Row]) -> bool:
    """Whether a lone text is under numbers or dates, or is much longer than the texts above it."""
    text = "".join(remark)
    index = remark.index(text)
    longest = max(map(len, column(data, index)), default=0)
    return bool(kind_of_column(data, index)) or len(text) > longest + _LENGTH_MARGIN
