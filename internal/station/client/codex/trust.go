package codex

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"huddle/internal/repo"
	"huddle/internal/station/install"
)

// A hookState is what Codex stores once the user has reviewed a hook.
// Huddle only reads it: to trust a hook is the user's decision.
type hookState struct {
	TrustedHash string `toml:"trusted_hash"`
	Enabled     *bool  `toml:"enabled"`
}

// checkTrust finds whether Codex will run the installed hooks, if there are any.
func checkTrust(d *install.Draft, at install.Place, states map[string]hookState) ([]install.Finding, error) {
	file := hooksFile(at)
	hooks, err := file.Installed(d)
	if len(hooks) == 0 {
		return nil, err
	}
	path := file.Path()
	if at.Override != "" { // Codex resolves links in CODEX_HOME, and only there.
		path = filepath.Join(repo.Resolve(configFolder(at)), filepath.Base(path))
	}
	waiting := slices.ContainsFunc(hooks, func(h install.InstalledHook) bool {
		state := states[hookKey(path, h)]
		return !install.OnByDefault(state.Enabled) || state.TrustedHash != hookHash(h)
	})
	const fix = "Start `codex` and trust Huddle's hooks when it asks, or under /hooks. Until then Codex skips them."
	return []install.Finding{install.NewFinding(!waiting, "Codex trusts the hooks", fix)}, nil
}

// hookKey returns Codex's name for a hook in the file at path.
func hookKey(path string, h install.InstalledHook) string {
	return fmt.Sprintf("%s:%s:%d:%d", path, snakeCase(h.Event), h.EntryIndex, h.Index)
}

// hookHash returns Codex's fingerprint of a hook: a digest of the hook alone in
// its group, as compact JSON. The fields below are in the sorted order it needs.
func hookHash(h install.InstalledHook) string {
	type command struct {
		Async   bool    `json:"async"`
		Command string  `json:"command"`
		Timeout float64 `json:"timeout"`
		Type    string  `json:"type"`
	}
	type identity struct {
		Event   string    `json:"event_name"`
		Hooks   []command `json:"hooks"`
		Matcher string    `json:"matcher,omitempty"`
	}
	written := h.Handler()
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(identity{ // These types always encode.
		Event:   snakeCase(h.Event),
		Hooks:   []command{{Command: written.Command, Timeout: written.Timeout, Type: written.Type}},
		Matcher: h.Matcher,
	})
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.TrimSpace(text.String()))))
}

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
