"""The parts that live as long as the server, built once from its settings."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from filesystem_mcp.changes.audit import AuditLog
from filesystem_mcp.changes.executor import Executor
from filesystem_mcp.changes.storage import Storage
from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.errors import Failure, StartupError
from filesystem_mcp.sandbox.access import Access
from filesystem_mcp.sandbox.policy import Policy
from filesystem_mcp.sandbox.roots import real_location
from filesystem_mcp.search.engine import Searcher
from filesystem_mcp.settings.folders import boundary_of, configured_roots
from filesystem_mcp.settings.options import Settings
from filesystem_mcp.text.decoding import Decoder

if TYPE_CHECKING:
    from filesystem_mcp.documents.tables.engine import QueryEngine


class Services:
    """Building this touches no file; entering it does. Raises `StartupError` for bad settings."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        roots = configured_roots(settings)
        self.storage = Storage(settings.history_dir, settings.history_size, [root.location for root in roots])
        private = self.storage.private_places + (
            [real_location(settings.audit_log)] if settings.audit_log else []
        )
        try:
            policy = Policy(
                deny=settings.deny,
                allow=settings.allow,
                defaults=not settings.allow_sensitive,
                private=private,
            )
        except Failure as failure:
            raise StartupError(f"--deny or --allow: {failure.message}") from None
        read_only = [real_location(path) for path in settings.read_only_dir]
        self.access = Access(
            roots,
            policy,
            read_only=read_only,
            boundary=boundary_of(settings),
            first_root_wins=settings.tools == "reference",
        )
        self.audit = AuditLog(settings.audit_log)
        self.executor = Executor(self.storage, self.audit)
        self.decoder = Decoder(settings.legacy_encoding)
        self.documents = DocumentReader()
        self.searcher = Searcher(self.documents, indexed=not settings.no_index)

    @cached_property
    def queries(self) -> QueryEngine:
        from filesystem_mcp.documents.tables.engine import QueryEngine

        return QueryEngine()

    def __enter__(self) -> Services:
        self.audit.open()
        if not self.settings.read_only:
            self.storage.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.storage.close()
