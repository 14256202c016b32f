package hub

import (
	"context"
	"io"

	"huddle/internal/hub/store"
)

// Contents is [store.Contents].
type Contents = store.Contents

// Backup is [store.Store.Backup]. It has all that any call has been told is stored.
func (h *Hub) Backup(ctx context.Context, w io.Writer, only string) error {
	return h.store.Backup(ctx, w, only)
}

// Restore is [store.Store.Restore] on a live hub. The teams' calls wait meanwhile,
// and then see what was restored.
func (h *Hub) Restore(ctx context.Context, restoration *store.Restoration) (err error) {
	var states []*teamState
	defer func() {
		for _, ts := range states {
			ts.resume(err == nil)
		}
	}()
	for _, name := range restoration.Led() { // in order of name, so that two restores cannot each wait for the other
		ts, err := h.suspend(ctx, name)
		if err != nil {
			return err
		}
		states = append(states, ts)
	}
	return h.store.Restore(ctx, restoration)
}
