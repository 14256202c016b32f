package radar

import (
	"context"
	"errors"

	"huddle/internal/conflict"
	"huddle/internal/conflict/merge"
	"huddle/internal/hub/worksync"
)

// guestHistory gives a crossing's engine the contents that other stations have sent, and
// this clone's own masked as those are. The engine uses it with Radar.mu held.
type guestHistory struct {
	conflict.History
	crossing *crossing
}

// Content implements [conflict.History].
func (h guestHistory) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	x := h.crossing
	for _, g := range x.guests {
		if content, ok := g.Contents[id]; ok {
			return content, true, nil
		}
	}
	for _, t := range x.tracks {
		if content, ok := t.packed.Contents[id]; ok {
			return content, true, nil
		}
	}
	local := x.original(id)
	if worksync.IsDigest(local) {
		return nil, false, x.whyNotSent(id)
	}
	content, ok, err := x.local.Content(ctx, local)
	if errors.Is(err, conflict.ErrMissing) {
		err = x.whyNotSent(id)
	}
	if !ok {
		return nil, false, err
	}
	return maskText(content), true, err
}

// Summary implements [conflict.Summarizer].
func (h guestHistory) Summary(id conflict.ID) (conflict.Summary, bool) {
	return h.crossing.local.Summary(h.crossing.original(id))
}

// original returns git's id for the digest of a file here. Any other id stays as it is.
func (x *crossing) original(id conflict.ID) conflict.ID {
	for _, t := range x.tracks {
		if original, ok := t.packed.originals[id]; ok {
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

// whyNotSent returns the error for a content that is neither here nor in a parcel.
func (x *crossing) whyNotSent(id conflict.ID) error {
	for _, g := range x.guests {
		if why, ok := g.omissions()[id]; ok {
			return conflict.UnavailableError{Reason: why}
		}
	}
	return conflict.ErrMissing
}

// omissions returns the reason for each content that the guest has not sent.
func (g *guest) omissions() map[conflict.ID]conflict.Reason {
	if g.omitted == nil {
		g.omitted = map[conflict.ID]conflict.Reason{}
		for _, f := range g.Manifest.Files {
			if f.Omitted != "" {
				g.omitted[f.Now.ID], g.omitted[f.Base.ID] = f.Omitted, f.Omitted
			}
		}
	}
	return g.omitted
}
