# Builds and tests the wheels and the sdist. A tag vVERSION also publishes them; a run by hand publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: golang:1.26-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -F "define PRAXO_VERSION \"${GITHUB_REF_NAME#v}\"" include/praxo.h
      - run: apt-get update -qq && apt-get install -qq bzip2
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: .ci/setup wheels
      - name: Build and test
        run: |
          source .ci/env
          PRAXO_NO_SKIP=1 make lint-workflows test-wheels
          python -m build --sdist --no-isolation --outdir build/wheels bindings/python
      - uses: actions/upload-artifact@v4
        with:
          name: dist-linux-windows
          path: build/wheels/

  windows:
    needs: linux
    runs-on: windows-2025
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/download-artifact@v5
        with:
          name: dist-linux-windows
          path: dist
      - run: python -m pip install dist/*-win_amd64.whl
      - run: python tests/release/wheels/installed.py

  macos:
    strategy:
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install setuptools==84.0.0
      - run: make wheel-macos PYTHON=python
      - run: python -m pip install build/wheels/*.whl
      - run: python tests/release/wheels/installed.py
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: build/wheels/

  publish:
    if: github.event_name == 'push'
    needs: [linux, windows, macos]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
