package radar

import (
	"context"
	"errors"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/hub/worksync"
)

// A remoteHistory is the history for merges between clones. It adds the contents that other stations
// have sent, and masks local contents in the same way as those. The engine uses it with Radar.mu held.
type remoteHistory struct {
	conflict.History
	remoteMerger *remoteMerger
}

// Content implements [conflict.History].
func (h remoteHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	rm := h.remoteMerger
	for _, rw := range rm.remotes {
		if content, ok := rw.Contents[id]; ok {
			return content, true, nil
		}
	}
	for _, wt := range rm.worktrees {
		if content, ok := wt.outgoing.Contents[id]; ok {
			return content, true, nil
		}
	}
	local := rm.original(id)
	if worksync.IsDigest(local) {
		return nil, false, rm.whyNotSent(id)
	}
	content, ok, err := rm.local.Content(ctx, local)
	if errors.Is(err, conflict.ErrMissing) {
		err = rm.whyNotSent(id)
	}
	if !ok {
		return nil, false, err
	}
	return maskText(content), true, err
}

// Summary implements [conflict.Summarizer].
func (h remoteHistory) Summary(id conflict.ID) (conflict.Summary, bool) {
	return h.remoteMerger.local.Summary(h.remoteMerger.original(id))
}

// original returns git's id for the digest of a file here. Any other id stays as it is.
func (rm *remoteMerger) original(id conflict.ID) conflict.ID {
	for _, wt := range rm.worktrees {
		if original, ok := wt.outgoing.originals[id]; ok {
			return original
		}
	}
	return id
}

// maskText masks a content's lines, unless it has none.
func maskText(content []byte) []byte {
	if merge.Binary(content) {
		return content
	}
	masked, _ := worksync.MaskLines(content) // the lines of a conflict are checked again before they leave
	return masked
}

// whyNotSent returns the error for a content that is neither local nor sent by another station.
func (rm *remoteMerger) whyNotSent(id conflict.ID) error {
	for _, rw := range rm.remotes {
		if why, ok := rw.omissions()[id]; ok {
			return conflict.UnavailableError{Reason: why}
		}
	}
	return conflict.ErrMissing
}

// omissions returns the reason for each content that the remote checkout has not sent.
func (rw *remoteWork) omissions() map[conflict.ID]conflict.Reason {
	if rw.omitted == nil {
		rw.omitted = map[conflict.ID]conflict.Reason{}
		for _, f := range rw.Manifest.Files {
			if f.Omitted != "" {
				rw.omitted[f.Now.ID], rw.omitted[f.Base.ID] = f.Omitted, f.Omitted
			}
		}
	}
	return rw.omitted
}
