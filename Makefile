SHELL := bash
.SHELLFLAGS := -o pipefail -c

# For example: make test TESTFLAGS=-race PACKAGES=./pkg/queue/...
TESTFLAGS ?=
PACKAGES ?= ./...

.PHONY: build demo test lint bench clean headers

build: headers
	go build -o bin/ ./cmd/...

demo: build
	bin/harvest run examples/demo/flow.yaml

# A test that lacks a service or its data skips, and is named at the end.
# With HARVEST_TEST_NO_SKIP=1 it fails instead.
test: headers
	go test -v $(TESTFLAGS) $(PACKAGES) 2>&1 | awk -f .ci/summarise-tests.awk

lint: headers
	go vet $(PACKAGES)
	golangci-lint run $(PACKAGES)

bench: headers
	go test -run '^$$' -bench . -timeout 1h ./bench/...

clean:
	rm -rf bin examples/*/out examples/*/.harvest

headers:
	@pkg-config --exists libxml-2.0 libxslt libexslt 2>/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] || { \
	  echo "Harvest needs Go with cgo, a C compiler, pkg-config and the headers of libxml2 and libxslt."; \
	  echo "  Debian, Ubuntu: sudo apt-get install gcc pkg-config libxml2-dev libxslt1-dev"; \
	  echo "  Fedora:         sudo dnf install gcc pkgconf libxml2-devel libxslt-devel"; \
	  exit 1; } >&2
