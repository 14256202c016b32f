package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/repo"
)

// SubmoduleOf returns the one of the submodules that rel lies inside, or "".
func SubmoduleOf(submodules []string, rel string) string {
	i := slices.IndexFunc(submodules, func(sub string) bool { return strings.HasPrefix(rel, sub+"/") })
	if i < 0 {
		return ""
	}
	return submodules[i]
}

// ChangedSubmodules returns those of c's submodules that hold work which c has not
// committed: changed or new files, or commits beyond the one that it records. If git
// cannot tell, as when one is broken, it returns all that are checked out.
func ChangedSubmodules(ctx context.Context, c repo.Checkout, submodules []string) []string {
	var present, pathspecs []string
	for _, sub := range submodules {
		if _, err := os.Lstat(filepath.Join(c.Root, sub, ".git")); err == nil { // or else it is an empty folder
			present = append(present, sub)
			pathspecs = append(pathspecs, ":(literal)"+sub)
		}
	}
	if len(pathspecs) == 0 {
		return nil
	}
	args := []string{
		"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none", "--",
	}
	out, err := Git(ctx, c.Root, append(args, pathspecs...)...)
	if err != nil {
		return present
	}
	var changed []string
	for record := range strings.SplitSeq(string(out), "\x00") {
		// "1 XY Scmu mH mI mW hH hI path", as in "Porcelain Format Version 2" of git-status(1).
		const state, recorded, path = 2, 6, 8
		fields := strings.SplitN(record, " ", path+1)
		if len(fields) <= path || fields[0] != "1" || !strings.HasPrefix(fields[state], "S") {
			continue
		}
		edited := strings.ContainsAny(fields[state], "MU")
		if edited || hasCommitsBeyond(ctx, filepath.Join(c.Root, fields[path]), fields[recorded]) {
			changed = append(changed, fields[path])
		}
	}
	return changed
}

// hasCommitsBeyond reports whether the submodule at dir has commits that the recorded one
// lacks. It has none if it is only waiting for git submodule update, even for a commit
// that it has yet to fetch: all of its own are then on a remote branch.
func hasCommitsBeyond(ctx context.Context, dir, recorded string) bool {
	out, err := Git(ctx, dir, "rev-list", "--max-count=1", "HEAD", "--not", recorded, "--")
	if err != nil {
		out, err = Git(ctx, dir, "rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--")
	}
	return err != nil || len(out) > 0
}
