"""What a folder holds."""

from typing import NamedTuple


class Listing(NamedTuple):
    """A folder's names by kind, in no order."""

    folders: list[str]
    files: list[str]
    others: list[str]
    """Links, FIFOs, sockets and devices."""

    @property
    def names(self) -> list[str]:
        return self.folders + self.files + self.others
