"""The Model Context Protocol, in its 2025 and 2026 eras, over stdio and HTTP."""
