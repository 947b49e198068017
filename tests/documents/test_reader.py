import io
import os
import struct
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlwt.CompoundDoc import XlsDoc

from filesystem_mcp.documents import isolation
from filesystem_mcp.documents.formats import MAX_DOCUMENT_SIZE, document_format, has_document_signature
from filesystem_mcp.documents.reader import DocumentReader
from filesystem_mcp.errors import Failure, explain
from filesystem_mcp.job import Job
from tests.documents.samples import pdf, read, refusal, rezipped, saved, word, workbook

SAMPLES = {"a.pdf": pdf("mug"), "a.docx": word("mug"), "a.xlsx": workbook(Prices=[["mug"]])}
PASSWORD_RECORDS = struct.pack("<HH16xHH6x", 0x0809, 16, 0x002F, 6)


class File:
    def __init__(self, data, reader):
        self.data, self.reader, self.loads = data, reader, 0

    def load(self):
        self.loads += 1
        return self.data

    def read(self, stamp, job=None):
        return self.reader.read("a.pdf", stamp, len(self.data), self.load, job or Job())


def test_formats_go_by_extension_and_exports_by_content():
    names = ["a.b.PDF", "x.Xlsm", "pdf", "a.pdf.txt", "a.doc"]
    assert [(found := document_format(name)) and found.name for name in names] == [
        "pdf",
        "xlsm",
        None,
        None,
        None,
    ]
    assert all(map(has_document_signature, SAMPLES.values()))
    assert not has_document_signature(b"sku\tprice\n")


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", b"", "empty"),
        ("a.pdf", SAMPLES["a.pdf"][:300], "damaged"),
        ("a.docx", SAMPLES["a.docx"][:3000], "damaged"),
        ("a.docx", rezipped(SAMPLES["a.docx"], {"word/document.xml": lambda xml: xml[:-20]}), "damaged"),
        ("a.docx", bytes(600), "damaged"),
        ("a.docx", SAMPLES["a.pdf"], "its content is pdf"),
        ("a.pptx", SAMPLES["a.docx"], "its content is docx"),
        ("a.pdf", b"<!DOCTYPE html><p>Sign in", "it is HTML"),
        ("a.xls", b"sku\tprice\n", "it is plain text"),
        ("a.xls", saved(XlsDoc(), PASSWORD_RECORDS), "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_reason(name, data, reason):
    assert reason in refusal(read, name, data)


def test_a_huge_document_is_not_loaded():
    message = refusal(DocumentReader().read, "a.pdf", 1, MAX_DOCUMENT_SIZE + 1, pytest.fail, Job())
    assert message.startswith("TOO_LARGE")


def test_an_archive_that_unpacks_too_far_is_refused():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("big.xml", "")
        archive.getinfo("big.xml").file_size = 2**30 + 1
    assert "unpacks to" in refusal(read, "a.docx", stream.getvalue())


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(list(SAMPLES)), st.floats(0, 1), st.binary(min_size=1, max_size=20))
def test_damage_anywhere_gives_text_or_a_refusal(name, position, junk):
    data = SAMPLES[name]
    at = int(position * len(data))
    try:
        outcome = read(name, data[:at] + junk + data[at + len(junk) :]).text
    except Failure as failure:
        outcome = failure.code
    assert outcome in ("INVALID_INPUT", "TOO_LARGE") or outcome.endswith("\n")


def test_each_version_is_loaded_once():
    file = File(pdf("old"), DocumentReader())
    assert file.read(1) is file.read(1)
    file.data = pdf("new")
    assert "new" in file.read(2).text
    assert file.loads == 2


def test_a_refusal_is_remembered_without_its_path():
    file = File(b"%PDF-", DocumentReader())
    with pytest.raises(Failure) as first:
        file.read(1)
    explain(first.value, "/first/path")
    assert "/first/path" not in refusal(file.read, 1)
    assert file.loads == 1


def test_running_out_of_time_is_not_remembered(monkeypatch):
    monkeypatch.setattr(isolation, "_GRACE_SECONDS", 0)
    file = File(pdf(*["mug"] * 2000), DocumentReader())
    assert refusal(file.read, 1, Job(seconds=0)).startswith("TIMEOUT")
    assert file.read(1).facts == {"pages": 2000}


@pytest.mark.parametrize("cache_bytes", [10, 4000])
def test_the_cache_is_bounded(cache_bytes):
    file = File(pdf("mug"), DocumentReader(cache_bytes))
    for stamp in (*range(5), 0):
        file.read(stamp)
    assert file.loads == 6


def test_threads_get_their_own_documents():
    reader = DocumentReader()
    files = [File(pdf(f"number {number}"), reader) for number in range(12)]
    with ThreadPoolExecutor(6) as threads:
        documents = list(threads.map(File.read, files, range(12)))
    assert [document.text.split()[-1] for document in documents] == [str(number) for number in range(12)]


@pytest.mark.parametrize(
    ("call", "reason"),
    [((os._exit, 1), "crashed"), ((time.sleep, 60), "stopped"), ((bytes, 2**60), "memory")],
)
def test_a_failing_parser_costs_one_file(monkeypatch, call, reason):
    with monkeypatch.context() as patch:
        if reason == "stopped":
            patch.setattr(isolation, "_BASE_SECONDS", 0.2)
        assert reason in refusal(isolation.run_parser, Job(), 0, *call)
    assert "mug" in read("a.pdf", SAMPLES["a.pdf"]).text


def test_importing_the_reader_loads_no_parser():
    script = "import sys, filesystem_mcp.documents.reader; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "filesystem_mcp.documents.outline" in loaded
    assert not loaded & {"PIL", "markdown_it", "pydantic", "pypdfium2", "python_calamine", "tree_sitter"}
