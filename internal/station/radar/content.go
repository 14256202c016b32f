package radar

import (
	"context"
	"errors"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
)

// A workingHistory is the repository's history together with the contents that exist only in working
// trees. The engine uses it with Radar.mu held.
type workingHistory struct {
	*history.Store
	worktrees map[string]*worktree
}

func (r *Radar) working() workingHistory { return workingHistory{r.history, r.worktrees} }

// Content implements [conflict.History].
func (h workingHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	var why error // why the working trees that have the content could not give it
	dirty := false
	for _, wt := range h.worktrees {
		for _, f := range wt.contents[id] {
			content, ok, err := f.Content()
			if ok {
				return content, true, nil
			}
			dirty = true
			why = err
		}
	}
	content, ok, err := h.Store.Content(ctx, id)
	if dirty && errors.Is(err, conflict.ErrMissing) {
		err = why
	}
	return content, ok, err
}

// Summary implements [conflict.Summarizer].
func (h workingHistory) Summary(id conflict.ID) (conflict.Summary, bool) {
	for _, wt := range h.worktrees {
		if files := wt.contents[id]; len(files) > 0 && files[0].HasSummary() {
			return files[0].Summary, true
		}
	}
	return conflict.Summary{}, false
}

// A contentIndex holds a checkout's dirty files by the IDs of their contents.
type contentIndex map[conflict.ID][]*checkout.File

func newContentIndex(dirty map[string]*checkout.File) contentIndex {
	index := make(contentIndex, len(dirty))
	for _, f := range dirty {
		index.add(f)
	}
	return index
}

func (x contentIndex) add(f *checkout.File) {
	if f != nil && f.IsFile() {
		x[f.ID] = append(x[f.ID], f)
	}
}

// update replaces the index's entries for some paths, from the files in old to those in next.
func (x contentIndex) update(old, next map[string]*checkout.File, paths []string) {
	gone := map[*checkout.File]bool{}
	ids := map[conflict.ID]bool{}
	for _, path := range paths {
		if f := old[path]; f != nil {
			gone[f], ids[f.ID] = true, true
		}
	}
	for id := range ids {
		x[id] = slices.DeleteFunc(x[id], func(f *checkout.File) bool { return gone[f] })
		if len(x[id]) == 0 {
			delete(x, id)
		}
	}
	for _, path := range paths {
		x.add(next[path])
	}
}
