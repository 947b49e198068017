"""The deliberate differences. Each rule turns the peer's outcome into the one that is due, or leaves it.

A call is excused only if the outcome after all the rules equals ours, so no rule can hide another change.
"""

import json
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from scripts.comparison.calls import ROOTS

BINARY = "This is a binary file"
NO_PARENT = "Parent directory does not exist"


@dataclass(frozen=True)
class Outcome:
    is_error: bool
    blocks: list
    data: dict | None = field(repr=False)
    disk: dict = field(repr=False)

    @property
    def text(self):
        return self.blocks[0].get("text", "")

    def with_text(self, text):
        data = self.data and self.data | {"content": text}
        return replace(self, blocks=[{"type": "text", "text": text}, *self.blocks[1:]], data=data)


@dataclass(frozen=True)
class Case:
    tool: str
    arguments: dict
    base: str
    before: dict
    ours: Outcome
    ask_peer: object
    """Makes another reading call to the peer."""

    def name(self, path=None, *, follow=True):
        """Return the key in `before` that a path stands for."""
        path = (path or self.arguments.get("path", ".")).replace("~", self.base, 1)
        path = os.path.normpath(os.path.join(self.base, "first", path))
        name = os.path.relpath(path, self.base)
        mode, target = self.before.get(name, ("?", None))
        return os.path.normpath(f"{name}/../{target}") if follow and mode[0] == "l" else name

    def content(self, path=None):
        mode, content = self.before.get(self.name(path), ("?", None))
        return content if mode[0] == "-" else b""

    @property
    def links(self):
        return {os.path.basename(name) for name, (mode, _) in self.before.items() if mode[0] == "l"}

    def refused(self, theirs, reason):
        """Return our outcome if it is a refusal for this reason that changed nothing."""
        ours = self.ours
        return ours if ours.is_error and reason in ours.text and ours.disk == self.before else theirs


def denied_names(case, theirs):
    """denied names"""
    paths = [case.arguments.get(key) for key in ("path", "source", "destination")]
    if any("/.env/" in f"{case.name(path)}/" for path in paths if path):
        return case.refused(theirs, "Access denied")
    if theirs.is_error or case.tool.startswith(("read_text", "read_file", "read_media", "edit")):
        return theirs
    if case.tool == "directory_tree":
        return _with_tree(theirs, lambda node: node["name"] != ".env" and node)
    text, dropped = re.subn(r"(?m)^(\[FILE\] |/.*/)\.env( .*)?\n", "", theirs.text + "\n")
    if dropped and case.tool == "list_directory_with_sizes":
        text = re.sub(r"Total: (\d+)", lambda match: f"Total: {int(match[1]) - 1}", text)
        text = _with_our_total(case, text)
    if case.tool == "read_multiple_files":
        text = re.sub(r"(?m)^(.*\.env):\nKEY=1\n\n", r"\1: Error - Access denied", text)
    return theirs.with_text(text[:-1] or "No matches found" * (case.tool == "search_files"))


def links(case, theirs):
    """links are listed as links, and moved themselves"""
    if case.tool == "move_file":
        source, destination = (case.name(path, follow=False) for path in case.arguments.values())
        if case.before.get(source, "?")[0][0] == "l" and not case.ours.is_error:
            disk = {destination if name == source else name: entry for name, entry in case.before.items()}
            done = "Successfully moved {source} to {destination}".format(**case.arguments)
            return Outcome(False, [{}], {"content": done}, disk).with_text(done)
    if theirs.is_error or not case.tool.startswith(("list_directory", "directory_tree")):
        return theirs
    if case.tool == "directory_tree":
        return _with_tree(
            theirs, lambda node: node | {"type": "symlink"} if node["name"] in case.links else node
        )
    text = theirs.text
    for name in case.links:
        row = f"[LINK] {name:30} " if case.tool.endswith("sizes") else f"[LINK] {name}"
        text = re.sub(rf"(?m)^\[FILE\] {re.escape(name)}( .*)?$", row, text)
    if text != theirs.text and case.tool.endswith("sizes"):
        text, ours = _with_our_total(case, text), case.ours.text
        if case.arguments["sortBy"] == "size" and _without_links(text) == _without_links(ours):
            text = ours if sorted(text.split("\n")) == sorted(ours.split("\n")) else text
    return theirs.with_text(text)


def dangling_links(case, theirs):
    """a link to nothing is found by search_files, and leads to ENOENT or to its target's place"""
    dangling = [
        f"{case.base}/{name}"
        for name, (mode, _) in case.before.items()
        if mode[0] == "l" and not os.path.exists(f"{case.base}/{name}")
    ]
    if case.tool == "search_files" and not theirs.is_error:
        rest = "\n".join(path for path in case.ours.text.split("\n") if path not in dangling)
        return theirs.with_text(case.ours.text) if (rest or "No matches found") == theirs.text else theirs
    if theirs.text.startswith(NO_PARENT):  # the peer stops there, so it can't say what is due
        return case.ours if _outside(case.ours.disk) == _outside(case.before) else theirs
    return theirs.with_text(theirs.text.replace(NO_PARENT, "ENOENT:")) if NO_PARENT in theirs.text else theirs


def moved_root(case, theirs):
    """an allowed folder can't be moved"""
    if case.tool == "move_file" and case.name(case.arguments["source"], follow=False) in ROOTS:
        return case.refused(theirs, "Access denied")
    return theirs


def tail(case, theirs):
    """tail gives N lines, not N-1"""
    count = case.arguments.get("tail", 0)
    if theirs.is_error or count <= 0 or (not theirs.text.endswith("\n") and theirs.text):
        return theirs
    return theirs.with_text(case.ask_peer(tail=count + 1).removesuffix("\n"))


def encodings(case, theirs):
    """cp1252 is decoded and kept, and a binary file is not text"""
    if case.tool in ("read_text_file", "read_file", "edit_file") and b"\0" in case.content():
        return case.refused(theirs, BINARY)
    if case.tool == "read_multiple_files" and not theirs.is_error:
        for path in case.arguments["paths"]:
            if b"\0" in (data := case.content(path)):
                garbled = f"{path}:\n{data.decode(errors='replace')}\n"
                theirs = theirs.with_text(theirs.text.replace(garbled, f"{path}: Error - "))
    if theirs.is_error or "\ufffd" not in theirs.text:
        return theirs
    return theirs.with_text(theirs.text.replace("\ufffd", "é"))


def kept_format(case, theirs):
    """a changed file keeps its encoding, BOM and line ends"""
    if theirs.is_error or case.tool not in ("write_file", "edit_file") or case.arguments.get("dryRun"):
        return theirs
    old, (mode, new) = case.content(), theirs.disk[case.name()]
    if b"\0" in old:
        return theirs
    if b"\r\n" in old:
        new = new.replace(b"\n", b"\r\n")
    if old.startswith("\ufeff".encode()):
        new = ("\ufeff" + new.decode().removeprefix("\ufeff")).encode()
    if old.decode(errors="replace").encode() != old:
        try:
            new = new.decode().replace("\ufffd", "é").encode("cp1252")
        except UnicodeEncodeError:
            return case.refused(theirs, "can't hold")
    return replace(theirs, disk=theirs.disk | {case.name(): (mode, new)})


def ambiguous_edit(case, theirs):
    """an oldText that is empty, or matches twice, is refused"""
    text = case.content().decode(errors="replace").replace("\r\n", "\n")
    for edit in case.arguments.get("edits", ()):
        old = edit["oldText"]
        if not old or text.find(old) != text.rfind(old):
            return case.refused(theirs, "oldText")
        text = text.replace(old, edit["newText"])
    return theirs


def exclusions(case, theirs):
    """search_files reads excludePatterns as directory_tree does"""
    if case.tool != "search_files" or theirs.is_error:
        return theirs
    patterns = [text if "*" in text else f"**/{text}" for text in case.arguments["excludePatterns"]]
    return theirs.with_text(case.ask_peer(excludePatterns=patterns))


def media(case, theirs):
    """media is not repeated in structuredContent, and its type is its real one"""
    if case.tool != "read_media_file" or theirs.is_error or case.ours.is_error:
        return theirs
    (block,), (summary,) = theirs.blocks, case.ours.data["content"]
    if block.get("mimeType") == "image/gif" and not case.content().startswith(b"GIF"):
        uri = Path(case.base, case.name()).as_uri()
        block = {"type": "resource", "resource": {"uri": uri, "blob": block["data"]}}
    if block["type"] == "resource":
        block = block | {"resource": block["resource"] | {"mimeType": summary["mimeType"]}}
    return replace(theirs, blocks=[block], data=case.ours.data)


def all_reads_failed(case, theirs):
    """read_multiple_files is an error if every file fails"""
    if case.tool == "read_multiple_files" and theirs.text.count(": Error - ") == len(case.arguments["paths"]):
        return replace(theirs, is_error=True, data=None)
    return theirs


def notes(case, theirs):
    """a second block has a note on case or encoding"""
    note = (case.ours.data or {}).get("notes", "")
    if theirs.data and re.search("if case is ignored|read as cp1252", note):
        block = {"type": "text", "text": note}
        return replace(theirs, blocks=[*theirs.blocks, block], data=theirs.data | {"notes": note})
    return theirs


RULES = (
    *(tail, exclusions, denied_names, links, dangling_links, encodings, kept_format),
    *(ambiguous_edit, moved_root, media, all_reads_failed, notes),
)


def _with_tree(theirs, change):
    def changed(nodes):
        kept = filter(None, map(change, nodes))
        return [
            node | {"children": changed(node["children"])} if "children" in node else node for node in kept
        ]

    return theirs.with_text(json.dumps(changed(json.loads(theirs.text)), indent=2, ensure_ascii=False))


def _with_our_total(case, text):
    """The sum can't be worked out again from rounded sizes."""
    return re.sub("Combined size: .*", case.ours.text.rpartition("\n")[2], text)


def _outside(disk):
    return {name: entry for name, entry in disk.items() if name.startswith("outside/")}


def _without_links(text):
    return [row for row in text.split("\n") if not row.startswith("[LINK]")]
