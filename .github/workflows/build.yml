name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.longpaths true
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
      - name: Every check, with real DSH and the real window
        if: runner.os == 'Linux'
        run: |
          cargo xtask lint
          cargo xtask test
          cargo xtask chromium
      # Real DSH is driven from Linux only, so here each test ends where it would need it.
      - name: The tests that need no DSH
        if: runner.os != 'Linux'
        run: |
          npm --prefix ui ci
          npm --prefix ui test
          npm --prefix ui run build
          cargo test --locked --workspace --no-fail-fast
          packaging/smoke.sh "$PWD/target/debug/drydock"

  wine:
    runs-on: ubuntu-22.04
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - uses: Swatinem/rust-cache@v2
      - name: The Windows build, judged by Windows DSH
        run: cargo xtask windows

  package:
    if: github.event_name != 'pull_request'
    needs: [test, wine]
    strategy:
      fail-fast: false
      matrix:
        # Linux programs run on no system older than the one that built them.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.longpaths true
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - name: Build the Debian package, install it and try it
        if: runner.os == 'Linux'
        run: |
          cargo xtask package
          sudo apt-get install --yes ./target/drydock_*.deb
          packaging/smoke.sh
      - run: cargo xtask installer
      - uses: actions/upload-artifact@v4
        with:
          name: drydock-${{ runner.os }}-${{ runner.arch }}
          if-no-files-found: error
          path: |
            target/drydock_*.deb
            target/release/bundle/appimage/*.AppImage
            target/release/bundle/dmg/*.dmg
            target/release/bundle/nsis/*.exe
