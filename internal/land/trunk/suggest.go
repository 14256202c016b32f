package trunk

import (
	"os"
	"path/filepath"
	"regexp"
)

// A testHint is a sign that a project is tested with a command.
type testHint struct {
	file    string // at the top of the checkout
	pattern string // a regular expression that its content must match, if it is set
	lock    string // another file that must exist, if it is set
	command string
}

// testHints returns the hints, with the more specific first.
func testHints() []testHint {
	const testScript = `"test"\s*:\s*"(?:[^e]|e[^c])` // npm init writes one that only echoes an error
	return []testHint{
		{file: "go.mod", command: "go test ./..."},
		{file: "Cargo.toml", command: "cargo test"},
		{file: "package.json", pattern: testScript, lock: "pnpm-lock.yaml", command: "pnpm test"},
		{file: "package.json", pattern: testScript, lock: "yarn.lock", command: "yarn test"},
		{file: "package.json", pattern: testScript, lock: "bun.lock", command: "bun run test"},
		{file: "package.json", pattern: testScript, command: "npm test"},
		{file: "pyproject.toml", lock: "uv.lock", command: "uv run pytest"},
		{file: "pyproject.toml", lock: "poetry.lock", command: "poetry run pytest"},
		{file: "pyproject.toml", command: "python3 -m pytest"},
		{file: "pytest.ini", command: "python3 -m pytest"},
		{file: "setup.py", command: "python3 -m pytest"},
		{file: "gradlew", command: "./gradlew test"},
		{file: "pom.xml", command: "mvn test"},
		{file: "Gemfile", lock: ".rspec", command: "bundle exec rspec"},
		{file: "Gemfile", lock: "Rakefile", command: "bundle exec rake test"},
		{file: "Makefile", pattern: `(?m)^test\s*:`, command: "make test"},
	}
}

// SuggestTest guesses the command that tests the checkout at root, or returns "". The guess is only ever shown,
// and has no text of the repository's in it.
func SuggestTest(root string) string {
	for _, hint := range testHints() {
		content, err := os.ReadFile(filepath.Join(root, hint.file))
		if err != nil || !regexp.MustCompile(hint.pattern).Match(content) {
			continue
		}
		if _, err := os.Stat(filepath.Join(root, hint.lock)); err == nil {
			return hint.command
		}
	}
	return ""
}
