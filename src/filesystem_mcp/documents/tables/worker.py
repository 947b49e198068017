"""The tasks that a query's worker runs. The server imports this to name them, so DuckDB loads late."""

from collections import defaultdict
from dataclasses import dataclass

from filesystem_mcp.documents.tables.results import Result, Table
from filesystem_mcp.text.decoding import Decoder
from filesystem_mcp.workers import WorkerDied

_received: defaultdict[int, bytearray] = defaultdict(bytearray)


@dataclass(frozen=True)
class Request:
    files: list[tuple[str, int]]
    """The name and size of each file that was sent."""
    decoder: Decoder
    memory: int


def receive(index: int, chunk: bytes) -> None:
    _received[index] += chunk


def forget() -> None:
    _received.clear()


def run(request: Request, sql: str, skip: int, limit: int) -> Result:
    from filesystem_mcp.documents.tables import answers, database

    with database.connect(request.memory) as db:
        return answers.run(db, _files(request), request.decoder, sql, skip, limit)


def describe(request: Request) -> list[Table]:
    from filesystem_mcp.documents.tables import answers, database

    with database.connect(request.memory) as db:
        return answers.describe(db, _files(request), request.decoder)


def _files(request: Request) -> list[tuple[str, bytearray]]:
    if any(len(_received[index]) != size for index, (_, size) in enumerate(request.files)):
        raise WorkerDied  # and this one replaced it part of the way through
    return [(name, _received[index]) for index, (name, _) in enumerate(request.files)]
