package history

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

// A Reflog is git's record of the commits that a branch has pointed to, the newest first. It is empty
// if git keeps none.
type Reflog []ReflogEntry

// A ReflogEntry is one move of a branch.
type ReflogEntry struct {
	Commit  conflict.Commit
	Message string // such as "commit (amend): Fix it". Git does not translate these.
}

// Reflogs returns the reflogs of some refs, by their full names.
func (s *Store) Reflogs(ctx context.Context, refs []string) (map[string]Reflog, error) {
	const refsPerCommand = 200 // which keeps within Windows's limit on a command line
	logs := make(map[string]Reflog)
	for some := range slices.Chunk(refs, refsPerCommand) {
		args := []string{"log", "--walk-reflogs", "--no-show-signature", "--format=%gD %H %gs"}
		out, err := checkout.Git(ctx, s.dir, slices.Concat(args, some, []string{"--"})...)
		if err != nil {
			return nil, err
		}
		for line := range strings.SplitSeq(string(out), "\n") {
			if f := strings.SplitN(line, " ", 3); len(f) == 3 {
				ref, _, _ := strings.Cut(f[0], "@{")
				logs[ref] = append(logs[ref], ReflogEntry{Commit: conflict.Commit(f[1]), Message: f[2]})
			}
		}
	}
	return logs, nil
}

// Own returns the entries since the branch was made by git branch --copy, which also copies the reflog.
func (l Reflog) Own() Reflog {
	copied := func(e ReflogEntry) bool { return strings.HasPrefix(e.Message, "Branch: copied") }
	if i := slices.IndexFunc(l, copied); i >= 0 {
		return l[:i+1]
	}
	return l
}

// Start returns the entry that created the branch, or the zero entry if that has expired.
func (l Reflog) Start() ReflogEntry {
	if len(l) == 0 || l[len(l)-1].CreatedFrom() == "" {
		return ReflogEntry{}
	}
	return l[len(l)-1]
}

// Has reports whether the branch has ever pointed to a commit.
func (l Reflog) Has(c conflict.Commit) bool {
	return slices.ContainsFunc(l, func(e ReflogEntry) bool { return e.Commit == c })
}

// CreatedFrom returns the start point as the user named it, or "" if the entry did not create the branch.
func (e ReflogEntry) CreatedFrom() string {
	if from, ok := strings.CutPrefix(e.Message, "branch: Created from "); ok {
		return from
	}
	return ""
}

// Made reports whether the entry's commit was made on the branch, rather than taken from elsewhere.
func (e ReflogEntry) Made() bool {
	action, detail, _ := strings.Cut(e.Message, ": ")
	command, _, _ := strings.Cut(action, " ")
	switch command {
	case "commit", "revert", "am":
		return true
	case "cherry-pick", "merge", "pull", "rebase":
		// A rebase with no commits to copy ends on the commit that it was "onto".
		return !strings.EqualFold(detail, "fast-forward") && !strings.HasSuffix(detail, string(e.Commit))
	}
	return false
}

// Fetched reports whether the entry's commit came from the remote branch of the same name.
func (e ReflogEntry) Fetched(branch string) bool {
	return !e.Made() && strings.HasSuffix(e.Message, "/"+branch)
}
