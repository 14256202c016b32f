package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// hiddenFiles lists the files whose changes git status does not show, because they are marked
// assume-unchanged or skip-worktree.
type hiddenFiles struct {
	paths map[string]bool // nil until they are loaded
	index FileStat        // of the index that they were loaded from
}

// load lists the files again if the index has changed.
func (h *hiddenFiles) load(ctx context.Context, c repo.Checkout, cfg config) error {
	index := Stat(filepath.Join(c.GitDir, "index"))
	if h.paths != nil && h.index.Matches(index) {
		return nil
	}
	out, err := Git(ctx, c.Root, "ls-files", "-v", "-z")
	if err != nil {
		return err
	}
	// In a sparse checkout, skip-worktree marks the files that are not checked out.
	sparse := cfg.enabled("core.sparsecheckout", false)
	h.paths = map[string]bool{}
	h.index = index
	for record := range strings.SplitSeq(string(out), "\x00") {
		tag, rel, _ := strings.Cut(record, " ")
		assumed := tag == "h"
		skipped := strings.EqualFold(tag, "S") && !sparse
		if !assumed && !skipped {
			continue
		}
		if info, err := os.Lstat(filepath.Join(c.Root, rel)); err == nil && info.Mode().IsRegular() {
			h.paths[rel] = true
		}
	}
	return nil
}

// within returns the hidden files that are at or under any of the paths.
func (h *hiddenFiles) within(paths []string) map[string]bool {
	found := map[string]bool{}
	for rel := range h.paths {
		if slices.ContainsFunc(paths, func(dir string) bool { return within(rel, dir) }) {
			found[rel] = true
		}
	}
	return found
}

// withholdEdits returns a hidden file without its content, if it has been edited. People hide local
// settings and passwords in this way, so the edits are never quoted or sent. The file still counts as
// changed, or else hiding it would clear its conflicts.
func (r *Reader) withholdEdits(ctx context.Context, head conflict.Commit, rel string, f *File) (*File, error) {
	committed, err := r.history.Version(ctx, head, rel)
	if err != nil || !f.IsRegular() || !committed.IsFile() || f.ID == committed.ID {
		return f, err
	}
	return r.withoutVersion(f, conflict.Hidden), nil
}
