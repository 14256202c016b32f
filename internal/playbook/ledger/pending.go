package ledger

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"huddle/internal/fault"
	"huddle/internal/land"
	"huddle/internal/playbook/gitcmd"
)

// While the playbook's branch cannot move, as during a merge, the playbook goes on in a pending branch. That is
// merged back, and deleted, as soon as it can be.

// BranchPrefix starts the name of each branch that the playbook makes.
const BranchPrefix = "huddle-playbook/"

func pendingBranch(branch string) string { return BranchPrefix + "pending/" + branch }

// A pending is the record of a pending branch. It is stored as JSON.
type pending struct {
	Base string `json:"base"`          // the commit of the playbook's branch at which it began
	Why  string `json:"why,omitempty"` // what the last attempt to merge it back ran into
}

func (l *Ledger) pendingPath(branch string) string { return l.keyedPath("pending", branch) }

func (l *Ledger) isPending(branch string) bool {
	_, err := os.Stat(l.pendingPath(branch))
	return err == nil
}

// startPending makes the pending branch at a position's tip.
func (l *Ledger) startPending(ctx context.Context, at position) error {
	if _, err := at.git.Run(ctx, "update-ref", branchRef(pendingBranch(at.branch)), at.tip); err != nil {
		return err
	}
	return writeJSON(l.pendingPath(at.branch), pending{Base: at.tip})
}

// Pending returns the pending branch, or "" if there is none.
func (l *Ledger) Pending() string {
	if home, _ := l.readHome(); l.isPending(home.Branch) {
		return pendingBranch(home.Branch)
	}
	return ""
}

// Stuck returns the pending branch, and why it could not be merged into the playbook's own. Both are empty unless
// that has been tried and has failed.
func (l *Ledger) Stuck() (branch, why string) {
	home, _ := l.readHome()
	if p, _ := readJSON[pending](l.pendingPath(home.Branch)); p.Why != "" {
		return pendingBranch(home.Branch), p.Why
	}
	return "", ""
}

// catchUp merges the pending branch back, if there is one and the playbook's branch is free. A failure is only
// recorded, since the playbook can go on where it is. The caller holds the lock.
func (l *Ledger) catchUp(ctx context.Context) {
	home, _ := l.readHome()
	if !l.isPending(home.Branch) {
		return
	}
	p, _ := readJSON[pending](l.pendingPath(home.Branch))
	if !l.positionOf(home.Branch).canMove() || l.positionOf(pendingBranch(home.Branch)).use != unused {
		return
	}
	err := l.mergePending(ctx, home.Branch, p.Base)
	if err != nil && ctx.Err() == nil && l.isPending(home.Branch) && err.Error() != p.Why {
		p.Why = err.Error()
		_ = writeJSON(l.pendingPath(home.Branch), p) // the next attempt writes it again
	}
}

func (l *Ledger) mergePending(ctx context.Context, branch, base string) error {
	ref := branchRef(pendingBranch(branch))
	result, err := l.landPending(ctx, branch, base)
	inTheWay := result.Outcome == land.InTheWay
	if inTheWay && !slices.ContainsFunc(result.Files, func(path string) bool { return !l.HoldsState(path) }) {
		if err = l.moveTypedToPending(ctx, result.Files); err == nil {
			result, err = l.landPending(ctx, branch, base)
		}
	}
	if err != nil {
		return err
	}
	if !result.Outcome.OK() {
		return fault.New(fault.Unavailable, "it %s", result.Explain(branch))
	}
	if err := os.Remove(l.pendingPath(branch)); err != nil {
		return err
	}
	_, err = l.git.Run(ctx, "update-ref", "-d", ref)
	return err
}

// landPending lands the pending branch on the playbook's own.
func (l *Ledger) landPending(ctx context.Context, branch, base string) (land.Result, error) {
	name := pendingBranch(branch)
	commit, err := l.git.Resolve(ctx, branchRef(name))
	if err != nil || commit == "" || commit == base { // deleted by the person, or never used
		return land.Result{Outcome: land.AlreadyLanded}, err
	}
	tip, err := l.git.Resolve(ctx, branchRef(branch))
	if err != nil {
		return land.Result{}, err
	}
	if !l.git.Contains(ctx, tip, base) {
		var result land.Result
		c := gitcmd.Commit{Author: "Huddle", Subject: "playbook: catches up after a rebase", Body: newTrailer()}
		if commit, result, err = l.Replay(ctx, c, base, commit, tip); !result.Outcome.OK() || err != nil {
			return result, err
		}
	}
	_, result, err := l.landOne(ctx, land.Request{Target: branch}, land.Work{Name: name, Commit: commit})
	return result, err
}

// moveTypedToPending commits the person's edits of some state files to the pending branch, and takes them out of
// their checkout, to which the merge then brings them back.
func (l *Ledger) moveTypedToPending(ctx context.Context, paths []string) error {
	at, err := l.locate(ctx)
	if err != nil {
		return err
	}
	typed, err := l.typedFiles(ctx, at.git)
	if err != nil {
		return err
	}
	var files []string
	for _, path := range paths {
		file, _ := l.File(path)
		if _, ok := typed[file]; !ok { // it is staged, and so the person's to commit
			return nil
		}
		files = append(files, file)
	}
	local := *l
	local.sync = false
	err = local.attempt(ctx, func(board fs.FS) (Change, error) { return typedChange(board, files), nil })
	if err != nil {
		return err
	}
	for _, file := range files {
		if ok, err := unchanged(l.DirIn(at.git.Root), File{Path: file, Before: typed[file].Text}); !ok {
			return cmp.Or(err, errRaced)
		}
		if typed[file].Staged == "" {
			err = os.Remove(filepath.Join(l.DirIn(at.git.Root), file))
		} else {
			_, err = at.git.Run(ctx, "checkout-index", "-f", "-u", "--", l.Path(file))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
