name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency: release

jobs:
  checks:
    name: Checks
    permissions:
      contents: read
    uses: ./.github/workflows/ci.yml

  build:
    name: Build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v8.3.2
        with:
          python-version: "3.14"
          enable-cache: false
      - run: uv run --locked python .ci/check_package.py contents wheel --keep dist
      - name: The tag names the version that was built
        run: ls "dist/apab_rf-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/apab_rf-*
          if-no-files-found: error

  # The only job that can publish. It runs none of the project's code.
  publish:
    name: Publish
    needs: [checks, build]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: pypi
    permissions:
      id-token: write # PyPI's Trusted Publishing takes this in place of a stored token.
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
