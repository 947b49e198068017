"""A section yields the rows of one table, and its docstring is that table's title."""

from benchmarks.sections import calls, documents, growth, queries, trees, writes

SECTIONS = {
    section.__name__: section
    for section in (
        trees.search,
        trees.find,
        queries.queries,
        queries.log,
        calls.calls,
        calls.start,
        writes.writes,
        growth.growth,
        documents.documents,
    )
}
