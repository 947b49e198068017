"""Writes the table of clients into docs/configure.html, or into the copy of it that is named."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from filesystem_mcp.clients.table import CLIENTS, SERVER_NAME

PAGE = Path(__file__).resolve().parents[1] / "docs" / "configure.html"
TABLE = re.compile(r'(?<=<script type="application/json" id="table">\n).*?(?=</script>)', re.DOTALL)


def update(page: Path) -> None:
    rows = ",\n".join(f"  {json.dumps(name)}: {json.dumps(asdict(row))}" for name, row in CLIENTS.items())
    table = f'{{"serverName": {json.dumps(SERVER_NAME)}, "clients": {{\n{rows}\n}}}}\n'
    before, after = TABLE.split(page.read_text(encoding="utf-8"), maxsplit=1)
    page.write_text(before + table.replace("<", "\\u003c") + after, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    update(Path(sys.argv[1]) if sys.argv[1:] else PAGE)
