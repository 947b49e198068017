"""A parser for each format. They run in worker processes, and each is imported when it is first needed."""

from filesystem_mcp.documents import formats
from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.parsers.identity import blaming_damage, true_format


def parse(named_format: Format, data: bytes) -> Document:
    with blaming_damage(named_format):
        return _parse_as(true_format(named_format, data), data)


def _parse_as(actual: Format, data: bytes) -> Document:
    if actual == formats.PDF:
        from filesystem_mcp.documents.parsers.pdf import read_pdf

        return read_pdf(data)
    if actual == formats.DOCX:
        from filesystem_mcp.documents.parsers.word import read_word

        return read_word(data)
    if actual == formats.PPTX:
        from filesystem_mcp.documents.parsers.slides import read_slides

        return read_slides(data)
    from filesystem_mcp.documents.parsers.workbook import read_workbook

    return read_workbook(actual, data)
