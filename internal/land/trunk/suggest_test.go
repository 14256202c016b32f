package trunk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSuggestTest(t *testing.T) {
	const scripts = `{"scripts": {"test": "eslint . && vitest"}}`
	for want, files := range map[string]map[string]string{
		"go test ./...": {"go.mod": "", "Makefile": "test:\n"},
		"npm test":      {"package.json": scripts},
		"pnpm test":     {"package.json": scripts, "pnpm-lock.yaml": ""},
		"uv run pytest": {"pyproject.toml": "", "uv.lock": ""},
		"make test":     {"package.json": "{}", "Makefile": "all:\n\ntest: all\n"},
		"":              {"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
	} {
		dir := t.TempDir()
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := SuggestTest(dir); got != want {
			t.Errorf("%v gave %q, want %q", files, got, want)
		}
	}
}
