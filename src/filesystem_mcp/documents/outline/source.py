"""The outline of a text file, by its language."""

from __future__ import annotations

from filesystem_mcp.documents.isolation import run_parser
from filesystem_mcp.documents.outline.definitions import Definition
from filesystem_mcp.documents.outline.languages import LANGUAGE_NAMES, language_of
from filesystem_mcp.documents.outline.markdown import MARKDOWN_EXTENSIONS, markdown_outline
from filesystem_mcp.documents.outline.syntax import syntax_outline
from filesystem_mcp.errors import Code, Failure
from filesystem_mcp.job import Job


def source_outline(name: str, text: str, job: Job | None = None) -> list[Definition]:
    """Return the definitions in the file called `name`, in order. Only LF ends a line."""
    job = job or Job()
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    if extension in MARKDOWN_EXTENSIONS:
        return run_parser(job, len(text), markdown_outline, text)
    if language := language_of(extension, text):
        return run_parser(job, len(text), syntax_outline, language, text)
    raise Failure(
        Code.INVALID_INPUT,
        f"There is no outline for this kind of file, only for {LANGUAGE_NAMES}, Markdown and documents.",
        "Use search_text to find the place, then read those lines.",
    )
