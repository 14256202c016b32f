package radar

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/layered"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
	"huddle/internal/team"
)

// maxBranches is how many branches with no worktree are compared, the most recent first. The number of
// pairs grows with its square. The rest are reported as not compared.
const maxBranches = 50

// A branch is a local branch, other than the trunk's, that is checked out or has been in use lately.
type branch struct {
	name     string
	tip      conflict.Commit
	lastUsed time.Time // when it was last committed to, or left its worktree
	log      history.Reflog
	landed   bool // the trunk is known to have all the changes of tip
}

func (b *branch) hasOwnCommits() bool { return slices.ContainsFunc(b.log, history.ReflogEntry.Made) }

// branchState is what the radar knows of the repository's branches. Radar.mu guards it, and a writer also
// holds listMu, except of stale.
type branchState struct {
	stale   bool               // a head or a ref may have moved since they were read
	stats   checkout.FileStats // of the folders that hold the refs of those with no worktree
	expires time.Time          // when the first of those stops counting; zero if there are none

	byName    map[string]*branch
	worktrees map[string]lastWorktree // by branch
}

// A lastWorktree is the worktree in which the radar last saw a branch.
type lastWorktree struct {
	id      string // as [repo.Checkout.ID] gives it
	ignored bool
	changed time.Time // when its work last changed
	left    time.Time // when the branch left it; zero while it is there
}

// checkBranches has the branches read again if one with no worktree may have moved, been deleted or
// expired. Its caller holds listMu.
func (r *Radar) checkBranches() {
	b := &r.branches
	expired := !b.expires.IsZero() && time.Now().After(b.expires)
	if expired || !b.stats.Unchanged() {
		r.mu.Lock()
		defer r.mu.Unlock()
		b.stale = true
	}
}

// updateBranchesLocked finds the branches that count though they have no worktree, and the parent of each
// stacked branch. It runs before a report is made, so that work which leaves a worktree is in every report.
// Its caller also holds listMu.
func (r *Radar) updateBranchesLocked(ctx context.Context) {
	if !r.branches.stale || r.layout.shared == nil || r.layout.failed || r.trunk.Commit == "" {
		return
	}
	r.branches.stale = false
	all, err := readRefs(ctx, r.commonDir)
	if err != nil {
		r.branches.expires = time.Now().Add(retryInterval)
		r.noteFailureLocked(ctx, err)
		return
	}
	r.noteWorktreesLocked(all)
	r.readBranchesLocked(ctx, all)
	changed := r.replaceBranchWorkLocked(ctx, all)
	changed = append(changed, r.findParentsLocked(ctx)...)
	r.putWorkLocked(ctx, append(changed, r.nameLocked()...))
}

// noteWorktreesLocked records which worktree has each branch, and when a branch has left one.
func (r *Radar) noteWorktreesLocked(all refs) {
	now := time.Now()
	next := make(map[string]lastWorktree)
	for name, last := range r.branches.worktrees {
		if _, exists := all[localPrefix+name]; exists {
			last.left = cmp.Or(last.left, now)
			next[name] = last
		}
	}
	for _, wt := range r.worktreesLocked() {
		if wt.seen.Branch != "" || !wt.unsettled() {
			wt.branch = wt.seen.Branch
		}
		wt.branch = cmp.Or(wt.branch, suspendedBranch(wt.Checkout))
		if wt.branch != "" {
			changed := r.unlandedLocked(wt).last
			next[wt.branch] = lastWorktree{id: r.layout.ids[wt.Root], ignored: wt.seen.ignored, changed: changed}
		}
	}
	r.branches.worktrees = next
}

// suspendedBranch returns the branch that a checkout will return to when its rebase or bisection ends.
func suspendedBranch(c repo.Checkout) string {
	for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
		if name, err := os.ReadFile(filepath.Join(c.GitDir, file)); err == nil {
			return strings.TrimPrefix(strings.TrimSpace(string(name)), localPrefix)
		}
	}
	return ""
}

// checkedOut reports whether a worktree has the branch.
func (s *branchState) checkedOut(name string) bool {
	last, known := s.worktrees[name]
	return known && last.left.IsZero()
}

// readBranchesLocked lists the branches that are checked out or recent. An old one costs one cached commit.
func (r *Radar) readBranchesLocked(ctx context.Context, all refs) {
	next := make(map[string]*branch)
	var moved []string
	for full, ref := range all {
		name, local := strings.CutPrefix(full, localPrefix)
		if !local || name == r.trunk.Branch || ref.target != "" {
			continue
		}
		commit, err := r.history.Commit(ctx, ref.commit)
		if err != nil {
			continue // git cannot merge a broken branch either
		}
		b := &branch{name: name, tip: ref.commit, lastUsed: r.branches.worktrees[name].lastUsed(commit.Time)}
		if time.Since(b.lastUsed) > team.Abandonment && !r.branches.checkedOut(name) {
			continue
		}
		if last := r.branches.byName[name]; last != nil && last.tip == b.tip {
			b.log = last.log
			b.landed = last.landed
		} else {
			moved = append(moved, full)
		}
		next[name] = b
	}
	logs, err := r.history.Reflogs(ctx, moved)
	r.noteFailureLocked(ctx, err) // without them, more branches count and fewer have parents
	for _, b := range next {
		if log, ok := logs[localPrefix+b.name]; ok {
			b.log = log.Own()
		}
	}
	r.branches.byName = next
}

// lastUsed returns when a branch was last in use, given when it was last committed to. Removing a worktree
// whose work had stopped counting does not make it count again.
func (w lastWorktree) lastUsed(committed time.Time) time.Time {
	stillCounted := w.left.Sub(committed) < team.Abandonment || w.left.Sub(w.changed) < team.Abandonment
	if stillCounted && w.left.After(committed) {
		return w.left
	}
	return committed
}

// replaceBranchWorkLocked makes the radar follow just the branches with no worktree that hold unlanded
// work. It returns those whose work has changed.
func (r *Radar) replaceBranchWorkLocked(ctx context.Context, all refs) (changed []*worktree) {
	r.branches.stats = checkout.FileStats{}
	r.branches.expires = time.Time{}
	kept := make(map[string]bool)
	newestFirst := func(a, b *branch) int { return cmp.Or(b.lastUsed.Compare(a.lastUsed), cmp.Compare(a.name, b.name)) }
	for _, b := range slices.SortedFunc(maps.Values(r.branches.byName), newestFirst) {
		if !r.mayHoldWorkLocked(b, all) {
			continue
		}
		root := filepath.Join(r.commonDir, localPrefix, b.name)
		wt := r.worktrees[root]
		overLimit := len(kept) >= maxBranches
		current := wt != nil && wt.seen.Head == b.tip && wt.seen.trunk == r.trunk.Commit && wt.seen.problem == ""
		if !current || wt.seen.overLimit != overLimit {
			wt = cmp.Or(wt, &worktree{Checkout: repo.Checkout{Root: root}, branch: b.name, branchOnly: true})
			if !r.readBranchLocked(ctx, wt, b) {
				continue
			}
			wt.seen.overLimit = overLimit
			r.worktrees[root] = wt
			changed = append(changed, wt)
		}
		kept[root] = true
		r.branches.stats.Check(filepath.Dir(root))
		r.branches.expires = b.lastUsed.Add(team.Abandonment)
	}
	for root, wt := range r.worktrees {
		if wt.branchOnly && !kept[root] {
			delete(r.worktrees, root)
			r.engine.Remove(root)
		}
	}
	return changed
}

// mayHoldWorkLocked reports whether a branch may hold unlanded work that no worktree stands for.
func (r *Radar) mayHoldWorkLocked(b *branch, all refs) bool {
	ignored := r.branches.worktrees[b.name].ignored || matchAny(r.opts.IgnoreCheckouts, b.name)
	if b.landed || ignored || r.branches.checkedOut(b.name) {
		return false
	}
	// A forge deletes a branch when it is merged or turned down, perhaps with changes that were made there.
	upstream := all[localPrefix+b.name].upstream
	if _, exists := all[upstream]; !exists && strings.HasPrefix(upstream, remotePrefix) {
		return false
	}
	for _, wt := range r.worktrees {
		if wt.branch == "" && wt.seen.Head == b.tip {
			return false // a detached worktree has all of it
		}
	}
	return !r.branches.isCopy(b, all)
}

// isCopy reports whether a branch only marks commits that were made elsewhere, as a backup does, or a
// teammate's branch that was checked out for review.
func (s *branchState) isCopy(b *branch, all refs) bool {
	if b.hasOwnCommits() {
		return false
	}
	// Commits that were made on a detached HEAD belong to the branch that first names them.
	if len(b.log) > 0 && b.log[0].CreatedFrom() != "HEAD" {
		return true
	}
	for _, other := range s.byName {
		firstOfEquals := len(b.log) == 0 && other.name < b.name // git keeps no reflogs here
		original := other.hasOwnCommits() || s.checkedOut(other.name) || firstOfEquals
		if original && (other.tip == b.tip || other.log.Has(b.tip)) {
			return true
		}
	}
	for name, ref := range all {
		if ref.commit == b.tip && strings.HasPrefix(name, remotePrefix) && !strings.HasSuffix(name, "/"+b.name) {
			return true
		}
	}
	return false
}

// readBranchLocked gives wt a snapshot of a branch with no worktree, and reports whether that has work
// which has not landed. A branch that cannot be read is taken to have some, and is reported as uncompared.
func (r *Radar) readBranchLocked(ctx context.Context, wt *worktree, b *branch) bool {
	seen := snapshot{State: checkout.State{Head: b.tip, Branch: b.name}, read: true, trunk: r.trunk.Commit}
	work, err := r.readCommits(ctx, wt, b.tip, r.trunk.Commit)
	var files map[string]conflict.File
	if err == nil {
		seen.committed = wt.committed
		files = seen.committed.files(work.Time)
		maps.DeleteFunc(files, func(path string, _ conflict.File) bool { return r.opts.ignoresPath(path) })
		work.Files = layered.Of(files)
	}
	if err == nil && work.Fork == "" {
		return false // like gh-pages, it will never be merged
	}
	if err == nil {
		b.landed, err = r.engine.AllLanded(ctx, work, r.trunk.Commit)
	}
	if b.landed {
		return false
	}
	seen.paths = slices.Sorted(maps.Keys(files))
	setAttributes(files, r.attributesLocked(ctx, seen.paths))
	seen.work = work
	if err != nil {
		seen.problem = err.Error()
	}
	wt.seen = seen
	return true
}

// attributesLocked returns git's attributes for the paths of a branch with no worktree. Git before 2.40 reads
// them only from a worktree, so it asks one. If none can answer, the paths have the defaults.
func (r *Radar) attributesLocked(ctx context.Context, paths []string) map[string]conflict.Attributes {
	readable := slices.DeleteFunc(r.worktreesLocked(), (*worktree).unsettled)
	if len(readable) == 0 {
		return nil
	}
	wt := slices.MinFunc(readable, func(a, b *worktree) int { return cmp.Compare(a.GitDir, b.GitDir) })
	attributes, _ := checkout.NewReader(wt.Checkout, r.history).Attributes(ctx, paths)
	return attributes
}
