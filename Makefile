# Tools are built from source into .tools, at these versions. OPA's is the library's.
OPA_VERSION      := $(shell go list -m -f '{{.Version}}' github.com/open-policy-agent/opa)
REGAL_VERSION    := v0.42.0
GOLANGCI_VERSION := v2.16.0
ACTIONLINT_VERSION := v1.7.12

TOOLS    := $(CURDIR)/.tools
OPA      := $(TOOLS)/opa-$(OPA_VERSION)/opa
REGAL    := $(TOOLS)/regal-$(REGAL_VERSION)/regal
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint

BENCH := CGO_ENABLED=0 go test -run '^$$' -timeout 30m -bench

# Tests and benchmarks compare against stock OPA.
export PATH := $(dir $(OPA)):$(PATH)

.PHONY: build test test-policies test-race test-soak test-hosts test-browser test-oracles lint cross bench release test-release

build: ## Build both programs into bin/
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

test: test-policies ## Run the Rego and Go tests
	go test -count 1 ./...

test-policies: $(OPA)
	$(OPA) test policies/
	$(OPA) test --coverage --threshold 95 policies/ >/dev/null

test-race: $(OPA) ## Run the Go tests under the race detector, which needs a C compiler
	go test -race ./...

test-soak: ## Kill the daemon 200 times, and decide a million events; needs Linux
	go test -tags soak -timeout 30m -run 'Kills|LevelOff' -v ./tests/faults/

test-hosts: ## Run the five real hosts offline; needs Linux, npm and tmux
	go test -count 1 -p 1 -tags hosts -timeout 40m ./tests/hosts/...

test-browser: ## Test the ui in headless Chromium, which must be on PATH
	go test -count 1 -tags browser ./tests/browser/

test-oracles: ## Hold actions and hook lines to real shells; needs Linux, and strace and pwsh on PATH
	go test -count 1 -tags oracles ./tests/oracles/ ./tests/hookline/

lint: $(OPA) $(REGAL) $(GOLANGCI) $(ACTIONLINT) node_modules ## Check the Go, Rego, JavaScript and workflows
	go mod tidy -diff
	go vet -tags hosts,browser,soak,release,oracles ./...
	$(GOLANGCI) run
	$(OPA) check --strict policies/
	$(REGAL) lint policies/
	npx tsc
	$(ACTIONLINT)

cross: ## Check that the programs and the tests compile for Linux, macOS and Windows
	CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go vet ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go vet ./...

bench: $(OPA) ## Time every interface beside its peer and its floor; the plugin's part needs Linux and npm
	$(BENCH) . -benchtime 1x ./tests/bench/decide
	$(BENCH) 'Calls|Results|Transcript' -benchtime 1s ./tests/bench
	$(BENCH) Hook -benchtime 2000x ./tests/bench
	$(BENCH) Proxy -benchtime 1000x ./tests/bench
	$(BENCH) LogWriting -benchtime 101x ./tests/bench
	$(BENCH) LogReading -benchtime 1x ./tests/bench
	$(BENCH) Replicas -benchtime 3x ./tests/bench
	$(BENCH) . -benchtime 1x -tags hosts ./tests/hosts/opencode

release: ## Build the archives for Linux, macOS and Windows into dist/; needs GoReleaser
	goreleaser release --snapshot --clean

test-release: release ## Install from git and from an archive, and run the result outside the checkout
	go test -tags release -count 1 -timeout 20m ./tests/release/

$(OPA):
	GOBIN=$(@D) go install github.com/open-policy-agent/opa@$(OPA_VERSION)

$(REGAL):
	GOBIN=$(@D) go install github.com/open-policy-agent/regal@$(REGAL_VERSION)

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

node_modules: package.json
	npm install --ignore-scripts --no-audit --no-fund
	touch $@
