GO ?= go
LINT_VERSION := v2.12.2
LINT := bin/tools/$(LINT_VERSION)/golangci-lint
TSC_VERSION := 7.1.2
BIOME_VERSION := 2.6.12
JS_TOOLS := bin/tools/js-$(TSC_VERSION)-$(BIOME_VERSION)
BUILD := $(GO) build -trimpath -ldflags '-s -w'

.PHONY: run build test fuzz fixture test-live lint lint-js bench demo install dist test-install

# YES=1 takes the default of every set-up question.
run: build
	@bin/hone init $(if $(filter-out 0,$(YES)),--yes)
	@bin/hone

build:
	@$(BUILD) -o bin/hone ./cmd/hone

test:
	$(GO) test -race -timeout 30m ./...

# Runs each fuzz target in turn. A failing input is saved under its package's testdata.
FUZZTIME ?= 20s
fuzz:
	@grep -rH --include='*_test.go' '^func Fuzz' . | sed 's|/[^/]*:func | |; s|(.*||' | while read -r package target; do \
		echo "$$package $$target"; $(GO) test $$package -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x $(FUZZFLAGS) || exit 1; done

# Keeps a data folder of the current format for all later releases to open. It never overwrites one.
fixture:
	$(GO) test ./cmd/hone -count=1 -run '^TestNewFixture$$' -freeze

test-live:
	$(GO) test -tags live -count=1 -timeout 90m -v -run Live ./cmd/hone

# It installs the last commit, not the working tree.
test-install:
	@GO=$(GO) .ci/installed

lint: lint-js $(LINT)
	$(LINT) run --build-tags live ./...
	$(GO) run .ci/typecheck.go darwin
	$(GO) mod tidy -diff

lint-js: $(JS_TOOLS)/node_modules/.bin/tsc
	$(JS_TOOLS)/node_modules/.bin/tsc --checkJs --project studio
	$(JS_TOOLS)/node_modules/.bin/biome lint --error-on-warnings studio/assets/*.js

# PICOCLAW=<path to its binary> measures the peer in the same run.
bench: build
	@$(GO) run ./cmd/honebench -hone bin/hone $(if $(PICOCLAW),-picoclaw $(PICOCLAW)) $(BENCHFLAGS)

demo: build
	@bin/hone demo

install:
	$(GO) install -trimpath -ldflags '-s -w' ./cmd/hone

# VERSION=1.2.3 names a release that has no tag.
dist:
	@GO=$(GO) .ci/dist

$(LINT):
	GOBIN=$(abspath $(dir $@)) $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(JS_TOOLS)/node_modules/.bin/tsc:
	npm install --prefix $(JS_TOOLS) --ignore-scripts --no-audit --no-fund --silent typescript@$(TSC_VERSION) @biomejs/biome@$(BIOME_VERSION)
