# This workflow has not been run yet. See docs/guides/install.md.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 120
    env:
      PYTHONUTF8: "1" # the tests read their own files without naming an encoding
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --prefer-binary --editable ".[dev]"
      - name: Run the tests, of which those in a browser skip unless CI is set
        shell: bash
        run: CI='' python -m pytest --numprocesses auto --dist loadfile

  bundle:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/bundle windows dist/diagnostat-windows.zip
      - uses: actions/upload-artifact@v4
        with:
          name: diagnostat-windows
          path: dist/diagnostat-windows.zip

  bundle-on-windows:
    needs: bundle
    runs-on: windows-latest
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: diagnostat-windows
      - name: Run the example study from a folder with Chinese and a space
        shell: pwsh
        run: |
          Expand-Archive diagnostat-windows.zip '科研 软件'
          Set-Location '科研 软件/diagnostat'
          $env:TEMP = $env:TMP = (New-Item -ItemType Directory '临时 文件').FullName
          .\diagnostat.bat study examples\cirrhosis.csv --outcome cirrhosis --event yes --jobs 2
