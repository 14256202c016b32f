package conflict

import (
	"cmp"
	"context"
	"slices"
)

// Try returns the conflicts that a checkout would gain if path held file. Content is that file's
// content, or nil if it is unavailable. Try merges only what the edit affects, and so does not wait
// for the backlog.
//
// A file that conflicts already gains a conflict if the edit makes a new region hard. That conflict
// leaves out the regions that were hard before.
func (e *Engine) Try(ctx context.Context, checkout, path string, file File, content []byte) ([]Conflict, error) {
	old := e.works[checkout]
	if old == nil {
		return nil, nil
	}
	r := e.reader(ctx)
	if content != nil {
		r.contents[file.ID] = content
	}
	changed := map[string]File{}
	if file.Version != r.version(old.Fork, path).AsFile() {
		changed[path] = file
	}
	next := old.Work
	next.Files = old.Files.Replace([]string{path}, changed)
	w, d := r.derive(next, old, e.works[Trunk], false)

	var created []Conflict
	for _, p := range e.affected(r, w, d) {
		created = append(created, e.tryPair(r, p, w, d)...)
	}
	if r.err != nil {
		return nil, r.err
	}
	return distinct(created), nil
}

// tryPair returns the conflicts that a pair would gain if w were one of its sides.
func (e *Engine) tryPair(r *reader, p pair, w *work, d delta) []Conflict {
	todo := cmp.Or(e.backlog[p], e.failed[p])
	if todo != nil {
		e.updateLayout(r, p, todo)
	}
	result := e.results[p]
	if r.err != nil || result == nil {
		return nil
	}
	sides := e.sides(p)
	sides[slices.Index(p[:], w.Checkout)] = w
	next, stale := r.computeLayout(sides, result.layout, d.paths)

	before, after := slices.Clone(result.layout.conflicts), slices.Clone(next.conflicts)
	for _, path := range sortedSet(stale) {
		now := result.findings[path]
		if todo != nil {
			now = r.mergeAt(e.sides(p), result.layout, path)
		}
		before = append(before, now.conflicts...)
		var oldHard []Region
		if slices.ContainsFunc(now.conflicts, func(c Conflict) bool { return c.Serious() && !c.Inherited }) {
			oldHard = now.hard
		}
		after = append(after, r.mergeBeyond(sides, next, path, oldHard).conflicts...)
	}
	before = distinct(before)
	return slices.DeleteFunc(distinct(after), func(c Conflict) bool {
		i, known := slices.BinarySearchFunc(before, &c, func(old Conflict, c *Conflict) int { return Compare(&old, c) })
		gainsHardRegion := len(c.Regions) > 0 && c.Serious() && !c.Inherited
		return known && !gainsHardRegion && (c.Inherited || !before[i].Inherited)
	})
}
