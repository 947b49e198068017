"""The zip of XML parts that an Office file is.

Tags and attributes lose their namespaces here, so the Strict and Transitional dialects read alike.
"""

from __future__ import annotations

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import IO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse


class Relation(NamedTuple):
    kind: str
    target: str
    """A part's name, or the address of something outside the file."""


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise ValueError("its zip directory is missing, as when a download is cut short") from None
        self._members = {_key(member.filename): member for member in self._archive.infolist()}

    def __contains__(self, part: str) -> bool:
        return _key(part) in self._members

    @property
    def main_part(self) -> str | None:
        return next(iter(self.related("", "officeDocument")), None)

    def open(self, part: str) -> IO[bytes]:
        if part not in self:
            raise ValueError(f"its part {part} is missing")
        return self._archive.open(self._members[_key(part)])

    def read(self, part: str) -> bytes:
        with self.open(part) as stream:
            return stream.read()

    def root_tag(self, part: str) -> str:
        with self.open(part) as stream:
            return local_name(next(iterparse(stream, ["start"]))[1].tag)

    def elements(self, part: str) -> Iterator[Element]:
        """Yield each element as it closes, the root last. Clearing them keeps memory flat."""
        with self.open(part) as stream:
            for _, element in iterparse(stream):
                element.tag = local_name(element.tag)
                if element.attrib:
                    element.attrib = {local_name(name): value for name, value in element.items()}
                if element.tag == "AlternateContent":
                    del element[1:]  # the same content again, for older programs
                yield element

    def tree(self, part: str) -> Element:
        *_, root = self.elements(part)
        return root

    def relations(self, part: str) -> dict[str, Relation]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        relations = {}
        for entry in self.tree(listing) if listing in self else ():
            target = entry.get("Target", "")
            if entry.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            relations[entry.get("Id", "")] = Relation(entry.get("Type", "").rpartition("/")[2], target)
        return relations

    def related(self, part: str, kind: str) -> list[str]:
        """Return the parts of one kind that `part` refers to."""
        return [
            found.target
            for found in self.relations(part).values()
            if found.kind == kind and found.target in self
        ]


@cache
def local_name(name: str) -> str:
    """Drop the namespace, except that a reference to a relation keeps its usual `r:`."""
    namespace, _, local = name.rpartition("}")
    return f"r:{local}" if namespace.endswith("/relationships") and local.islower() else local


def value_of(element: Element, path: str, default: str = "") -> str:
    """Return the `val` of the element at `path`, which is how Office writes most properties."""
    found = element.find(path)
    return default if found is None else found.get("val", default)


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()
