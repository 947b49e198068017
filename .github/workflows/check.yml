name: check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - name: Check files out with the line ends that they were committed with
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python scripts/check.py

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the image and start it as another user
        run: |
          docker build -t filesystem-mcp .
          docker run --rm --pull=never --network=none --user "$(id -u):$(id -g)" \
            --mount "type=bind,src=$PWD,dst=/projects/checkout,ro" \
            filesystem-mcp /projects/checkout --read-only --print-config
      - name: Build the bundle and validate it
        run: |
          python3 packaging/build_bundle.py
          npx --yes @anthropic-ai/mcpb@2.1.2 unpack dist/filesystem-mcp.mcpb dist/unpacked
          npx --yes @anthropic-ai/mcpb@2.1.2 validate dist/unpacked/manifest.json
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: dist/filesystem-mcp.mcpb
