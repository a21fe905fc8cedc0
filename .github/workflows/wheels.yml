name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz

  # Wheels are built from the sdist, so a file that it lacks fails here and not for a user.
  wheels:
    needs: sdist
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-24.04
          - os: ubuntu-24.04-arm
          - os: macos-15-intel
          - os: macos-15
          - os: windows-2025
            toolchain: clang64
          - os: windows-11-arm
            toolchain: clangarm64
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: sdist
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - if: matrix.toolchain
        id: msys2
        uses: msys2/setup-msys2@v2
        with:
          msystem: ${{ matrix.toolchain }}
          pacboy: clang:p
      - if: matrix.toolchain
        shell: bash
        env:
          COMPILER: ${{ steps.msys2.outputs.msys2-location }}/${{ matrix.toolchain }}/bin/clang++.exe
        run: echo "CXX=${COMPILER//\\//}" >> "$GITHUB_ENV"
      - shell: bash
        run: |
          python -m pip install "cibuildwheel~=4.4"
          python -m cibuildwheel rlfast-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
