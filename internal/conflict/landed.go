package conflict

import (
	"context"
	"maps"
	"slices"

	"huddle/internal/conflict/merge"
)

// findLanded works out which of w's changes the trunk has had.
func (r *reader) findLanded(w, trunk *work) {
	if w.Fork == trunk.Head {
		return
	}
	w.trunkMoves = r.trunkMoves(w, trunk)
	for dir, in := range w.folders {
		if dir != "" && r.version(w.Fork, dir) == r.version(trunk.Head, dir) {
			continue
		}
		for _, path := range in.files {
			if r.hasLanded(w, trunk, path) {
				w.landed[path] = true
			}
		}
	}
}

// updateLanded is [reader.findLanded] for a work that differs from old only at the paths.
func (r *reader) updateLanded(w, old, trunk *work, paths []string) {
	if w.Fork == trunk.Head {
		return
	}
	maps.Copy(w.landed, old.landed)
	w.trunkMoves = old.trunkMoves
	isDeletion := func(path string) bool { return w.deletes(path) != old.deletes(path) }
	if slices.ContainsFunc(paths, isDeletion) {
		w.trunkMoves = r.trunkMoves(w, trunk)
	}
	due := slices.Concat(paths, differingKeys(old.trunkMoves, w.trunkMoves))
	for from, to := range w.trunkMoves {
		if w.Files.Get(to).IsFile() != old.Files.Get(to).IsFile() {
			due = append(due, from)
		}
	}
	for _, path := range due {
		delete(w.landed, path)
		if w.Files.Has(path) && r.hasLanded(w, trunk, path) {
			w.landed[path] = true
		}
	}
}

func (w *work) deletes(path string) bool {
	file, own := w.Files.Lookup(path)
	return own && !file.IsFile()
}

// trunkMoves returns where the trunk has moved the files that w deletes, by old path.
func (r *reader) trunkMoves(w, trunk *work) map[string]string {
	wanted := slices.DeleteFunc(slices.Clone(w.deleted), func(path string) bool {
		return r.version(trunk.Head, path).IsFile()
	})
	if len(wanted) == 0 {
		return nil
	}
	return r.searchRenames(w.Fork, trunk, sortedSet(wanted)).moved
}

// hasLanded reports whether some commit of the trunk since w's fork holds all of
// w's change to path. Squashing and rebasing leave no other trace, and the trunk
// may have changed the same lines again since.
func (r *reader) hasLanded(w, trunk *work, path string) bool {
	before := r.version(w.Fork, path).AsFile()
	own := w.Files.Get(path).Version
	if r.version(trunk.Head, path).AsFile() == before || r.err != nil {
		return false
	}
	// To have moved a file is not to have deleted it, unless w moved it too.
	if to, moved := w.trunkMoves[path]; moved && !own.IsFile() && !w.Files.Get(to).IsFile() {
		return false
	}
	var revisions []Version
	if r.err == nil {
		revisions, r.err = r.history.Revisions(r.ctx, w.Fork, trunk.Head, path)
	}
	return slices.ContainsFunc(revisions, func(v Version) bool { return r.includes(before, v.AsFile(), own) })
}

// includes reports whether whole holds all that part changed of base.
func (r *reader) includes(base, whole, part Version) bool {
	if whole == part {
		return true
	}
	if !base.IsRegular() || whole.Mode != part.Mode {
		return false
	}
	w, p := r.diff(base, whole), r.diff(base, part)
	return !w.opaque && !p.opaque && merge.Includes(w.hunks, p.hunks)
}

// AllLanded reports whether the trunk, up to one of its commits, has had every change of a work. The Engine
// need not hold that work.
func (e *Engine) AllLanded(ctx context.Context, next Work, trunk Commit) (bool, error) {
	r := e.reader(ctx)
	w := newWork(next)
	r.findLanded(w, newWork(Work{Checkout: Trunk, Head: trunk, Fork: trunk}))
	return r.err == nil && len(w.landed) == w.Files.Len(), r.err
}

// A Lag is a change to a file on the trunk that a checkout does not have.
type Lag struct {
	Version Version // the trunk's; zero if the trunk deleted the file
	Hunks   []Hunk  // what it changed since the fork, numbered as on the trunk
}

// Behind reports whether the trunk has changed path since a checkout's fork in a
// way that the checkout lacks.
func (e *Engine) Behind(ctx context.Context, checkout, path string) (Lag, bool, error) {
	w := e.works[checkout]
	trunk := e.works[Trunk]
	if w == nil || trunk == nil || w.Fork == "" {
		return Lag{}, false, nil
	}
	r := e.reader(ctx)
	before := r.version(w.Fork, path).AsFile()
	now := r.file(trunk, path)
	own := r.file(w, path)
	if now == before || r.includes(before, own, now) {
		return Lag{}, false, r.err
	}
	lag := Lag{Version: now, Hunks: Quote(r.diff(before, now).hunks)}
	return lag, r.err == nil, r.err
}
