# This workflow has passed actionlint, and has never run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

jobs:
  linux:
    runs-on: ubuntu-latest
    # The scripts install Debian's packages, and Ubuntu has Chromium only as a snap.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - name: Check the example's shaders
        run: cargo run --locked --bin shader-kiln -- check assets --target desktop
      - name: Test paths, case and glslang's worker
        run: cargo test --locked --workspace --test cli systems
      - name: Run the example on the system's own back end
        run: cargo run --locked --bin example_game -- --screenshot screenshot.png
      - uses: actions/upload-artifact@v4
        with:
          name: screenshot-${{ matrix.os }}
          path: screenshot.png
