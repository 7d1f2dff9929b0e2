.DEFAULT_GOAL := help
.PHONY: help build test unit differential race race-unit lint bench fuzz docs demo picture completions snapshot clean

FUZZTIME ?= 1m
SEEDS ?= 300
CONCURRENT = ./kube/... ./ui/internal/session ./ui/internal/metrics ./ui/internal/console ./ui/internal/cli

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build ./holdup
	go build -o holdup .

# Go's test cache cannot see that the end-to-end tests run the binary, hence -count=1.
test: unit ## run all tests, the end-to-end ones on a real control plane
	go test $(TESTFLAGS) -count=1 -timeout=40m ./e2e/...

unit: ## run the tests that need no control plane
	go test $(TESTFLAGS) $$(go list ./... | grep -v /e2e)

differential: ## compare preflight with real drains, deletes and uninstalls, on SEEDS generated clusters
	go test -count=1 -timeout=2h -v -run TestPreflightAgainstTheTruth ./e2e -seeds $(SEEDS)

race: ## run all tests under the race detector
	$(MAKE) test TESTFLAGS=-race

race-unit: ## run the unit tests of the concurrent packages under the race detector
	go test -race $(CONCURRENT)

lint: ## run go vet, and golangci-lint, which also checks the layers
	go vet ./...
	golangci-lint run --timeout=20m ./...

bench: ## run the benchmarks
	go test -p 1 -run '^$$' -bench . -benchtime 2s -timeout=30m ./model/... ./kube/... ./ui/... ./e2e

fuzz: ## run each fuzz target for FUZZTIME
	@set -e; grep -r --include='*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		echo "$$name"; go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; \
	done

docs: ## generate docs/reference.md from the code
	go test ./ui/internal/cli -run TestReferenceIsCurrent -update

demo: build ## record the demo anew, from incidents staged on a real control plane
	go run ./e2e/demo ./holdup kube/demo.holdup
	gzip -9nf kube/demo.holdup

picture: build ## draw docs/console.svg from the real console
	go run ./e2e/picture ./holdup docs/console.svg

completions: ## write the shell completions that packages carry
	mkdir -p completions
	for shell in bash zsh fish powershell; do go run . completion $$shell > completions/holdup.$$shell; done

snapshot: ## build every archive and package into dist/, with goreleaser
	goreleaser check
	goreleaser release --snapshot --clean

clean: ## remove what the other targets build
	rm -rf holdup dist completions
