package trunk

import (
	"context"
	"slices"
	"strings"

	"huddle/internal/conflict"
	"huddle/internal/repo"
)

// authorship is the format of what identifies a change through a rebase: its author, date and subject.
const authorship = "--format=%ae %at %s"

// An OriginChecker tells commits that were made in this clone from those that were fetched. A person may
// check out a teammate's branch, or a stranger's pull request, only to read it.
type OriginChecker struct {
	commonDir string
	trunk     []conflict.Commit

	// These are read when they are first needed.
	email    *string
	madeHere map[string]bool // by authorship
}

// NewOriginChecker returns a checker for the repository at commonDir. The person has accepted the trunk's commits
// and their ancestors, wherever they were made.
func NewOriginChecker(commonDir string, trunk ...conflict.Commit) *OriginChecker {
	return &OriginChecker{commonDir: commonDir, trunk: trunk}
}

// HasForeignCommits reports whether a commit, or an ancestor that the trunk lacks, was made elsewhere. That is
// so if no reflog records its making, and it is on a remote branch or has an author other than the person.
func (o *OriginChecker) HasForeignCommits(ctx context.Context, head conflict.Commit) (bool, error) {
	if head == "" || slices.Contains(o.trunk, head) {
		return false, nil
	}
	args := []string{"--no-merges", string(head), "--not"}
	for _, commit := range o.trunk {
		args = append(args, string(commit))
	}
	all, err := o.log(ctx, args...)
	if err != nil {
		return false, err
	}
	unpushed, err := o.log(ctx, append(args, "--remotes")...)
	if err != nil {
		return false, err
	}
	for change := range all {
		if unpushed[change] && strings.HasPrefix(change, o.ownEmail(ctx)+" ") {
			continue
		}
		if made, err := o.wasMadeHere(ctx, change); !made {
			return true, err
		}
	}
	return false, nil
}

func (o *OriginChecker) wasMadeHere(ctx context.Context, change string) (made bool, err error) {
	if o.madeHere == nil {
		o.madeHere, err = o.log(ctx, "--walk-reflogs", "--all", "--extended-regexp",
			`--grep-reflog=^(commit|revert|rebase.*\((reword|squash|fixup)\))`)
	}
	return o.madeHere[change], err
}

func (o *OriginChecker) ownEmail(ctx context.Context) string {
	if o.email == nil {
		out, _ := repo.Git(ctx, o.commonDir, "config", "user.email") // it need not be set
		o.email = new(strings.TrimSpace(string(out)))
	}
	return *o.email
}

// log returns the authorship of the commits that git log lists.
func (o *OriginChecker) log(ctx context.Context, args ...string) (map[string]bool, error) {
	args = slices.Concat([]string{"log", "--no-show-signature", authorship}, args, []string{"--"})
	out, err := repo.Git(ctx, o.commonDir, args...)
	changes := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		changes[line] = true
	}
	return changes, err
}
