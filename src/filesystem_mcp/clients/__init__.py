"""Configurations for MCP clients. `table` holds the facts; `--setup` and docs/configure.html both use it."""
