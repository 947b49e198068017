"""Which files are documents."""

from dataclasses import dataclass

MAX_DOCUMENT_SIZE = 100 * 2**20

ZIP_SIGNATURE = b"PK\x03\x04"
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    mime_type: str


_OFFICE = "application/vnd.openxmlformats-officedocument"
PDF = Format("pdf", "application/pdf")
DOCX = Format("docx", f"{_OFFICE}.wordprocessingml.document")
PPTX = Format("pptx", f"{_OFFICE}.presentationml.presentation")
XLSX = Format("xlsx", f"{_OFFICE}.spreadsheetml.sheet")
XLSM = Format("xlsm", "application/vnd.ms-excel.sheet.macroEnabled.12")
XLS = Format("xls", "application/vnd.ms-excel")
ODS = Format("ods", "application/vnd.oasis.opendocument.spreadsheet")
WORKBOOKS = (XLSX, XLSM, XLS, ODS)

_BY_EXTENSION = {known.name: known for known in (PDF, DOCX, PPTX, *WORKBOOKS)}


def document_format(name: str) -> Format | None:
    """Return the format that a file's name or path promises."""
    stem, _, extension = name.rpartition(".")
    return _BY_EXTENSION.get(extension.lower()) if stem else None


def has_document_signature(head: bytes) -> bool:
    """Tell a real document from, say, the CSV or HTML that many programs export under the name `.xls`."""
    return head.startswith((ZIP_SIGNATURE, COMPOUND_FILE_SIGNATURE)) or is_pdf(head)


def is_pdf(head: bytes) -> bool:
    return b"%PDF-" in head[:1024]  # viewers accept this much before the header
