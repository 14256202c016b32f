package repo

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Submodules returns the paths, from the root, that the checkout's .gitmodules gives
// its submodules. Like [Find], it starts no process.
func (c Checkout) Submodules() []string {
	data, _ := os.ReadFile(filepath.Join(c.Root, ".gitmodules")) // most checkouts have none
	var paths []string
	for line := range strings.Lines(string(data)) {
		key, value, _ := strings.Cut(line, "=")
		if !strings.EqualFold(strings.TrimSpace(key), "path") {
			continue
		}
		if rel := path.Clean(configValue(value)); rel != "." && filepath.IsLocal(rel) {
			paths = append(paths, rel)
		}
	}
	return paths
}

// configValue undoes the quoting of a value in git-config(1), and drops any comment.
func configValue(raw string) string {
	var value strings.Builder
	quoted, escaped := false, false
	for _, r := range strings.TrimSpace(raw) {
		switch {
		case escaped:
			value.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case !quoted && (r == '#' || r == ';'):
			return strings.TrimSpace(value.String())
		default:
			value.WriteRune(r)
		}
	}
	return value.String()
}

// Superproject returns the checkout of which this one is a submodule, if it is one.
func (c Checkout) Superproject() (Checkout, bool) {
	if c.Root == "" {
		return Checkout{}, false
	}
	outer, ok := Find(filepath.Dir(c.Root))
	if !ok {
		return Checkout{}, false
	}
	rel, _ := outer.Rel(c.Root)
	return outer, slices.Contains(outer.Submodules(), rel)
}
