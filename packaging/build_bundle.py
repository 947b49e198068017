"""Builds the Claude Desktop bundle. It holds source only: the client installs dependencies for its system."""

import argparse
import hashlib
import json
import re
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUNDLE = ROOT / "packaging" / "bundle"
# uv resolves for every Python that a project allows, and the pins need not fit them all.
PYTHON = "==3.12.*"


def contents() -> dict[str, bytes]:
    sources = [
        path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts
    ]
    project = [ROOT / "README.md", ROOT / "LICENSE", *sources]
    return {
        **{name: (BUNDLE / name).read_bytes() for name in ("manifest.json", "start.py")},
        **{path.relative_to(ROOT).as_posix(): path.read_bytes() for path in project},
        "pyproject.toml": pinned_project().encode(),
    }


def pinned_project() -> str:
    """pyproject.toml, with uv held to the versions that were tested."""
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [pin for line in lines if (pin := line.partition("#")[0].strip())]
    project = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    project = re.sub(r"(?m)^requires-python = .*", f'requires-python = "{PYTHON}"', project)
    return f"{project}\n[tool.uv]\nconstraint-dependencies = {json.dumps(pins, indent=4)}\n"


def build(bundle: Path) -> None:
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, content in sorted(contents().items()):
            entry = zipfile.ZipInfo(name)  # undated, so that the same source gives the same hash
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def registry_entry(bundle: Path, name: str, url: str) -> str:
    package = {
        "registryType": "mcpb",
        "identifier": url,
        "fileSha256": hashlib.sha256(bundle.read_bytes()).hexdigest(),
        "transport": {"type": "stdio"},
    }
    server = json.loads((ROOT / "server.json").read_bytes())
    return json.dumps({**server, "name": name, "packages": [package]}, indent=2) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder to write to")
    parser.add_argument(
        "--release",
        nargs=2,
        metavar=("NAME", "URL"),
        help="also write a server.json that lists the bundle at URL under your registry NAME",
    )
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    bundle = options.out / "filesystem-mcp.mcpb"
    build(bundle)
    if options.release:
        (options.out / "server.json").write_text(registry_entry(bundle, *options.release), encoding="utf-8")
    print(bundle)


if __name__ == "__main__":
    main()
