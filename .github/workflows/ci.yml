name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make test demo
      - uses: golangci/golangci-lint-action@v8
      - run: make images

  lab:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    # The lab is built from Debian 12's packages, and makes loop devices and namespaces.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
      volumes:
        - /dev:/dev
        # Docker's storage cannot lie on the container's own overlay.
        - /mnt/lab:/tmp
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make test-lab
