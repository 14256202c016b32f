.PHONY: test cover race lint e2e e2e-slow bench soak dist

# Needs only Go and git.
test:
	go test ./...

# Statement coverage by package and in all, with what the real binary runs in tests counted.
# It leaves cover.out, for go tool cover -html.
cover:
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && \
	product=$$(go list ./cmd/... ./internal/... | grep -Ev '/testbed|test$$|/oracle$$' | paste -sd, -) && \
	HUDDLE_TEST_COVER=$$dir go test -count=1 -coverpkg=$$product ./cmd/... ./internal/... -args -test.gocoverdir=$$dir && \
	go tool covdata percent -i=$$dir -pkg=$$product && \
	go tool covdata textfmt -i=$$dir -pkg=$$product -o cover.out && go tool cover -func=cover.out | tail -1

# Needs a C compiler too. The real binary runs under the detector as well.
race:
	CGO_ENABLED=1 go test -race ./...

# Needs golangci-lint. .golangci.yml takes in the tests and the e2e tag. Its cache records findings
# by absolute path, so one that is shared between checkouts reports another's, without their nolint comments.
lint:
	GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache golangci-lint run ./...
	go vet -tags e2e ./...

# Needs Node 22 or later, tmux, bash, OpenSSL, Chromium, iproute2, PgBouncer, and PostgreSQL or micromamba.
# The clients are pinned in e2e/package-lock.json.
e2e: e2e/node_modules/.package-lock.json
	e2e/with-postgres go test -tags e2e -count=1 ./e2e/...

e2e/node_modules/.package-lock.json: e2e/package.json e2e/package-lock.json
	cd e2e && npm ci

# Clients too heavy for CI. Needs Node 24.16 or later, and 1 GB of disk.
e2e-slow: e2e/slow/node_modules/.package-lock.json
	go test -tags slow -count=1 -timeout 20m ./e2e/slow

e2e/slow/node_modules/.package-lock.json: e2e/slow/package.json e2e/slow/package-lock.json
	cd e2e/slow && npm ci

# Archives and their checksums, in dist/.
dist:
	go run ./deploy/dist

soak:
	go run ./bench/soak

# Every benchmark that needs no outside data. The last two need Chromium and PostgreSQL.
bench:
	go run ./bench/hub
	go run ./bench/bridge
	go run ./bench/hook
	go run ./bench/frozen
	go run ./bench/playbook
	go run ./bench/schedule
	go run ./bench/commands
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && go run ./bench/radar -dir "$$dir/repos" && go run ./bench/alert -dir "$$dir/repos"
	go run ./bench/alert -machines 2
	go run ./bench/alert -traffic
	go run ./bench/clutter
	go run ./bench/stale
	go run ./bench/land speed
	go run ./bench/land overhead
	go run ./bench/day
	go run ./bench/ui
	go run ./bench/replicas
