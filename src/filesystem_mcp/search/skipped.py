"""What a walk or a search passed over, so that "no matches" can be believed."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum

_MAX_EXAMPLES = 5


class Reason(Enum):
    """How each is worded, and what would include it."""

    HIDDEN = "hidden", "includeHidden"
    IGNORED = "ignored", "includeIgnored"
    TOO_DEEP = "folders too deep", "maxDepth, or search them by path"
    BINARY = "binary", "name one with encoding to treat it as text"
    NOT_REGULAR = "links or special files", "a link is followed when it is given as path"
    DENIED = "denied by policy", ""
    PROTECTED = "that match but are write-protected", ""
    UNREADABLE = "unreadable", ""
    IN_PART = "documents in part", ""
    TOO_LARGE = "too large", ""
    DOCUMENT = "documents, which text tools leave unchanged", ""


@dataclass(slots=True)
class Skipped:
    counts: Counter[Reason] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)

    def add(self, reason: Reason, count: int = 1, example: str | None = None) -> None:
        if count:
            self.counts[reason] += count
        if example and len(self.examples) < _MAX_EXAMPLES:
            self.examples.append(example)

    def notes(self) -> list[str]:
        parts = []
        for reason in filter(self.counts.__contains__, Reason):
            wording, remedy = reason.value
            parts.append(f"{self.counts[reason]} {wording}" + (f" ({remedy})" if remedy else ""))
        return (
            [f"// skipped: {', '.join(parts)}", *(f"//   {text}" for text in self.examples)] if parts else []
        )

    def as_data(self) -> dict[str, int]:
        counts = self.counts
        fields = {
            "skippedHidden": counts[Reason.HIDDEN],
            "skippedIgnored": counts[Reason.IGNORED],
            "skippedBinary": counts[Reason.BINARY],
            "skippedInaccessible": counts[Reason.DENIED]
            + counts[Reason.PROTECTED]
            + counts[Reason.UNREADABLE],
            "skippedTooLarge": counts[Reason.TOO_LARGE],
            "skippedDocuments": counts[Reason.DOCUMENT],
        }
        return {name: count for name, count in fields.items() if count}
