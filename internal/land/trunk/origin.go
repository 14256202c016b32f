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

	// These are read when they are first needed. The maps' keys are in the format [authorship].
	email    string
	unpushed map[string]bool // the changes of local branches that no remote branch has
	inReflog map[string]bool // the changes whose making a reflog records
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
	changes, err := o.log(ctx, o.beyondTrunk(string(head))...)
	if err != nil {
		return false, err
	}
	for change := range changes {
		if made, err := o.wasMadeHere(ctx, change); !made {
			return true, err
		}
	}
	return false, nil
}

// beyondTrunk returns the arguments with which git log lists what the trunk lacks of some revisions, without merges.
// Any further arguments also exclude commits.
func (o *OriginChecker) beyondTrunk(revisions string) []string {
	args := []string{"--no-merges", revisions, "--not"}
	for _, commit := range o.trunk {
		args = append(args, string(commit))
	}
	return args
}

func (o *OriginChecker) wasMadeHere(ctx context.Context, change string) (made bool, err error) {
	if o.unpushed == nil {
		if o.unpushed, err = o.log(ctx, append(o.beyondTrunk("--branches"), "--remotes")...); err != nil {
			return false, err
		}
		out, _ := repo.Git(ctx, o.commonDir, "config", "user.email") // it need not be set
		o.email = strings.TrimSpace(string(out))
	}
	if o.unpushed[change] && strings.HasPrefix(change, o.email+" ") {
		return true, nil
	}
	if o.inReflog == nil {
		o.inReflog, err = o.log(ctx, "--walk-reflogs", "--all", "--extended-regexp",
			`--grep-reflog=^(commit|revert|rebase.*\((reword|squash|fixup)\))`)
	}
	return o.inReflog[change], err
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
