package codex

import (
	"fmt"
	"strings"

	"huddle/internal/station/install"
)

// Trust returns what Codex adds to its configuration when the user trusts the installed
// hooks, whose file it knows by path.
func Trust(d *install.Draft, at install.Place, path string) (string, error) {
	hooks, err := hooksFile(at).Installed(d)
	var b strings.Builder
	for _, h := range hooks {
		fmt.Fprintf(&b, "[hooks.state.%q]\ntrusted_hash = %q\n", hookKey(path, h), hookHash(h))
	}
	return b.String(), err
}
