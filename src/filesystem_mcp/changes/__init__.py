"""Every write is one transaction.

A tool describes what it wants in a `Plan`, which touches nothing. The `Executor` then stages new content
under temporary names, writes the renames (and the rare splices in place) that it is about to make in a
journal, makes them, keeps what was displaced in the `History`, and marks the journal committed. Until that
mark, any failure is undone by taking each back, which needs no disk space, and after a kill the next start
does the same.
"""
