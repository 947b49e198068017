import io

import pptx
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.documents.samples import place_of, read, saved, selected

BOX = (0, 0, 900, 900)
TITLE_ONLY, BLANK = 5, 6


def test_a_slide_gives_all_of_its_text():
    deck = pptx.Presentation()
    picture = io.BytesIO(saved(Image.new("L", (4, 4)), "png"))
    deck.slides.add_slide(deck.slide_layouts[BLANK]).shapes.add_picture(picture, 0, 0)
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
    slide.shapes.title.text = "Spring\vprices"
    slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*BOX).text = "grouped"
    link = slide.shapes.add_textbox(*BOX).text_frame.paragraphs[0].add_run()
    link.text, link.hyperlink.address = "shop", "https://a.test"
    table = slide.shapes.add_table(1, 2, *BOX).table
    table.cell(0, 0).text, table.cell(0, 1).text = "blue\nmug", "19.90"
    sales = CategoryChartData()
    sales.categories = ["May", "June", "July"]
    sales.add_series("Sold", (3, None, 5))
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, sales)
    slide.notes_slide.notes_text_frame.text = "pause here"

    document = read("a.pptx", saved(deck))
    assert selected(document, "2") == [
        "--- slide 2 ---",
        "# Spring prices",
        "grouped",
        "shop <https://a.test>",
        "| blue mug | 19.90 |",
        "|  | May | June | July |",
        "| Sold | 3 |  | 5 |",
        "Notes: pause here",
    ]
    assert place_of(document, "19.90") == "slide 2"
    assert document.facts == {"slides": 2}
    assert document.notes == ("Slide 1 has no text (only pictures?)",)
    assert [entry.name for entry in document.outline] == ["Slide 1", "Spring prices"]


def test_slides_come_in_the_order_shown():
    deck = pptx.Presentation()
    for title in ("made first", "shown first"):
        deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY]).shapes.title.text = title
    order = deck.element.sldIdLst
    order.append(order[0])
    assert place_of(read("a.pptx", saved(deck)), "shown first") == "slide 1"
