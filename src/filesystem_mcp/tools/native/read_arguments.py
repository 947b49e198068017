"""The arguments of `read`."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from filesystem_mcp.tools.kit.batches import OneOrMorePaths

MAX_LINE = 10**15
_LineNumber = Annotated[int | None, Field(ge=1, le=MAX_LINE)]


class ReadArguments(OneOrMorePaths):
    head: Annotated[_LineNumber, Field(description="First N lines")] = None
    tail: Annotated[_LineNumber, Field(description="Last N lines")] = None
    start_line: Annotated[_LineNumber, Field(description="From 1")] = None
    end_line: Annotated[_LineNumber, Field(description="Inclusive")] = None
    start_column: Annotated[int, Field(ge=0)] = 0
    line_numbers: bool = False
    outline: Annotated[bool, Field(description="List definitions or headings, with their lines")] = False
    symbol: Annotated[str | None, Field(description="One of them by name, e.g. Cart.total")] = None
    pages: Annotated[str | None, Field(max_length=1000, description="Pages or slides, e.g. 1-3,7")] = None
    sheet: Annotated[str | None, Field(description="Name or number")] = None
    encoding: Annotated[str | None, Field(description="Only if the text is garbled")] = None
    include_hash: Annotated[bool, Field(description="Add fileHash, for expectedHash")] = False
    cursor: str | None = None

    @model_validator(mode="after")
    def _has_one_range(self) -> Self:
        if sum(map(bool, (self.head, self.tail, self.start_line or self.end_line))) > 1:
            raise ValueError("Give only one of head, tail, and startLine with endLine.")
        if self.end_line and self.end_line < (self.start_line or 1):
            raise ValueError("endLine is before startLine.")
        if self.cursor and len(self.all_paths) > 1:
            raise ValueError("A cursor goes with one path.")
        return self

    @property
    def is_whole(self) -> bool:
        lines = self.head or self.tail or self.start_line or self.end_line or self.start_column
        return not (lines or self.outline or self.symbol or self.pages or self.sheet)
