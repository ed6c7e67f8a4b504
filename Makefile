VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X github.com/fresnel/fresnel/internal/cli.version=$(VERSION)
PLATFORM = $(shell go env GOOS)_$(shell go env GOARCH)
# The manual, with every file that it links to.
PACKED := --dereference --exclude=__pycache__ LICENSE README.md docs examples \
	$(wildcard $(addsuffix /*/*.md,receiver processor exporter extension)) \
	$(wildcard extension/consoleextension/internal/web/static/vendor/*-LICENSE) \
	builder-config.yaml distro/fresnel-agent/builder-config.yaml \
	exporter/opensearchexporter/template.json internal/workflows/default.yaml

# Prometheus finds targets through files, HTTP, DNS, Consul and Kubernetes. Its other discoveries nearly
# double the build; TAGS=netgo,osusergo brings them back.
TAGS ?= netgo,osusergo,remove_all_sd,enable_kubernetes_sd,enable_dns_sd,enable_consul_sd
export GOFLAGS := $(shell go env GOFLAGS) -tags=$(TAGS)

# The distributions and the tests that drive them link every upstream component. They hold no
# concurrent code of ours, so they are spared a second, race-instrumented build of it all.
RACE_PACKAGES = $(shell go list ./... | grep -v -e /distro/ -e /fresnel/test/)

# The detector makes SQLite, compression and these parsers many times slower, and their races are not ours to find.
UNWATCHED := modernc.org github.com/klauspost github.com/parquet-go github.com/apache/arrow-go github.com/substrait-io \
	github.com/goccy github.com/antlr4-go
# Their atomics must stay calls: the linker may take their copy of sync.Map, and the detector would then miss its ordering.
RACE := -race $(foreach tree,$(UNWATCHED),'-gcflags=$(tree)/...=-race=false -dwarf=false -d=ssa/intrinsics/off')

.PHONY: help build run demo test fuzz lint generate check-generated integration bench dist

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 18

build: bin/fresnel bin/fresnel-agent ## Build bin/fresnel and bin/fresnel-agent

demo: bin/fresnel ## Send sample logs through the all-in-one example, query them and exit
	@examples/demo

run: bin/fresnel ## Run the all-in-one example until interrupted
	bin/fresnel --config examples/all-in-one.yaml

test: build ## Run the unit tests with the race detector, then the end-to-end tests
	@go test -vet=off $(RACE) $(RACE_PACKAGES)
	go test -vet=off -count=1 -timeout 20m ./test/...

fuzz: ## Run each fuzz target for five minutes: make fuzz ONLY=spool/ FUZZTIME=30s
	test/fuzz '$(ONLY)'

lint: ## Run golangci-lint, go vet, ruff and mypy
	test/lint-go
	go vet -tags integration,$(TAGS) ./...
	test/lint-python

generate: ## Regenerate the distributions and each component's metadata
	go tool builder --config builder-config.yaml --skip-get-modules --skip-compilation
	go tool builder --config distro/fresnel-agent/builder-config.yaml --skip-get-modules --skip-compilation
	rm -f distro/*/main_others.go distro/*/main_windows.go
	go generate ./...

check-generated: ## Fail if `make generate` would change a file
	test/check-generated

integration: build ## Run a suite against real servers: make integration SUITE=s3
	@test -x 'test/integration/$(SUITE)/run' || { echo "SUITE must be one of:" $$(ls test/integration) >&2; exit 2; }
	test/integration/$(SUITE)/run

bench: bin/fresnel ## Compare CPU, memory and size with the stock Collector: make bench ARGS=-help
	go run ./test/bench $(ARGS)

dist: bin/fresnel ## Pack fresnel for this platform, and fresnel-agent for Linux too, into dist/ with checksums
	rm -rf dist && mkdir dist
	tar -czf dist/fresnel_$(VERSION)_$(PLATFORM).tar.gz $(PACKED) -C bin fresnel
	for platform in $(sort $(PLATFORM) linux_amd64 linux_arm64); do \
		CGO_ENABLED=0 GOOS=$${platform%_*} GOARCH=$${platform#*_} go build -ldflags '$(LDFLAGS)' -o dist/fresnel-agent ./distro/fresnel-agent && \
		tar -czf dist/fresnel-agent_$(VERSION)_$$platform.tar.gz $(PACKED) -C dist fresnel-agent || exit; \
	done
	rm dist/fresnel-agent
	cd dist && sha256sum *.tar.gz >SHA256SUMS

# Go decides what is stale.
.PHONY: bin/fresnel bin/fresnel-agent
bin/fresnel:
	go build -ldflags '$(LDFLAGS)' -o bin/fresnel ./distro/fresnel
bin/fresnel-agent:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/fresnel-agent ./distro/fresnel-agent
