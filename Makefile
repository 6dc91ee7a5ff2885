SHELL := bash
.SHELLFLAGS := -o pipefail -c

# For example: make test TESTFLAGS=-race PACKAGES=./pkg/queue/...
TESTFLAGS ?=
PACKAGES ?= ./...

# Where its headers are found, libxml2 validates XSD, and one test compares our XML parser with it.
TAGS := $(shell pkg-config --exists libxml-2.0 2>/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo libxml2,xsd)

# For example: make install PREFIX=~/.local PROGRAMS='harvest extract-oai'
PREFIX ?= /usr/local
PROGRAMS ?= $(notdir $(wildcard cmd/*))
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

# Not every shell expands the ~ in PREFIX=~/.local.
INSTALLED = $(patsubst ~/%,$(HOME)/%,$(PREFIX))

# Go takes the version from Git. For a source tree without its history, give VERSION.
STAMP = $(if $(VERSION),-X harvest/internal/version.stamped=$(VERSION))
GO_BUILD = go build $(if $(VERSION),-ldflags '$(STAMP)')
version_of = $(or $(VERSION),$$(go version -m $1 | awk '$$1 == "mod" { gsub(/[()]/, "", $$3); print $$3 }'))

.PHONY: build install dist demo test lint bench clean

# Only the two programs that can validate XSD need libxml2; the others stay static.
WITH_XSD = $(if $(TAGS),$(filter harvest validate-xml,$(PROGRAMS)))
STATIC = $(filter-out $(WITH_XSD),$(PROGRAMS))

build:
	$(if $(STATIC),CGO_ENABLED=0 $(GO_BUILD) -o bin/ $(addprefix ./cmd/,$(STATIC)))
	$(if $(WITH_XSD),$(GO_BUILD) -tags xsd -o bin/ $(addprefix ./cmd/,$(WITH_XSD)))

install: build
	install -d '$(DESTDIR)$(INSTALLED)/bin'
	install $(addprefix bin/,$(PROGRAMS)) '$(DESTDIR)$(INSTALLED)/bin'
	deploy/write-share '$(DESTDIR)$(INSTALLED)/share' "$(call version_of,bin/$(firstword $(PROGRAMS)))"

# Each archive is laid out as a prefix is. Its programs are static, so they cannot validate XSD.
dist:
	rm -rf dist && mkdir dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w $(STAMP)' -o dist/tree/bin/ $(addprefix ./cmd/,$(PROGRAMS)); \
		version=$(call version_of,dist/tree/bin/$(firstword $(PROGRAMS))*); \
		[ -d dist/tree/share ] || deploy/write-share dist/tree/share "$$version"; \
		name=harvest-$$version-$$os-$$arch; \
		mv dist/tree "dist/$$name"; \
		if [ $$os = windows ]; then (cd dist && zip -qrX "$$name.zip" "$$name"); \
		else tar -C dist --owner=0 --group=0 --numeric-owner -czf "dist/$$name.tar.gz" "$$name"; fi; \
		mv "dist/$$name" dist/tree; rm -r dist/tree/bin; \
	done
	rm -r dist/tree
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) harvest-* > SHA256SUMS

demo: build
	bin/harvest run examples/demo/flow.yaml

# A test that lacks a service or its data skips, and is named at the end.
# With HARVEST_TEST_NO_SKIP=1 it fails instead.
test:
	go test -v -tags '$(TAGS)' $(TESTFLAGS) $(PACKAGES) 2>&1 | awk -f .ci/summarise-tests.awk
	@[ -n '$(TAGS)' ] || { echo "Skipped too, not installed: libxml2's headers"; [ -z "$$HARVEST_TEST_NO_SKIP" ]; }

# Two caches hold full paths of files that the linters open again: their own, and
# Go's for cgo, even under -trimpath. So neither may serve another checkout. The
# compiler's -D does nothing here but key our packages, and no others, to this one.
lint: export GOFLAGS += -gcflags=harvest/...=-D=$(firstword $(shell pwd | cksum))
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint
lint:
	go build -o /dev/null -tags '$(TAGS)' $(PACKAGES)
	golangci-lint run --build-tags '$(TAGS)' $(PACKAGES)

bench:
	go test -run '^$$' -bench . -timeout 1h ./bench/...

clean:
	rm -rf bin dist .cache examples/*/out examples/*/.harvest
