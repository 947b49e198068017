import io

import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.documents.samples import pdf, place_of, read, refusal, selected

STYLES = getSampleStyleSheet()
PROSE = " ".join(["the blue mug costs 19.90 this season and ships from Lyon within three working days"] * 6)


def typeset(*flowables):
    stream = io.BytesIO()
    SimpleDocTemplate(stream).build(list(flowables))
    return read("a.pdf", stream.getvalue())


def scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20))), 0, 0, 500, 700)


def lines(*texts):
    def draw(canvas):
        for index, text in enumerate(texts):
            canvas.drawString(72, 700 - 14 * index, text)

    return draw


def test_text_is_found_on_its_page():
    document = read("a.PDF", pdf("first", "price 19.90", "last"))
    assert place_of(document, "19.90") == "page 2"
    assert document.facts == {"pages": 3}
    assert document.where(0) == document.where(7) == ""


@pytest.mark.parametrize(
    ("pages", "expected"),
    [("2", "b"), ("1-2, 4", "abd"), ("3-", "cd"), ("4,1,1-2", "abd"), ("3-99", "cd"), (None, "abcd")],
)
def test_pages_are_selected(pages, expected):
    assert "".join(selected(read("a.pdf", pdf(*"abcd")), pages)[1::2]) == expected


@pytest.mark.parametrize("pages", ["0", "5", "3-1", "two", ","])
def test_a_bad_selection_says_how_many_pages_there_are(pages):
    assert "It has 4 pages" in refusal(read("a.pdf", pdf(*"abcd")).select, pages, None)


def test_wrapped_lines_rejoin_under_headings_and_rows_stay_apart():
    document = typeset(
        Paragraph("Catalogue", STYLES["Title"]),
        Paragraph("Mugs", STYLES["Heading2"]),
        Paragraph(PROSE),
        Table([["blue mug", "19.90"], ["red mug", "21.00"]], colWidths=150),
    )
    assert selected(document)[1:] == ["# Catalogue", "## Mugs", PROSE, "blue mug | 19.90", "red mug | 21.00"]
    assert [(entry.name, entry.depth) for entry in document.outline] == [("Catalogue", 0), ("Mugs", 1)]


def test_long_lines_of_a_list_stay_apart():
    items = [
        f"Item {number} of the spring catalogue, in stock, now sells for 19.9{number}" for number in range(3)
    ]
    assert selected(read("a.pdf", pdf(lines(*items))))[1:] == items


def test_a_word_broken_at_the_margin_is_whole():
    assert "a refrigerator sale" in read("a.pdf", pdf(lines("we hold a refrig-", "erator sale"))).text


def test_bookmarks_are_the_outline():
    def chapter(title):
        def draw(canvas):
            lines("running head", f"7 {title}", "words")(canvas)
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title)

        return draw

    outline = read("a.pdf", pdf(chapter("Costs"), chapter("Plans"))).outline
    assert [(entry.name, entry.start_line, entry.end_line) for entry in outline] == [
        ("Costs", 3, 6),
        ("Plans", 7, 8),
    ]


def test_filled_fields_and_comments_are_text():
    def form(canvas):
        canvas.acroForm.textfield(name="Total", value="19.90")
        canvas.textAnnotation("too dear")

    assert selected(read("a.pdf", pdf(form)))[1:] == ["Total: 19.90", "Comment: too dear"]


def test_scanned_pages_are_named_and_blank_ones_are_not():
    document = read("a.pdf", pdf("cover", scan, scan, "", scan))
    assert document.notes == ("Pages 2-3, 5 have no text (scanned?)",)
    assert "scanned" in refusal(read, "a.pdf", pdf(scan))


def test_only_a_password_to_open_is_an_obstacle():
    assert "encrypted" in refusal(read, "a.pdf", pdf("secret", encrypt="password"))
    assert "open" in read("a.pdf", pdf("open", encrypt=StandardEncryption("", "owner", canPrint=0))).text
