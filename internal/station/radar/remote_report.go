package radar

import (
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
)

// A crossPair is a checkout of this clone and one of another.
type crossPair struct {
	own       *track
	guest     *guest
	guestRoot string
}

// pairOf returns the pair with two roots, in either order, unless one is the trunk's.
func (x *crossing) pairOf(a, b string) (crossPair, bool) {
	if IsRemote(a) {
		a, b = b, a
	}
	p := crossPair{x.tracks[a], x.guests[b], b}
	return p, p.own != nil && p.guest != nil && p.own.packed.hasWork()
}

// proves reports whether a conflict is between the two checkouts' own work, and rests on
// nothing that either has left out of its manifest.
func (p crossPair) proves(c conflict.Conflict) bool {
	for _, path := range []string{c.File, c.Sides[0].Path, c.Sides[1].Path} {
		if p.own.packed.Manifest.Conceals(path) || p.guest.Manifest.Conceals(path) {
			return false
		}
	}
	return !c.Inherited
}

// withoutUnsentLines drops the guest's hunks if it has not sent the file. The engine then
// has them from an equal file here, which may be an untracked one.
func (p crossPair) withoutUnsentLines(c conflict.Conflict) conflict.Conflict {
	for i, side := range c.Sides {
		if f, _ := p.guest.Manifest.File(side.Path); side.Checkout == p.guestRoot && f.Omitted != "" {
			c.Sides[i].Hunks = nil
		}
	}
	return c
}

// guestHas reports whether the guest has a version of a file. The engine cannot tell if
// just one of the two goes by its digest.
func (p crossPair) guestHas(path string, v conflict.Version) bool {
	theirs, ok := p.guest.Manifest.File(path)
	return ok && v.IsFile() && theirs.Now.Mode == v.Mode &&
		worksync.Digest(path, theirs.Now.ID) == worksync.Digest(path, v.ID)
}

// agree reports whether both have changed a file to the same thing.
func (p crossPair) agree(path string) bool {
	return p.guestHas(path, p.own.packed.changed[path].Version)
}

// leftOut returns the files of the pair that the engine was not given, and that both may
// have changed.
func (p crossPair) leftOut() []conflict.Uncompared {
	const mostFiles = 100 // named in one unlisted folder; past that, the folder is named
	own, theirs := p.own.packed.Manifest, p.guest.Manifest
	if complete(own) && complete(theirs) {
		return nil
	}
	var all []conflict.Uncompared
	add := func(path string, why conflict.Reason) {
		all = append(all, conflict.Uncompared{File: path, Checkouts: []string{p.own.Root, p.guestRoot}, Reason: why})
	}
	// Hashing every path is slow, and is needed only if the two have an unnamed file in common.
	anyUnnamed := slices.ContainsFunc(own.Unnamed, func(name string) bool {
		_, found := slices.BinarySearch(theirs.Unnamed, name)
		return found
	})
	unlisted := map[string][]string{} // by folder
	for path := range p.own.packed.changed {
		switch folder, hidden := theirs.MayHide(path); {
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

// addTo adds the crossing's verdicts to a report.
func (x *crossing) addTo(report *Report) {
	if x == nil {
		return
	}
	behind := map[string][]string{}
	for _, c := range x.engine.Conflicts() {
		if root := c.Sides[1].Checkout; c.Sides[0].Checkout == conflict.Trunk {
			behind[root] = append(behind[root], c.File)
		} else if p, ok := x.pairOf(c.Sides[0].Checkout, root); ok && p.proves(c) && !p.agree(c.File) {
			report.Conflicts = append(report.Conflicts, p.withoutUnsentLines(c))
		}
	}
	report.Shared = append(report.Shared, x.engine.Shared()...)
	for _, u := range x.engine.Uncompared() {
		if x.matters(u) {
			report.Uncompared = append(report.Uncompared, u)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(x.guests)) {
		if g := x.guests[root]; x.lineage.Shares(g.Manifest.Lineage) {
			report.Remotes = append(report.Remotes, g.describe(root, behind[root]))
			report.Uncompared = append(report.Uncompared, x.uncompared(root)...)
		}
	}
	if x.unjudged != nil && report.Problem == "" {
		report.Problem = x.unjudged.Error()
	}
}

// matters reports whether something that the engine could not merge is of two checkouts'
// own work. What the trunk has changed is for the guest's station to compare.
func (x *crossing) matters(u conflict.Uncompared) bool {
	p, ok := x.pairOf(u.Checkouts[0], u.Checkouts[1])
	if !ok || u.File == "" {
		return ok
	}
	_, changed := p.own.packed.changed[u.File]
	return changed && !p.agree(u.File)
}

// uncompared returns what of a guest's work never reached the engine.
func (x *crossing) uncompared(root string) (all []conflict.Uncompared) {
	g := x.guests[root]
	whole := func(why conflict.Reason) conflict.Uncompared {
		return conflict.Uncompared{Checkouts: []string{root}, Reason: why}
	}
	switch {
	case g.Manifest.Skipped != "":
		return append(all, whole(g.Manifest.Skipped))
	case g.failed:
		return append(all, whole(conflict.Failed))
	}
	working := false
	for _, t := range x.tracks {
		switch m := t.packed.Manifest; {
		case t.packed.hasWork():
			all = append(all, crossPair{t, g, root}.leftOut()...)
			working = working || len(t.packed.changed) > 0
		case m != nil && t.skipped() == "": // or else it is named as a whole already
			all = append(all, conflict.Uncompared{Checkouts: []string{t.Root, root}, Reason: m.Skipped})
		}
	}
	if g.Offline && working { // with no work here, nothing can conflict
		all = append(all, whole(conflict.Offline))
	}
	return all
}

// describe returns the guest as a report has it, given where it conflicts with the trunk.
func (g *guest) describe(root string, behind []string) Remote {
	m := g.Manifest
	remote := Remote{Root: root, Key: g.key, Name: m.Name}
	if g.fork == "" {
		return remote
	}
	remote.Revision, remote.Guessed = m.Revision, g.footing.Fork == ""
	remote.Withheld, remote.Changed = m.Unmergeable(), len(m.Files)+len(m.Withheld)
	if !g.footing.Guessed {
		remote.Behind = behind
	}
	for _, f := range m.Files {
		if f.Now.Changed.After(remote.LastChange) {
			remote.LastChange = f.Now.Changed
		}
	}
	return remote
}
