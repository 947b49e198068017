"""Streamable HTTP. No request depends on an earlier one, so replicas need no sticky routing.

`serving` runs uvicorn, `site` applies the `rules` to each request, and `exchange` serves what passes.
"""
