"""Documents as the sandbox hands them over: open files."""

from filesystem_mcp.documents.document import Document
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE, XLS, document_format, has_document_signature
from filesystem_mcp.documents.images import image_format
from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.job import Job
from filesystem_mcp.sandbox.trail import File, stamp_of

_SIGNATURE_SIZE = 4096


def as_document(reader: DocumentReader, name: str, file: File, job: Job) -> Document | None:
    """Return the document in `file`, or None if it isn't named as one or is text exported as `.xls`."""
    named = document_format(name)
    if named is None:
        return None
    file.seek(0)
    if named is XLS and not has_document_signature(file.read(_SIGNATURE_SIZE)):
        return None
    status = file.status
    return reader.read(name, stamp_of(status), status.st_size, lambda: file.whole(MAX_DOCUMENT_SIZE), job)


def is_image(file: File) -> bool:
    file.seek(0)
    return bool(image_format(file.read(_SIGNATURE_SIZE)))
