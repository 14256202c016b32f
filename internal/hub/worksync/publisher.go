package worksync

import (
	"errors"
	"maps"
	"slices"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// A Publisher keeps a hub up to date with one source's work, sending only what has
// changed. A hub that may have lost it needs a new Publisher. It is not safe for
// concurrent use.
type Publisher struct {
	Source Source
	Send   func(Update) (missing []conflict.ID, err error) // reaches [Store.Publish]

	sent    map[string]SharedWork // by checkout; nil until the hub has had a list
	refused map[string]int64      // the revisions that the hub had no room for
}

// Publish makes works the whole of what the source shares. If the hub refuses one checkout, the others
// are still sent. The refused one is published as skipped, so that nobody goes on merging its earlier
// work, and is tried again once it has changed.
func (p *Publisher) Publish(works []SharedWork) error {
	checkouts := make([]string, len(works))
	for i, work := range works {
		checkouts[i] = work.Manifest.Checkout
	}
	gone := func(checkout string) bool { return !slices.Contains(checkouts, checkout) }
	if p.sent == nil || slices.ContainsFunc(slices.Collect(maps.Keys(p.sent)), gone) {
		if _, err := p.Send(Update{Source: p.Source, Checkouts: checkouts}); err != nil {
			return err
		}
		if p.sent == nil {
			p.sent = map[string]SharedWork{}
		}
		maps.DeleteFunc(p.sent, func(checkout string, _ SharedWork) bool { return gone(checkout) })
		p.refused = map[string]int64{}
	}
	var refusals error
	for _, work := range works {
		m := work.Manifest
		last := p.sent[work.Manifest.Checkout]
		sameRevision := last.Manifest != nil && last.Manifest.Revision == m.Revision
		current := sameRevision && last.Manifest.Skipped == m.Skipped
		if current || p.refused[m.Checkout] == m.Revision {
			continue
		}
		err := p.send(checkouts, work, last)
		switch {
		case err == nil:
			p.sent[m.Checkout] = work
		case isRefusal(err):
			p.refused[m.Checkout] = m.Revision
			refusals = errors.Join(refusals, err)
			if err := p.skip(checkouts, m); err != nil {
				return err
			}
		default:
			return err
		}
	}
	return refusals
}

func isRefusal(err error) bool {
	return fault.KindOf(err) == fault.Limit || fault.KindOf(err) == fault.Invalid
}

// skip tells the hub that a checkout's work did not fit.
func (p *Publisher) skip(checkouts []string, m *Manifest) error {
	skipped := SharedWork{Manifest: &Manifest{
		Checkout: m.Checkout, Name: m.Name, Revision: m.Revision, Lineage: m.Lineage, Skipped: conflict.NoRoom,
	}}
	err := p.send(checkouts, skipped, SharedWork{})
	switch {
	case err == nil:
		p.sent[m.Checkout] = skipped
	case !isRefusal(err):
		delete(p.refused, m.Checkout)
		return err
	}
	return nil
}

// send publishes one checkout's work. Contents that are new since last are included at once, so that
// an edit takes one round trip. The first time, the hub is asked which contents it lacks.
func (p *Publisher) send(checkouts []string, work, last SharedWork) error {
	u := Update{Source: p.Source, Checkouts: checkouts, Manifest: work.Manifest, Contents: Contents{}}
	for id, content := range work.Contents {
		if _, held := last.Contents[id]; !held && last.Manifest != nil && last.Manifest.Skipped == "" {
			u.Contents[id] = content
		}
	}
	// The hub may lose contents between attempts. The loop still ends, because each attempt adds some.
	for {
		missing, err := p.Send(u)
		if err != nil || len(missing) == 0 {
			return err
		}
		before := len(u.Contents)
		for _, id := range missing {
			if content, ok := work.Contents[id]; ok {
				u.Contents[id] = content
			}
		}
		if len(u.Contents) == before {
			return fault.New(
				fault.Invalid,
				"the hub asks for a content that it has been sent, or that %s does not have",
				u.Manifest.Name,
			)
		}
	}
}
