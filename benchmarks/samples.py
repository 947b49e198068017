"""Generated inputs, the same on every run. The large ones are kept in the cache."""

import os
import shutil
from pathlib import Path

from benchmarks.supplies import cached

LOG_END = "2026-01-01T00:00:00Z FATAL the last line"
DOCUMENT_WORD = "Quillfeather"


def source(size: int, word: str = "value") -> str:
    """About `size` bytes of code, in lines of 50 that all differ."""
    return "".join(
        f"{word}_{n:07} = compute(alpha, beta, {n:07})".ljust(49) + "\n" for n in range(size // 50)
    )


def fill(folder: Path, count: int, text: str, per_folder: int = 100) -> list[Path]:
    """Make `folder` hold just `count` files, and flush them so that no contender pays for that."""
    shutil.rmtree(folder, ignore_errors=True)
    files = [folder / f"part{n // per_folder:03}" / f"file{n:05}.txt" for n in range(count)]
    for parent in {file.parent for file in files}:
        parent.mkdir(parents=True)
    for file in files:
        file.write_text(text)
    os.sync()
    return files


def write(path: Path, text: str) -> None:
    with path.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file)


def count_holding(folder: Path, text: str) -> int:
    return sum(file.is_file() and file.read_text() == text for file in folder.rglob("*"))


@cached
def logs(cache: Path, folder: Path) -> Path:
    """100.log and 1000.log, of that many megabytes."""
    lines = (f"2026-01-01T00:00:00Z INFO request {n:05} served".ljust(99, ".") + "\n" for n in range(10_000))
    megabyte = "".join(lines)
    for size in (100, 1000):
        with (folder / f"{size}.log").open("w") as log:
            log.writelines([megabyte] * size + [LOG_END])
    return folder


@cached
def sales(cache: Path, folder: Path) -> Path:
    """A CSV file of 100 MB."""
    with (folder / "sales.csv").open("w") as table:
        table.write("id,day,region,units,price,note\n")
        table.writelines(
            f"{n},2026-{n % 12 + 1:02}-{n % 28 + 1:02},region {n % 17},{n % 101},{n % 9973 / 100},"
            f'"order {n}, paid"\n'
            for n in range(1_690_000)
        )
    return folder / "sales.csv"


@cached
def documents(cache: Path, folder: Path) -> Path:
    """200 Word, PDF and Excel files of 200 lines. One line in each holds `DOCUMENT_WORD`."""
    for number in range(200):
        lines = [f"Item {n} of report {number} was agreed at the quarterly meeting." for n in range(200)]
        lines[number] = f"Signed by {DOCUMENT_WORD}."
        suffix, write = (("docx", _word), ("pdf", _pdf), ("xlsx", _workbook))[number % 3]
        write(str(folder / f"report{number:03}.{suffix}"), lines)
    return folder


def _word(path: str, lines: list[str]) -> None:
    from docx import Document

    document = Document()
    for line in lines:
        document.add_paragraph(line)
    document.save(path)


def _pdf(path: str, lines: list[str]) -> None:
    from reportlab.platypus import Paragraph, SimpleDocTemplate

    SimpleDocTemplate(path).build([Paragraph(line) for line in lines])


def _workbook(path: str, lines: list[str]) -> None:
    from openpyxl import Workbook

    workbook = Workbook()
    for row in enumerate(lines):
        workbook.worksheets[0].append(row)
    workbook.save(path)
