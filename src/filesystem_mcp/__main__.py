import sys

from filesystem_mcp.cli import main

sys.exit(main())
