package checkout

import (
	"context"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"huddle/internal/conflict"
)

// A Spelling says which names are one file in a repository. Git finds that out from the
// file system when it makes the repository; on macOS, both fields are usually set.
type Spelling struct {
	IgnoreCase bool // core.ignoreCase
	Precompose bool // core.precomposeUnicode: git gives names in NFC, however they are stored
}

// ReadSpelling returns the [Spelling] of the repository at dir.
func ReadSpelling(ctx context.Context, dir string) (Spelling, error) {
	cfg, err := readConfig(ctx, dir)
	return Spelling{cfg.enabled("core.ignorecase", false), cfg.enabled("core.precomposeunicode", false)}, err
}

// Name returns the name by which git knows, or will know, the file that rel leads to in a
// checkout with the given state.
func (s Spelling) Name(ctx context.Context, history conflict.History, state State, rel string) (string, error) {
	if s.Precompose {
		rel = norm.NFC.String(rel)
	}
	if !s.IgnoreCase || state.hasDirtyFile(rel) {
		return rel, nil
	}
	// A file that git mv has given another case has that name, and not the committed one.
	for dirty := range state.Dirty {
		if strings.EqualFold(dirty, rel) && state.hasDirtyFile(dirty) {
			return dirty, nil
		}
	}
	known := ""
	for name := range strings.SplitSeq(rel, "/") {
		entries, err := history.List(ctx, state.Head, known)
		if err != nil {
			return rel, err
		}
		known = path.Join(known, matchingName(entries, name))
	}
	return known, nil
}

// matchingName returns the name of the entry that differs from name at most in case,
// or name if there is none.
func matchingName(entries []conflict.Entry, name string) string {
	match := name
	for _, e := range entries {
		if e.Name == name {
			return name
		}
		if strings.EqualFold(e.Name, name) {
			match = e.Name
		}
	}
	return match
}
