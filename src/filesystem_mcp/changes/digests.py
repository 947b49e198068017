"""Fingerprints of trees, by which undo and recovery notice later work. docs/history.md defines them."""

from __future__ import annotations

import hashlib
import os

from filesystem_mcp.changes.trees import Tree, tree_at
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Kind, Trail


def digest(trail: Trail, tree: Tree, job: Job) -> str:
    """Fingerprint names, kinds, file permissions and contents. Stored in history: don't change it."""
    marks = {}
    for names, entry in tree:
        content = hashlib.sha256()
        for chunk in entry.chunks(trail):
            job.check()
            content.update(chunk)
        marks[names] = mark_of(entry.kind, entry.status, content.hexdigest())
    return digest_of_marks(marks)


def digest_at(trail: Trail, location: Location, job: Job) -> str:
    return digest(trail, tree_at(trail, location, job), job)


def mark_of(kind: Kind, status: os.stat_result | None, content_hash: str) -> str:
    mode = status.st_mode & 0o777 if status and kind == "file" else 0
    return f"{kind}\0{mode:o}\0{content_hash}"


def digest_of_marks(marks: dict[tuple[str, ...], str]) -> str:
    whole = hashlib.sha256()
    for names in sorted(marks):
        whole.update(os.fsencode(f"{'/'.join(names)}\0{marks[names]}\0"))
    return whole.hexdigest()
