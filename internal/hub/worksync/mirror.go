package worksync

import (
	"maps"
	"slices"

	"huddle/internal/fault"
)

// A Mirror is a station's copy of the others' work, of at most [MaxTeamBytes]. The zero
// value is empty. It is not safe for concurrent use.
type Mirror struct {
	workSet workSet
	cached  Contents // the previous stream's contents, kept until this stream's first round ends

	withdrawn map[Source]bool // the sources that have withdrawn work during this stream
}

// Subscribe readies the mirror for a new stream, and returns the request for it.
func (m *Mirror) Subscribe(source Source) Subscription {
	if m.cached == nil {
		m.cached = m.workSet.contents
	}
	m.workSet = newWorkSet()
	m.withdrawn = map[Source]bool{}
	return Subscription{Source: source, Have: slices.Collect(maps.Keys(m.cached))}
}

// Apply applies the next message of a feed. After an error, the caller must subscribe again.
func (m *Mirror) Apply(n News) error {
	switch {
	case n.Current:
		m.cached = nil
		return nil
	case n.Manifest == nil:
		m.workSet.remove(n.Key)
		m.withdrawn[n.Key.Source] = true
		return nil
	}
	sent, err := n.Delta.expand(m.workSet.works[n.Key], SharedWork{Manifest: n.Manifest, Contents: n.Contents})
	if err != nil {
		return err
	}
	if err := sent.check(); err != nil {
		return err
	}
	contents, missing := collectContents(sent.Manifest, m.workSet.contents, sent.Contents, m.cached)
	if len(missing) > 0 {
		return fault.New(fault.Invalid, "the hub sent a manifest without the content %s", missing[0])
	}
	m.workSet.put(n.Key, SharedWork{Manifest: sent.Manifest, Contents: contents, Offline: n.Offline})
	// A round adds before it withdraws, so for a moment the mirror may hold more than the hub.
	if m.workSet.bytes > MaxTeamBytes+MaxMemberBytes {
		return fault.New(fault.Limit, "the hub sent more than the %d MiB that a team may share", MaxTeamBytes>>20)
	}
	return nil
}

// Works returns the other sources' work. It is complete only at the end of a round.
func (m *Mirror) Works() map[Key]SharedWork { return maps.Clone(m.workSet.works) }
