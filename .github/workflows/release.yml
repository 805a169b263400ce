name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      VERSION: ${{ github.ref_name }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false
      - run: make dist
      - name: Publish the images
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          make push REGISTRY="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" SOURCE="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Publish the archives
        run: gh release create "$VERSION" --verify-tag --generate-notes dist/*
