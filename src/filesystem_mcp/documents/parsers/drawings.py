"""DrawingML: the text of slides, and of the charts and diagrams that Word and PowerPoint share."""

from xml.etree.ElementTree import Element

from filesystem_mcp.documents.parsers.builder import Builder
from filesystem_mcp.documents.parsers.package import Package, Relation


def linked(text: str, relation: Relation | None) -> str:
    """Show a link's address too, unless the text already does."""
    if not relation or relation.kind != "hyperlink" or not text.strip():
        return text
    if relation.target.removeprefix("mailto:").rstrip("/") in text:
        return text
    return f"{text.rstrip()} <{relation.target}>{text[len(text.rstrip()) :]}"


def plain_text(element: Element) -> str:
    """Return the text of all paragraphs below `element` as one."""
    gaps = ("p", "br")
    return "".join(
        node.text or "" if node.tag == "t" else " " * (node.tag in gaps) for node in element.iter()
    )


def write_graphics(out: Builder, package: Package, relation: Relation | None) -> None:
    """Write the chart or SmartArt diagram that `relation` leads to."""
    if not relation or relation.target not in package:
        return
    root = package.tree(relation.target)
    for paragraph in root.iter("p"):
        out.paragraph(plain_text(paragraph))
    categories: list[str] = []
    for series in root.iter("ser"):
        if (own := _cached_values(series, "cat", "xVal")) != categories:
            categories = own
            out.row(["", *categories])
        out.row([" ".join(_cached_values(series, "tx")), *_cached_values(series, "val", "yVal")])


def graphics_id(element: Element) -> str:
    """Return the relation by which `element` refers to a chart or a diagram, if it does."""
    return element.get({"chart": "r:id", "relIds": "r:dm"}.get(element.tag, ""), "")


def _cached_values(series: Element, *tags: str) -> list[str]:
    points = {
        int(point.get("idx", 0)): point.findtext("v", "")
        for tag in tags
        for point in series.iterfind(f"{tag}//pt")
    }
    return [points.get(index, "") for index in range(max(points, default=-1) + 1)]
