package snapshot

import (
	"bytes"
	"context"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/repo"
	"huddle/internal/station/radar/history"
)

// A merger combines the files of a [Loss] with what has been edited or committed in them since. Without
// it, bringing back one piece of work would destroy the next.
type merger struct {
	store   *Store
	history *history.Store
	loss    Snapshot
}

func newMerger(store *Store, loss Snapshot, c repo.Checkout) *merger {
	return &merger{store: store, history: history.New(c.CommonDir), loss: loss}
}

func (m *merger) close() { m.history.Close() }

// keepLaterChanges adds to f the changes that the current version has. It returns false, and leaves f as it
// is, if there are some that it cannot add.
func (m *merger) keepLaterChanges(ctx context.Context, f *RestoredFile, current conflict.Version) bool {
	if !current.IsFile() || current.ID == f.version.ID {
		return true
	}
	committed, err := m.history.Version(ctx, m.loss.Head, f.Path)
	if err != nil || !committed.IsFile() {
		return false
	}
	if sameContent(ctx, m.history, committed.ID, current.ID) {
		return true
	}
	// What overwrote a file is the loss itself, and not a change to keep.
	overwritten := slices.Contains(m.loss.Overwritten, f.Path)
	isLink := current.Mode == conflict.Symlink || f.version.Mode == conflict.Symlink
	if overwritten || isLink || !f.version.IsFile() {
		return false
	}
	merged, ok := m.combine(ctx, committed.ID, f.version.ID, current.ID)
	if ok && merged != f.version.ID {
		f.version.ID = merged
		f.Action = Merged
	}
	return ok
}

// combine stores a blob with the changes that two stored blobs make to one of the repository's. It returns
// false if they conflict, are not text, or cannot be read.
func (m *merger) combine(ctx context.Context, baseID, lostID, currentID conflict.ID) (conflict.ID, bool) {
	base, ok, err := m.history.Content(ctx, baseID)
	if err != nil || !ok {
		return "", false
	}
	lost, err := m.store.get(blobType, lostID)
	if err != nil {
		return "", false
	}
	current, err := m.store.get(blobType, currentID)
	if err != nil || slices.ContainsFunc([][]byte{base, lost, current}, merge.Binary) {
		return "", false
	}
	crlf := []byte("\r\n")
	if bytes.Contains(current, crlf) && !bytes.Contains(base, crlf) { // git converts the line endings
		base = bytes.ReplaceAll(base, []byte("\n"), crlf)
	}
	combined, ok := merge.Combine(base, lost, current)
	if !ok {
		return "", false
	}
	id, err := m.store.put(blobType, combined)
	return id, err == nil
}
