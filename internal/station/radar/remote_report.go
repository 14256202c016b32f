package radar

import (
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
)

// A remotePair is a checkout of this clone and one of another.
type remotePair struct {
	own        *worktree
	remoteWork *remoteWork
	remoteRoot string
}

// pairOf returns the pair with two roots, in either order, unless one is the trunk's.
func (rm *remoteMerger) pairOf(a, b string) (remotePair, bool) {
	if IsRemote(a) {
		a, b = b, a
	}
	p := remotePair{own: rm.worktrees[a], remoteWork: rm.remotes[b], remoteRoot: b}
	return p, p.own != nil && p.remoteWork != nil && p.own.outgoing.hasWork()
}

// proves reports whether a conflict is between the two checkouts' own work, and rests on
// nothing that either has left out of its manifest.
func (p remotePair) proves(c conflict.Conflict) bool {
	for _, path := range []string{c.File, c.Sides[0].Path, c.Sides[1].Path} {
		if p.own.outgoing.Manifest.Conceals(path) || p.remoteWork.Manifest.Conceals(path) {
			return false
		}
	}
	return !c.Inherited
}

// withoutUnsentLines drops the remote checkout's hunks if it has not sent the file. The engine then
// has them from an equal file here, which may be an untracked one.
func (p remotePair) withoutUnsentLines(c conflict.Conflict) conflict.Conflict {
	for i, side := range c.Sides {
		if f, _ := p.remoteWork.Manifest.File(side.Path); side.Checkout == p.remoteRoot && f.Omitted != "" {
			c.Sides[i].Hunks = nil
		}
	}
	return c
}

// remoteHas reports whether the remote checkout has a version of a file. The engine cannot tell if
// just one of the two goes by its digest.
func (p remotePair) remoteHas(path string, v conflict.Version) bool {
	theirs, ok := p.remoteWork.Manifest.File(path)
	return ok && v.IsFile() && theirs.Now.Mode == v.Mode &&
		worksync.Digest(path, theirs.Now.ID) == worksync.Digest(path, v.ID)
}

// agree reports whether both checkouts have changed a file to the same content.
func (p remotePair) agree(path string) bool {
	return p.remoteHas(path, p.own.outgoing.changed.Get(path).Version)
}

// leftOut returns the files of the pair that the engine was not given, and that both may
// have changed.
func (p remotePair) leftOut() []conflict.Uncompared {
	const mostFiles = 100 // named in one unlisted folder; past that, the folder is named
	own := p.own.outgoing.Manifest
	theirs := p.remoteWork.Manifest
	if complete(own) && complete(theirs) {
		return nil
	}
	var all []conflict.Uncompared
	add := func(path string, why conflict.Reason) {
		all = append(all, conflict.Uncompared{File: path, Checkouts: []string{p.own.Root, p.remoteRoot}, Reason: why})
	}
	// Hashing every path is slow, and is needed only if the two have an unnamed file in common.
	anyUnnamed := slices.ContainsFunc(own.Unnamed, func(name string) bool {
		_, found := slices.BinarySearch(theirs.Unnamed, name)
		return found
	})
	unlisted := map[string][]string{} // by folder
	for path := range p.own.outgoing.changed.All() {
		folder, hidden := theirs.MayHide(path)
		switch {
		case hidden:
			unlisted[folder] = append(unlisted[folder], path)
		case anyUnnamed && theirs.Conceals(path):
			add(path, conflict.Withheld)
		case !theirs.Names(path) || p.agree(path):
		case theirs.Withholds(path) || own.Withholds(path):
			add(path, conflict.Withheld)
		case !own.Names(path):
			add(path, conflict.NoRoom)
		}
	}
	for folder, paths := range unlisted {
		if len(paths) > mostFiles {
			paths = []string{folder + "/"}
		}
		for _, path := range paths {
			add(path, conflict.Unlisted)
		}
	}
	return all
}

// complete reports whether the engine is given all of a manifest's work.
func complete(m *worksync.Manifest) bool { return len(m.Withheld)+len(m.Unnamed)+len(m.Unlisted) == 0 }

// addTo adds the remote merger's results to a report.
func (rm *remoteMerger) addTo(report *Report) {
	if rm == nil {
		return
	}
	behind := map[string][]string{}
	for _, c := range append(rm.engine.Conflicts(), rm.breaks.found...) {
		if root := c.Sides[1].Checkout; c.Sides[0].Checkout == conflict.Trunk {
			behind[root] = append(behind[root], c.File)
		} else if p, ok := rm.pairOf(c.Sides[0].Checkout, root); ok && p.proves(c) && !p.agree(c.File) {
			report.Conflicts = append(report.Conflicts, p.withoutUnsentLines(c))
		}
	}
	report.Shared = append(report.Shared, rm.engine.Shared()...)
	for _, u := range rm.engine.Uncompared() {
		if rm.matters(u) {
			report.Uncompared = append(report.Uncompared, u)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(rm.remotes)) {
		rw := rm.remotes[root]
		remote := rw.describe(root, behind[root])
		// One with this repository's name but another first commit may be a clone whose history was rewritten.
		if theirs := rw.Manifest.Lineage; !rm.lineage.Shares(theirs) && theirs.Name != rm.lineage.Name {
			report.Foreign = append(report.Foreign, remote)
			continue
		}
		report.Remotes = append(report.Remotes, remote)
		report.Uncompared = append(report.Uncompared, rm.uncompared(root)...)
	}
	if rm.mergeErr != nil && report.Problem == "" {
		report.Problem = rm.mergeErr.Error()
	}
}

// matters reports whether u concerns the two checkouts' own work. What the trunk has changed is
// compared by the remote checkout's own station.
func (rm *remoteMerger) matters(u conflict.Uncompared) bool {
	p, ok := rm.pairOf(u.Checkouts[0], u.Checkouts[1])
	if !ok || u.File == "" {
		return ok
	}
	changed := p.own.outgoing.changed.Has(u.File)
	return changed && !p.agree(u.File)
}

// uncompared returns what of a remote checkout's work never reached the engine.
func (rm *remoteMerger) uncompared(root string) (all []conflict.Uncompared) {
	rw := rm.remotes[root]
	whole := func(why conflict.Reason) conflict.Uncompared {
		return conflict.Uncompared{Checkouts: []string{root}, Reason: why}
	}
	skipped := rw.Manifest.Skipped
	switch {
	case !rm.lineage.Shares(rw.Manifest.Lineage):
		return append(all, whole(conflict.Unrelated))
	case (skipped == conflict.Offline || skipped == conflict.Paused) && !rm.hasOwnWork():
		return nil
	case skipped != "":
		return append(all, whole(skipped))
	case rw.failed:
		return append(all, whole(conflict.Failed))
	}
	for _, wt := range rm.worktrees {
		m := wt.outgoing.Manifest
		switch {
		case wt.outgoing.hasWork():
			pair := remotePair{own: wt, remoteWork: rw, remoteRoot: root}
			all = append(all, pair.leftOut()...)
		case m != nil && wt.skipped() == "": // or else it is named as a whole already
			all = append(all, conflict.Uncompared{Checkouts: []string{wt.Root, root}, Reason: m.Skipped})
		}
	}
	if rw.Offline && rm.hasOwnWork() {
		all = append(all, whole(conflict.Offline))
	}
	return all
}

// hasOwnWork reports whether any checkout here has work. If none has, nothing elsewhere can conflict.
func (rm *remoteMerger) hasOwnWork() bool {
	for _, wt := range rm.worktrees {
		if wt.outgoing.hasWork() && wt.outgoing.changed.Len() > 0 {
			return true
		}
	}
	return false
}

// describe returns the remote checkout as a report has it, given where it conflicts with the trunk.
func (rw *remoteWork) describe(root string, behind []string) Remote {
	m := rw.Manifest
	remote := Remote{Root: root, Key: rw.key, Name: m.Name}
	if rw.fork == "" {
		return remote
	}
	remote.Revision = m.Revision
	remote.Guessed = rw.position.Fork == ""
	remote.Withheld = m.Unmergeable()
	remote.Changed = len(m.Files) + len(m.Withheld)
	if !rw.position.Guessed {
		remote.Behind = behind
	}
	for _, f := range m.Files {
		if f.Now.Changed.After(remote.LastChange) {
			remote.LastChange = f.Now.Changed
		}
	}
	return remote
}
