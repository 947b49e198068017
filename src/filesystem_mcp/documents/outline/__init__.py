"""A file's definitions or headings with their lines, and finding one of them by name."""

from filesystem_mcp.documents.outline.definitions import Definition, Heading, find_symbol, sections
from filesystem_mcp.documents.outline.source import source_outline

__all__ = ["Definition", "Heading", "find_symbol", "sections", "source_outline"]
