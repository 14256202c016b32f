package checkout

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// A status is what git status says of a checkout.
type status struct {
	head     conflict.Commit
	branch   string
	unmerged bool
	present  map[string]bool             // the paths that differ from head, and whether git sees a file there
	staged   map[string]bool             // as [State.Staged]
	index    map[string]conflict.Version // as [State.Index]
	ignored  []string                    // the folders that an ignore rule names
}

// statusArgs returns the git command whose output [parseStatus] reads. Paths may follow it.
func statusArgs() []string {
	return []string{
		"status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=all", "--",
	}
}

// readStatus runs git status on the paths, or on everything if there are none.
func (r *Reader) readStatus(ctx context.Context, paths []string, pace Pace) (status, error) {
	args := statusArgs()
	if pace == OneCore {
		args = append([]string{"-c", "core.preloadIndex=false"}, args...)
	}
	for _, path := range paths {
		args = append(args, ":(literal)"+path)
	}
	if err := r.rules.load(ctx, nil); err != nil {
		return status{}, err
	}
	cmd := command(ctx, r.checkout.Root, append(r.rules.config.monitorArgs(), args...)...)
	if len(paths) == 0 {
		if index := speedUpIndex(r.checkout, r.rules.config); index != "" {
			defer os.Remove(index)
			cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
		}
	}
	out, err := output(ctx, cmd)
	return parseStatus(string(out)), err
}

// parseStatus reads "Porcelain Format Version 2" of git-status(1).
func parseStatus(out string) status {
	const (
		changedFields  = 8  // XY sub mH mI mW hH hI path
		unmergedFields = 10 // XY sub m1 m2 m3 mW h1 h2 h3 path
		stateField     = 0
		indexModeField = 3
		modeField      = 4 // in the working tree
		indexIDField   = 6
		pathField      = 7
		deleted        = "000000"
		submodule      = "160000"
	)
	s := status{present: map[string]bool{}, staged: map[string]bool{}, index: map[string]conflict.Version{}}
	for record := range strings.SplitSeq(out, "\x00") {
		kind, rest, _ := strings.Cut(record, " ")
		folder, isFolder := strings.CutSuffix(rest, "/")
		fields := strings.SplitN(rest, " ", changedFields)
		switch {
		case kind == "#":
			s.parseHeader(rest)
		case kind == "1" && len(fields) == changedFields && fields[modeField] != submodule:
			s.present[fields[pathField]] = fields[modeField] != deleted
			if added := strings.Contains(fields[stateField], "A"); added || strings.HasPrefix(fields[stateField], "D") {
				s.staged[fields[pathField]] = added
			}
			s.noteIndex(fields[pathField], fields[stateField], fields[indexModeField], fields[indexIDField])
		case kind == "u":
			s.unmerged = true
			fields = strings.SplitN(rest, " ", unmergedFields)
			s.present[fields[len(fields)-1]] = true
		case kind == "?" && !isFolder: // a folder is listed only if it is another repository
			s.present[rest] = true
		case kind == "!" && isFolder:
			s.ignored = append(s.ignored, folder)
		}
	}
	return s
}

// noteIndex records the version that the index has of a file, if its state says that one is staged.
func (s *status) noteIndex(path, state, octalMode, id string) {
	mode, _ := strconv.ParseUint(octalMode, 8, 32) // it is zero for a staged deletion
	if !strings.HasPrefix(state, ".") && mode != 0 && conflict.Mode(mode) != conflict.Submodule {
		s.index[path] = conflict.Version{ID: conflict.ID(id), Mode: conflict.Mode(mode)}
	}
}

func (s *status) parseHeader(header string) {
	name, value, _ := strings.Cut(header, " ")
	switch {
	case name == "branch.oid" && value != "(initial)":
		s.head = conflict.Commit(value)
	case name == "branch.head" && value != "(detached)":
		s.branch = value
	}
}

// An operation is what git's own files say about a merge, rebase or the like in a checkout.
type operation struct {
	stopped   bool   // in the middle of a merge or the like
	branch    string // that is being rebased
	unindexed bool
	locked    bool // as a worktree is while git makes it
}

func operationIn(c repo.Checkout) operation {
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(c.GitDir, name))
		return err == nil
	}
	marker := c.Underway()
	if marker == "" {
		return operation{unindexed: !exists("index"), locked: exists("locked")}
	}
	name, _ := os.ReadFile(filepath.Join(marker, "head-name")) // only a rebase has one
	if branch, ok := strings.CutPrefix(strings.TrimSpace(string(name)), "refs/heads/"); ok {
		return operation{stopped: true, branch: branch}
	}
	return operation{stopped: true}
}

// inProgress reports whether git has stopped in the middle of an operation, or has
// yet to fill the checkout with files.
func (s operation) inProgress(head conflict.Commit) bool {
	return s.stopped || s.unindexed && (head != "" || s.locked)
}
