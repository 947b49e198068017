"""Small documents, written by other libraries, and a way to read them as the server does."""

import io
import zipfile

import docx
import openpyxl
import pytest
from reportlab.pdfgen.canvas import Canvas

from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.errors import Failure
from filesystem_mcp.job import Job


def read(name, data):
    return DocumentReader().read(name, 1, len(data), lambda: data, Job())


def refusal(function, *arguments):
    with pytest.raises(Failure) as caught:
        function(*arguments)
    return str(caught.value)


def place_of(document, phrase):
    (line,) = (number for number, text in enumerate(document.text.split("\n"), 1) if phrase in text)
    return document.where(line)


def selected(document, pages=None, sheet=None):
    lines = document.text.split("\n")
    return [lines[number - 1] for span in document.select(pages, sheet) for number in span]


def saved(thing, *arguments, **options):
    stream = io.BytesIO()
    thing.save(stream, *arguments, **options)
    return stream.getvalue()


def rezipped(data, changes):
    """Return a zip archive with members added, or rewritten by a function."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result, "w") as target:
        for name in dict.fromkeys([*source.namelist(), *changes]):
            change = changes.get(name, lambda content: content)
            target.writestr(name, change(source.read(name)) if callable(change) else change)
    return result.getvalue()


def pdf(*pages, **options):
    """Each page is a line of text, or a function that draws on the canvas."""
    canvas = Canvas(None, **options)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            canvas.drawString(72, 700, page)
        canvas.showPage()
    return canvas.getpdfdata()


def word(*paragraphs):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    return saved(document)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book)
