"""The bundle's entry point. A manifest can't leave an argument out, so its switch arrives as a variable."""

import os
import sys

from filesystem_mcp.cli import main

if __name__ == "__main__":
    if os.environ.get("BUNDLE_READ_ONLY") == "true":
        sys.argv.append("--read-only")
    sys.exit(main())
