package snapshot

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// A pass is one call of [Recorder.Take].
type pass struct {
	*Recorder
	Request
	disk     disk
	now      time.Time
	result   Result
	replaced []replacement

	savedEdit bool // an agent's edit is among the changes
}

// A replacement is a version that the last snapshot had, and this one does not.
type replacement struct {
	path   string
	before entry
	was    savedFile
}

func (p *pass) run(ctx context.Context) error {
	dirty, clean, err := p.scope(ctx)
	if err != nil {
		return err
	}
	if p.awaitsRemoval(dirty) {
		for _, file := range slices.Concat(dirty, clean) {
			p.deferred[file] = p.removalEnds
		}
		return nil
	}
	for _, file := range clean {
		p.drop(file)
	}
	for _, file := range dirty {
		if err := cmp.Or(ctx.Err(), p.save(ctx, file)); err != nil {
			return err
		}
	}
	if err := p.recordLoss(ctx); err != nil {
		return err
	}
	p.unsettled = p.Unsettled
	return p.record()
}

// awaitsRemoval reports whether to save nothing yet, because the checkout may be halfway through being
// removed. Its last snapshot must be of its work, and not of that.
func (p *pass) awaitsRemoval(dirty []string) bool {
	deleted := 0
	for _, file := range dirty {
		if len(dirty) > massDeletion && p.files[file] == nil && p.disk.stat(file) == nil {
			deleted++
		}
	}
	if p.Force || deleted <= massDeletion {
		return false
	}
	if firstSight := p.now.Sub(p.removalEnds) > time.Minute; firstSight {
		p.removalEnds = p.now.Add(removalTime)
	}
	return p.now.Before(p.removalEnds)
}

// scope returns the files to save, and those that are no longer changed. The files that agents have
// edited come first, since they are the most valuable.
func (p *pass) scope(ctx context.Context) (dirty, clean []string, err error) {
	var tracked, untracked []string
	for _, file := range p.Dirty {
		_, edited := p.Edited[file]
		if edited || p.files[file] != nil && p.files[file].edited {
			dirty = append(dirty, file)
			continue
		}
		isTracked, err := p.isTracked(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		if isTracked {
			tracked = append(tracked, file)
		} else {
			untracked = append(untracked, file)
		}
	}
	clean = p.Clean
	if !p.Partial {
		p.crowded = crowdedFolders(untracked)
		clear(p.skipped)
		clear(p.deferred)
		gone := maps.Clone(p.files)
		for _, file := range p.Dirty {
			delete(gone, file)
		}
		clean = slices.Collect(maps.Keys(gone))
	}
	// What was saved before its folder became crowded stays saved.
	untracked = slices.DeleteFunc(untracked, func(file string) bool {
		return p.files[file] == nil && inAny(p.crowded, file)
	})
	slices.Sort(tracked)
	slices.Sort(untracked)
	return slices.Concat(dirty, tracked, untracked), clean, nil
}

func (p *pass) isTracked(ctx context.Context, file string) (bool, error) {
	committed, err := p.history.Version(ctx, p.Head, file)
	return committed.IsFile() || p.Index[file].IsFile(), err
}

// drop takes a file out of the snapshot.
func (p *pass) drop(file string) {
	delete(p.skipped, file)
	delete(p.deferred, file)
	was := p.files[file]
	if was == nil {
		return
	}
	p.replaced = append(p.replaced, replacement{path: file, before: p.tree.entries[file], was: *was})
	p.result.Cleaned = append(p.result.Cleaned, file)
	p.bytes -= max(was.size, 0)
	p.tree.remove(file)
	delete(p.files, file)
}

// record adds a snapshot, unless it would be the same as the last. One with no files is recorded too, so
// that the next process does not find the same loss again.
func (p *pass) record() error {
	snap := p.describe(Change)
	if p.savedEdit || p.Force {
		snap.Kind = Edit
	}
	snap.Skipped = p.skips()
	changed := slices.Clone(p.result.Cleaned)
	for _, s := range p.result.Saved {
		changed = append(changed, s.Path)
	}
	if len(changed) == 0 && slices.Equal(snap.Skipped, p.last.Skipped) {
		return nil
	}
	snap.Changed = sample(changed)
	var err error
	p.last, err = p.store.add(snap, p.tree)
	return err
}

func (p *pass) describe(kind Kind) Snapshot {
	return Snapshot{
		Kind: kind, Team: p.Team, Checkout: p.checkout.Root, CheckoutID: p.checkoutID, Branch: p.Branch, Head: p.Head,
	}
}

func (p *pass) skips() (skips []Skip) {
	for _, dir := range slices.Sorted(maps.Keys(p.crowded)) {
		skips = append(skips, Skip{Path: dir + "/", Reason: tooCrowded})
	}
	for _, file := range slices.Sorted(maps.Keys(p.skipped)) {
		skips = append(skips, Skip{Path: file, Reason: p.skipped[file]})
	}
	return skips[:min(len(skips), maxSkips)]
}

// sample returns the first few of the paths, which it sorts.
func sample(paths []string) []string {
	slices.Sort(paths)
	return slices.Clone(paths[:min(len(paths), sampleSize)])
}
