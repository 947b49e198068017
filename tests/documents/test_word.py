import docx
import pytest

from tests.documents.samples import read, refusal, rezipped, saved, selected, word

RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def with_body(xml, relation="", parts=()):
    end = b"</Relationships>"
    changes = {
        "word/document.xml": lambda old: old.replace(b"<w:body>", f"<w:body>{xml}".encode()),
        "word/_rels/document.xml.rels": lambda old: old.replace(end, relation.encode() + end),
    }
    return selected(read("a.docx", rezipped(word(), changes | dict(parts))))


def test_headings_lists_tables_and_margins():
    source = docx.Document()
    source.add_heading("Prices", 1)
    source.add_paragraph("Mugs\u00a0cost\t19.90", "List Bullet")
    source.add_heading("Terms", 2)
    source.add_paragraph("Pay", "List Number")
    last = source.add_paragraph("Collect", "List Number")
    source.add_comment(last.runs, "When?")
    table = source.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(0, 2).text = "a|b"
    table.cell(1, 1).add_table(1, 1).cell(0, 0).text = "nested"
    source.sections[0].header.paragraphs[0].text = "Acme"
    source.sections[0].footer.paragraphs[0].text = "VAT 007"
    document = read("a.docx", saved(source))
    assert selected(document) == [
        "# Prices",
        "- Mugs cost 19.90",
        "## Terms",
        "1. Pay",
        "2. Collect[^c0]",
        "| Wide |  | a\\|b |",
        "|  | nested |",
        "--- comments ---",
        "[^c0]: When?",
        "--- headers ---",
        "Acme",
        "--- footers ---",
        "VAT 007",
    ]
    spans = [(entry.name, entry.start_line, entry.end_line, entry.depth) for entry in document.outline]
    assert spans[:2] == [("Prices", 1, 7, 0), ("Terms", 3, 7, 1)]
    assert "not divided into pages" in refusal(document.select, "1", None)


BOX = f"<w:txbxContent>{paragraph('boxed')}</w:txbxContent>"
DRAWING = (
    f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice>"
    f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>"
)


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (f"<w:p>{run('19')}{run('.90')}</w:p>", ["19.90"]),
        (f"<w:p><w:del>{run('old')}</w:del><w:ins>{run('new')}</w:ins></w:p>", ["new"]),
        (f"<w:sdt><w:sdtContent>{paragraph('control')}</w:sdtContent></w:sdt>", ["control"]),
        (f"<w:p>{run('a ')}<w:sdt><w:sdtContent>{run('b')}</w:sdtContent></w:sdt></w:p>", ["a b"]),
        (f"<w:p><w:r><w:instrText>PAGE</w:instrText></w:r>{run('4')}</w:p>", ["4"]),
        (f"<w:p>{run('19')}{DRAWING}{run('.90')}</w:p>", ["19.90", "boxed"]),
        (f"<w:tbl><w:tr><w:tc><w:p>{run('cell')}{DRAWING}</w:p></w:tc></w:tr></w:tbl>", ["| cell boxed |"]),
    ],
)
def test_text_inside_wrappers_appears_once(xml, expected):
    assert with_body(xml) == expected


def test_links_show_their_address():
    link = (
        f'<Relationship Id="x" Type="{RELATIONS}/hyperlink" Target="https://a.test" TargetMode="External"/>'
    )
    assert with_body(f'<w:p><w:hyperlink r:id="x">{run("shop")}</w:hyperlink></w:p>', link) == [
        "shop <https://a.test>"
    ]


def test_footnotes_follow_the_body():
    relation = f'<Relationship Id="x" Type="{RELATIONS}/footnotes" Target="notes.xml"/>'
    notes = (
        f'<w:footnotes xmlns:w="w"><w:footnote w:id="2">{paragraph("plus tax")}</w:footnote></w:footnotes>'
    )
    body = f'<w:p>{run("5")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    assert with_body(body, relation, {"word/notes.xml": notes}) == [
        "5[^2]",
        "--- footnotes ---",
        "[^2]: plus tax",
    ]


def test_clauses_carry_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for depth, (start, style, text) in enumerate(
            [(14, "upperRoman", "%1."), (1, "lowerLetter", "%1(%2)")]
        )
    )
    numbering = (
        f'<w:numbering xmlns:w="w"><w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="1"/></w:numPr></w:pPr>'
        f"{run('x')}</w:p>"
        for depth in (0, 1, 1, 0, 1)
    )
    expected = ["XIV. x", "  XIV(a) x", "  XIV(b) x", "XV. x", "  XV(a) x"]
    assert with_body(body, parts={"word/numbering.xml": numbering}) == expected


def test_an_empty_document_says_so():
    document = read("a.docx", word())
    assert (document.text, document.notes) == ("", ("The document has no text",))
