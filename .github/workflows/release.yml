name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Build, if the tag matches the version
        run: make release TAG="$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist

  checks:
    needs: build
    uses: ./.github/workflows/checks.yml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - name: Publish a GitHub release
        run: |
          options=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME =~ ^v[0-9.]+(post[0-9]+)?$ ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
