"""Speed and memory beside ripgrep, DuckDB and the two Node servers. Run `python -m benchmarks --help`."""
