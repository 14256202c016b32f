package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
)

const (
	// lossGap is the longest time between two steps of one loss, as in git reset --hard && git clean -fd.
	lossGap = time.Second
	// temporaryAge is the age below which an untracked file that no agent has edited counts as temporary.
	temporaryAge = time.Minute
)

// Lost describes work that has vanished from a checkout without being committed.
type Lost struct {
	Snapshot Snapshot   // holds the work
	Extends  string     // the ID of an earlier step of the same loss, whose files Snapshot also holds
	Files    []LostFile // those of this step
}

// A LostFile is one file's part in a loss. Its JSON names are stored.
type LostFile struct {
	Path    string      `json:"path"`
	Blob    conflict.ID `json:"blob,omitempty"` // what was lost; empty if that was the file's deletion
	Base    conflict.ID `json:"base,omitempty"` // what HEAD had, by its ID in the repository
	Stashed bool        `json:"stashed,omitempty"`
	At      time.Time   `json:"at"`
}

// A recentLoss is a recorder's last loss, to which a further step may be added.
type recentLoss struct {
	snapshot Snapshot
	tree     *tree
	at       time.Time
}

// continuedAt reports whether a loss at the given time is a further step of l, which may be nil.
func (l *recentLoss) continuedAt(at time.Time, boundaries []time.Time) bool {
	if l == nil || at.Sub(l.at) > lossGap {
		return false
	}
	return !slices.ContainsFunc(boundaries, func(b time.Time) bool { return b.After(l.at) && b.Before(at) })
}

// TakeRemoved records the loss of a checkout that has been removed, if it held uncommitted work.
func (r *Recorder) TakeRemoved(ctx context.Context, teamName string) (Result, error) {
	if r.tree == nil {
		if err := r.load(); err != nil {
			return Result{}, err
		}
	}
	changes := checkout.Changes{Head: r.last.Head, Branch: r.last.Branch}
	return r.Take(ctx, Request{Changes: changes, Team: teamName})
}

// recordLoss adds a snapshot of the replaced versions that were work, and that are now nowhere else.
func (p *pass) recordLoss(ctx context.Context) error {
	lost, err := p.findLost(ctx)
	if err != nil {
		return err
	}
	if len(lost) == 0 {
		if p.savedEdit {
			p.lastLoss = nil
		}
		return nil
	}
	byTime := func(a, b lostVersion) int { return a.At.Compare(b.At) }
	loss := &recentLoss{snapshot: p.describe(Loss), tree: newTree()}
	loss.snapshot.Minor = true
	loss.snapshot.Branch = cmp.Or(p.last.Branch, p.Branch)
	loss.snapshot.Head = p.last.Head
	p.result.Loss = new(Lost)
	if p.lastLoss.continuedAt(slices.MinFunc(lost, byTime).At, p.Boundaries) && p.intact(p.lastLoss) {
		loss = p.lastLoss
		p.result.Loss.Extends = loss.snapshot.ID
	}
	for _, l := range lost {
		if _, earlier := loss.tree.entries[l.Path]; !earlier {
			loss.tree.set(l.Path, l.entry)
			loss.snapshot.Minor = loss.snapshot.Minor && l.minor
			p.result.Loss.Files = append(p.result.Loss.Files, l.LostFile)
			if l.overwritten {
				loss.snapshot.Overwritten = append(loss.snapshot.Overwritten, l.Path)
			}
		}
	}
	loss.at = slices.MaxFunc(lost, byTime).At
	loss.snapshot.Changed = sample(loss.tree.paths())
	loss.snapshot, err = p.store.add(loss.snapshot, loss.tree)
	p.result.Loss.Snapshot = loss.snapshot
	p.lastLoss = loss
	return err
}

// intact reports whether a loss is still stored, and none of its files has come back and been lost again.
func (p *pass) intact(l *recentLoss) bool {
	for _, r := range p.replaced {
		if _, again := l.tree.entries[r.path]; again && r.before.file.IsFile() {
			return false
		}
	}
	return p.store.diskSize(l.snapshot.Tree) > 0
}

// A lostVersion is a [LostFile] with what is needed to record it.
type lostVersion struct {
	LostFile
	entry       entry
	minor       bool
	overwritten bool
}

func (p *pass) findLost(ctx context.Context) (lost []lostVersion, err error) {
	moved := map[conflict.ID]bool{}
	for _, s := range p.result.Saved {
		moved[s.Blob] = s.Blob != ""
	}
	refs := &recentCommits{checkout: p.checkout, history: p.history, head: p.Head, last: p.last}
	refs.overwritten = func(l LostFile) bool { return p.store.compare(ctx, p.history, p.disk, l).overwritten() }
	for _, r := range p.replaced {
		l, vanished, err := p.vanished(ctx, r)
		if err != nil {
			return nil, err
		}
		if !vanished || moved[l.Blob] && p.disk.stat(r.path) == nil || refs.committed(ctx, l.LostFile, r) {
			continue
		}
		l.Stashed = refs.stashed(ctx, l.LostFile, r)
		temporary := l.Base == "" && !r.was.edited && p.now.Sub(r.was.firstSeen) < temporaryAge
		l.minor = l.Stashed || temporary || p.unsettled && !r.was.edited || p.Unsettled
		lost = append(lost, l)
	}
	return lost, ctx.Err()
}

// vanished reports whether a replaced version was work of which the working tree now has nothing.
func (p *pass) vanished(ctx context.Context, r replacement) (l lostVersion, vanished bool, err error) {
	base, err := p.history.Version(ctx, r.was.head, r.path)
	if err != nil { // the commit has been pruned, so all of the file counts as work
		base = conflict.Version{}
	}
	l = lostVersion{entry: r.before}
	l.LostFile = LostFile{
		Path: r.path,
		Blob: r.before.file.ID,
		Base: base.AsFile().ID,
		At:   ChangedAt(p.disk.root, r.path),
	}
	after, dirty := p.tree.entries[r.path]
	if dirty && after.file.ID == r.before.file.ID {
		return l, false, nil
	}
	if sameContent(ctx, p.history, l.Base, l.Blob) { // the work, if any, was only in the index
		l.Blob = r.before.staged.ID
		l.entry = entry{file: r.before.staged}
		return l, l.Blob != "" && !dirty, nil
	}
	if !dirty {
		stillThere := r.was.size != unknownSize && r.was.stat.Matches(checkout.StatOf(p.disk.stat(r.path)))
		return l, !stillThere && !p.disk.holds(l.LostFile), nil // it may have been committed, or be ignored now
	}
	if !after.file.IsFile() || sameContent(ctx, p.history, l.Base, after.file.ID) {
		return l, true, nil
	}
	if !r.was.edited || p.Edited[r.path] || l.Blob == "" {
		return l, false, nil
	}
	l.overwritten = p.store.compare(ctx, p.history, p.disk, l.LostFile).overwritten()
	return l, l.overwritten, ctx.Err()
}

// sameContent reports whether a blob of the repository's has the content of one in the store. Two empty
// IDs, which stand for no file, are the same.
func sameContent(ctx context.Context, history conflict.History, inRepository, inStore conflict.ID) bool {
	if inRepository == "" || inStore == "" || len(inRepository) == len(inStore) {
		return inRepository == inStore
	}
	content, ok, err := history.Content(ctx, inRepository) // the repository uses another hash function
	return ok && err == nil && hashObject(blobType, content) == inStore
}

// holds reports whether the working tree has exactly the version that seemed lost.
func (d disk) holds(l LostFile) bool {
	info := d.stat(l.Path)
	if info == nil || info.Size() > maxFileBytes {
		return info == nil && l.Blob == ""
	}
	content, _, err := d.read(l.Path, info)
	return err == nil && hashObject(blobType, content) == l.Blob
}

// StillMissing returns those of a loss's files whose work is not back in the checkout at root. It leaves
// out work that changed only white space, which any formatter may undo.
func (s *Store) StillMissing(ctx context.Context, history conflict.History, root string, lost []LostFile) []LostFile {
	d := newDisk(root)
	missing := map[string]LostFile{}
	for _, l := range lost {
		if d.holds(l) {
			continue
		}
		if c := s.compare(ctx, history, d, l); !c.onlySpacing && !c.mostlyKept() {
			missing[l.Path] = l
		}
	}
	return slices.SortedFunc(maps.Values(missing), func(a, b LostFile) int { return cmp.Compare(a.Path, b.Path) })
}
