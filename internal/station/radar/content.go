package radar

import (
	"context"
	"errors"

	"huddle/internal/conflict"
)

// workingHistory is the repository's history, and beside it the contents that
// are only in working trees. The engine uses it with Radar.mu held.
type workingHistory struct {
	conflict.History
	tracks map[string]*track
}

func (r *Radar) working() workingHistory { return workingHistory{r.history, r.tracks} }

// Content implements [conflict.History].
func (h workingHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	var why error // that no working tree could give it, if one has it
	dirty := false
	for _, t := range h.tracks {
		for _, f := range t.seen.Dirty {
			if f.ID != id {
				continue
			}
			content, ok, err := f.Content()
			if ok {
				return content, true, nil
			}
			dirty, why = true, err
		}
	}
	content, ok, err := h.History.Content(ctx, id)
	if dirty && errors.Is(err, conflict.ErrMissing) {
		err = why
	}
	return content, ok, err
}
