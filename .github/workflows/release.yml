name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

defaults:
  run:
    shell: bash

env:
  GH_REPO: ${{ github.repository }}

jobs:
  draft:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    needs: draft
    strategy:
      matrix:
        include:
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, binary: podfit}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, binary: podfit}
          - {os: macos-15-intel, target: x86_64-apple-darwin, binary: podfit}
          - {os: macos-15, target: aarch64-apple-darwin, binary: podfit}
          - {os: windows-2025, target: x86_64-pc-windows-msvc, binary: podfit.exe}
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/${{ matrix.binary }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # One build gives the wheel and the archive. On Linux it runs in a manylinux image, for an old glibc.
      - uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          maturin-version: v1.17.1
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out dist
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: The binary and the wheel check an example
        run: |
          pip install --no-index dist/*.whl
          cd examples/shop
          "../../$BINARY" --fail-on never
          podfit --fail-on never
      - run: .ci/archive "$BINARY" "$TARGET" dist
      - run: gh release upload "$GITHUB_REF_NAME" dist/* --clobber
        env:
          GH_TOKEN: ${{ github.token }}

  publish:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Add checksums and publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download "$GITHUB_REF_NAME" --pattern 'podfit-*' --dir dist
          .ci/checksums dist
          gh release upload "$GITHUB_REF_NAME" dist/podfit-sources.txt dist/SHA256SUMS --clobber
          gh release edit "$GITHUB_REF_NAME" --draft=false
