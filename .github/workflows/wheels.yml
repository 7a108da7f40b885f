name: Wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make lint docs wheels check-wheel check-sdist check-lowest
      - run: cargo test --release --package edutree-core
      - uses: actions/upload-artifact@v4
        with:
          name: dist-linux
          path: dist

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: macos-15, name: macos-arm64, target: aarch64-apple-darwin}
          - {os: windows-2022, name: windows, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup target add ${{ matrix.target }}
      - run: python -m pip install "maturin>=1.9.4,<2"
      - run: maturin build --release --locked --strip --target ${{ matrix.target }} --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.name }}
          path: dist

  test:
    needs: [source, build]
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2022]
        python: ["3.11", "3.x"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - if: runner.os == 'macOS'
        run: brew install libomp
      - name: Install this platform's wheel
        run: |
          python -m pip install "pip>=25.1"
          python -m pip download --no-index --no-deps --only-binary :all: --find-links dist --dest chosen edutree
          python -m pip install --group test "$(echo chosen/*.whl)[neural,dask,treelite]"
      - run: edutree demo --out demo
      - run: python -m pytest --numprocesses 2
        env:
          PYTHONUTF8: "1"
