"""What a transaction is about to do, written down first, so that it can be settled even after a kill.

A journal is up to three JSON lines, each written before what it announces: the site and the temporary
names, the steps, and the commit. A line that was cut short counts as not written. See docs/history.md.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from filesystem_mcp.changes.claims import Claim
from filesystem_mcp.changes.records import DRAFT, RECORD
from filesystem_mcp.changes.renames import Rename
from filesystem_mcp.changes.sites import Site
from filesystem_mcp.changes.splices import Splice
from filesystem_mcp.changes.writing import remove_tree
from filesystem_mcp.sandbox.handles import sync_file
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)

Operation = Rename | Splice
_PATH_FIELDS = ("source", "target", "backup")


class Journal:
    def __init__(self, claim: Claim, record: Location) -> None:
        self._claim = claim
        self._record = record
        """The change's folder in history, which only a committed change leaves behind."""
        self.site = Site()
        self.temporaries: Sequence[Location] = ()
        self.operations: Sequence[Operation] = ()
        self.is_committed = False

    def load(self) -> None:
        """Read what a server that has died wrote. Raises `ValueError` if that makes no sense."""
        written: dict[str, Any] = {}
        with suppress(ValueError):  # a power cut may leave anything in what wasn't flushed
            for line in self._claim.file.readall().split(b"\n")[:-1]:
                written.update(json.loads(line))
        try:
            self.site = Site(*(_locations(written.get(name, ())) for name in Site._fields))
            self.temporaries = _locations(written.get("temporaries", ()))
            self.operations = [_operation_from(fields) for fields in written.get("steps", ())]
        except (AttributeError, TypeError) as error:
            raise ValueError("its journal is damaged") from error
        self.is_committed = written.get("committed", False)
        if written.get("atomic") and isinstance(first := self.operations[0], Rename):
            with Trail() as trail:
                self.is_committed |= first.has_landed(trail)

    def announce_temporaries(self, site: Site, temporaries: Sequence[Location]) -> None:
        lists = site._asdict() | {"temporaries": temporaries}
        self._append({name: [place.path for place in places] for name, places in lists.items()})
        self.site, self.temporaries = site, temporaries

    def announce_operations(self, operations: Sequence[Operation], *, atomic: bool) -> None:
        """If `atomic`, there is one rename, and recovery takes it for the commit."""
        self._append({"steps": [_fields_of(operation) for operation in operations], "atomic": atomic})
        self.operations = operations
        if not atomic:
            sync_file(self._claim.file.fileno())
            with Trail() as trail:
                trail.folder(Location.of(str(self._claim.path.parent))).sync()

    def commit(self, *, atomic: bool) -> None:
        end = self._claim.file.tell()
        try:
            self._append({"committed": True})
            if not atomic:
                sync_file(self._claim.file.fileno())
        except OSError:
            self._claim.file.truncate(end)  # or a kill during the rollback would leave it called committed
            raise
        self.is_committed = True

    def settle(self) -> None:
        """Roll back unless committed, and clear up. If this raises, it can be tried again."""
        with Trail() as here, Trail() as there:
            stranded = set()
            if self.is_committed:
                with suppress(FileNotFoundError):  # history is off, or this was done before
                    record = here.folder(self._record)
                    record.replace(DRAFT, record, RECORD)
            else:
                remove_tree(here, self._record)  # first, since a file that was cut may need the space
                for operation in reversed(self.operations):
                    operation.revert(here, there)
                stranded = {op.target for op in self.operations if isinstance(op, Rename) and op.aside}
                there.close()
            for location in self.temporaries:
                if location not in stranded:
                    remove_tree(here, location)
                elif here.find(location):
                    log.warning("%r is kept: its old name has been taken since", location.path)

    def remove(self) -> None:
        self._claim.remove()

    def release(self) -> None:
        """Leave the journal for the next recovery."""
        self._claim.release()

    def _append(self, fields: dict[str, Any]) -> None:
        line = memoryview(json.dumps(fields).encode() + b"\n")
        while line:
            line = line[self._claim.file.write(line) :]


def _locations(paths: Sequence[str]) -> list[Location]:
    return [Location.of(path) for path in paths]


def _fields_of(operation: Operation) -> dict[str, Any]:
    values = ((name, getattr(operation, name)) for name in operation.__slots__)
    return {
        name: value.path if name in _PATH_FIELDS else value
        for name, value in values
        if value is not None and value is not False
    }


def _operation_from(fields: dict[str, Any]) -> Operation:
    values: dict[str, Any] = {n: Location.of(v) if n in _PATH_FIELDS else v for n, v in fields.items()}
    return Splice(**values) if "start" in fields else Rename(**values)
