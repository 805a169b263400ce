ACTIONS := $(notdir $(wildcard actions/*))
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '-s -w -X tinknet/internal/action.Version=$(VERSION)'

.PHONY: build demo test test-lab lint clean

build:
	$(GO_BUILD) -o bin/ $(addprefix ./actions/,$(ACTIONS))

demo: build
	go run ./scripts/demo

test:
	go test ./...

test-lab:
	scripts/lab-packages
	go test -tags lab -count=1 -p 2 -timeout 40m ./tests/...

lint:
	go vet -tags lab ./...
	golangci-lint run

clean:
	rm -rf bin dist demo

-include mk/*.mk
