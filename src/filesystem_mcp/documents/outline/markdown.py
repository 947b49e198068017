"""The headings of a Markdown file."""

import re

from filesystem_mcp.documents.outline.definitions import Definition, Heading, sections

MARKDOWN_EXTENSIONS = ("md", "markdown", "mdown", "mdx")

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+) *\n(?=[\w#]).*?\n\1 *$", re.DOTALL | re.MULTILINE)


def markdown_outline(text: str) -> list[Definition]:
    from markdown_it import MarkdownIt

    text = text.replace("\r", "")  # the parser would count a lone CR as a line
    # Front matter would read as a heading, underlined by its closing dashes.
    body = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text)
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(body)
    headings = [
        Heading(token.map[0] + 1, int(token.tag[1]), " ".join(tokens[index + 1].content.split()))
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    return sections(headings, text.removesuffix("\n").count("\n") + 1)
