"""An MCP server that reads, searches and changes files inside allowed folders, and nowhere else."""

__version__ = "1.0.0"
