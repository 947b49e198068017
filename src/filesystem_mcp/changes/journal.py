"""What a transaction is about to do, written down first, so that it can be settled even after a kill.

A journal is up to three JSON lines, each written before what it announces: the temporary names, the
renames, and the commit. A line that was cut short counts as not written.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filesystem_mcp.changes import trees
from filesystem_mcp.changes.claims import Claim
from filesystem_mcp.changes.renames import Rename, Renamer
from filesystem_mcp.sandbox.handles import sync_file
from filesystem_mcp.sandbox.location import Location
from filesystem_mcp.sandbox.trail import Trail

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, claim: Claim, record: Location) -> None:
        self._claim = claim
        self._record = record
        """The change's folder in history, which only a committed change leaves behind."""
        self.temporaries: Sequence[Location] = ()
        self.renames: Sequence[Rename] = ()
        self.is_committed = False

    @classmethod
    def create(cls, path: Path, record: Location) -> Journal:
        return cls(Claim.create(path), record)

    @classmethod
    def abandoned(cls, path: Path, record: Location) -> Journal | None:
        """Return the journal at `path`, unless its server is still running."""
        claim = Claim.abandoned(path)
        if claim is None:
            return None
        journal, written = cls(claim, record), {}
        with suppress(ValueError):
            for line in claim.file.readall().split(b"\n")[:-1]:
                written.update(json.loads(line))
        journal.temporaries = [Location.of(path) for path in written.get("temporaries", ())]
        journal.renames = [_rename_from(fields) for fields in written.get("renames", ())]
        journal.is_committed = written.get("committed", False)
        return journal

    def announce_temporaries(self, temporaries: Sequence[Location]) -> None:
        self._append({"temporaries": [location.path for location in temporaries]})
        self.temporaries = temporaries

    def announce_renames(self, renames: Sequence[Rename], *, recoverable: bool) -> None:
        """Unless `recoverable`, only this process will take them back."""
        if recoverable:
            self._append({"renames": [_fields_of(rename) for rename in renames]})
        self.renames = renames

    def commit(self, *, sync: bool) -> None:
        end = self._claim.file.tell()
        try:
            self._append({"committed": True})
            if sync:
                sync_file(self._claim.file.fileno())
        except OSError:
            self._claim.file.truncate(end)  # or a kill during the rollback would leave it called committed
            raise
        self.is_committed = True

    def sync(self) -> None:
        sync_file(self._claim.file.fileno())
        with Trail() as trail:
            trail.folder(Location.of(str(self._claim.path.parent))).sync()

    def settle(self) -> None:
        """Roll back unless committed, and clear up. If this raises, it can be tried again."""
        with Trail() as here, Trail() as there:
            stranded = set()
            if not self.is_committed:
                renamer = Renamer(here, there)
                for rename in reversed(self.renames):
                    renamer.revert(rename)
                stranded = {r.target for r in self.renames if r.sets_aside and here.find(r.target)}
                trees.remove(here, self._record)
            for location in self.temporaries:
                if location in stranded:
                    log.warning("%r is kept: its old name has been taken since", location.path)
                else:
                    trees.remove(here, location)

    def remove(self) -> None:
        self._claim.remove()

    def release(self) -> None:
        """Leave the journal for the next recovery."""
        self._claim.release()

    def _append(self, fields: dict[str, Any]) -> None:
        line = memoryview(json.dumps(fields).encode() + b"\n")
        while line:
            line = line[self._claim.file.write(line) :]


def _fields_of(rename: Rename) -> dict[str, Any]:
    return {
        "source": rename.source.path,
        "target": rename.target.path,
        "inode": rename.inode,
        "digest": rename.digest,
        "backup": rename.backup and rename.backup.path,
        "setsAside": rename.sets_aside,
    }


def _rename_from(fields: dict[str, Any]) -> Rename:
    source, target = Location.of(fields["source"]), Location.of(fields["target"])
    backup = Location.of(fields["backup"]) if fields["backup"] else None
    return Rename(source, target, fields["inode"], fields["digest"], backup, fields["setsAside"])
