version: "2"
run:
  build-tags: [lab, ifcfgrh]
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tinknet]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
