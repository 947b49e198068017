"""Every write is one transaction.

A tool describes what it wants in a `Plan`, which touches nothing. The `Executor` then stages new content
under temporary names, writes the renames it is about to make in a journal, makes them, keeps what was
displaced in the `History`, and marks the journal committed. Until that mark, any failure is undone by
renaming everything back, which needs no disk space, and after a kill the next start does the same.
"""
