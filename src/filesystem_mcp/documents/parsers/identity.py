"""What a file really is, whatever its name says, and the words for why it can't be read."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from filesystem_mcp.documents import formats
from filesystem_mcp.documents.archives import check_unpacked_size
from filesystem_mcp.documents.formats import Format
from filesystem_mcp.documents.images import image_format
from filesystem_mcp.errors import Code, Failure

_OFFICE_FORMATS = {"document": formats.DOCX, "presentation": formats.PPTX, "workbook": formats.XLSX}
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_MAX_REASON_LENGTH = 150
_RECORDS_HEAD = 64
_PASSWORD_RECORD = 0x002F


def true_format(named: Format, data: bytes) -> Format:
    """Return the format to parse `data` as. Any workbook may go by another kind of workbook's name."""
    if not data:
        raise Failure(Code.INVALID_INPUT, f"This {named.name} file is empty (0 bytes).")
    found = _identify(data)
    if isinstance(found, str):
        raise Failure(Code.INVALID_INPUT, f"This file is named .{named.name}, but it is {found}.")
    if found is None:
        raise damaged(named, "it doesn't start as such a file does")
    if found == named or (found in formats.WORKBOOKS and named in formats.WORKBOOKS):
        return found
    raise Failure(
        Code.INVALID_INPUT,
        f"This file is named .{named.name}, but its content is {found.name}.",
        f"Rename it to end in .{found.name}.",
    )


def workbook_format(name: str, data: bytes) -> Format:
    """Return the format of a file that is wanted as a workbook, whatever it is called."""
    named = formats.document_format(name)
    if named and named in formats.WORKBOOKS:
        return true_format(named, data)
    found = _identify(data)
    if isinstance(found, Format) and found in formats.WORKBOOKS:
        return found
    if isinstance(found, Format):
        raise Failure(Code.INVALID_INPUT, f"This is a {found.name} document, not a table.", "Use read.")
    raise Failure(
        Code.INVALID_INPUT, f"This is {found or 'binary data'}, not a table.", "Save it as CSV or xlsx."
    )


@contextmanager
def blaming_damage(kind: Format) -> Iterator[None]:
    """A damaged file can trip a parser anywhere."""
    try:
        yield
    except (Failure, MemoryError, ImportError):
        raise
    except Exception as error:
        raise damaged(kind, str(error) or type(error).__name__) from None


def damaged(kind: Format, reason: str) -> Failure:
    return Failure(
        Code.INVALID_INPUT,
        f"This {kind.name} file is damaged: {reason[:_MAX_REASON_LENGTH].rstrip('.')}.",
        "The program that made it may be able to repair it.",
    )


def encrypted() -> Failure:
    return Failure(Code.INVALID_INPUT, "This document is encrypted.", "Save a copy without the password.")


def scanned() -> Failure:
    return Failure(
        Code.INVALID_INPUT,
        "This document has pictures but no text: it may be scanned.",
        "Run OCR on it, or save a page as an image and read that.",
    )


def _identify(data: bytes) -> Format | str | None:
    """Return a format that can be parsed, or a description of one that can't."""
    if data.startswith(formats.ZIP_SIGNATURE):
        return _identify_archive(data)
    if data.startswith(formats.COMPOUND_FILE_SIGNATURE):
        return _identify_compound_file(data)
    if formats.is_pdf(data):
        return formats.PDF
    if kind := image_format(data):
        return f"a {kind.upper()} image"
    head = data[:1024].lower()
    if head.startswith(b"{\\rtf"):
        return "RTF"
    if b"<html" in head or b"<table" in head or b"<!doctype html" in head:
        return "HTML"
    return None if min(head) < ord("\t") else "plain text"


def _identify_archive(data: bytes) -> Format | str:
    from filesystem_mcp.documents.parsers.package import Package

    check_unpacked_size(data)
    package = Package(data)
    if "mimetype" in package and (media_type := package.read("mimetype").decode()).startswith(_OPEN_DOCUMENT):
        if b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise encrypted()
        if media_type.startswith(formats.ODS.mime_type):
            return formats.ODS
        return f"an OpenDocument {media_type.removeprefix(_OPEN_DOCUMENT)} file"
    main = package.main_part
    if main and main.endswith(".bin"):
        return "a binary Excel workbook (.xlsb)"
    return _OFFICE_FORMATS.get(package.root_tag(main) if main else "", "a zip archive of something else")


def _identify_compound_file(data: bytes) -> Format | str:
    import olefile

    with olefile.OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):
            raise encrypted()
        if stream := next(filter(container.exists, ("Workbook", "Book")), None):
            if _has_password_record(container.openstream(stream).read(_RECORDS_HEAD)):
                raise encrypted()
            return formats.XLS
        if container.exists("WordDocument"):
            return "in the old Word format (.doc)"
        if container.exists("PowerPoint Document"):
            return "in the old PowerPoint format (.ppt)"
    return "some other kind of Office file"


def _has_password_record(records: bytes) -> bool:
    """An encrypted .xls says so in one of its first records, each of which opens with its type and size."""
    offset = 0
    while offset + 4 <= len(records):
        kind, size = struct.unpack_from("<HH", records, offset)
        if kind == _PASSWORD_RECORD:
            return True
        offset += 4 + size
    return False
