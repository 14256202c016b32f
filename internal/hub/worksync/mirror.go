package worksync

import (
	"maps"
	"slices"

	"huddle/internal/fault"
)

// A SharedWork is a manifest with all of its contents. It must not be changed.
type SharedWork struct {
	Manifest *Manifest
	Contents Contents
	Offline  bool // its station is out of reach, and may have changed it since
}

// size is roughly the memory that it takes.
func (p SharedWork) size() int {
	if p.Manifest == nil {
		return 0
	}
	return p.Manifest.size() + p.Contents.size()
}

// A Mirror is a station's copy of the others' work, of at most [MaxTeamBytes]. The zero
// value is empty. It is not safe for concurrent use.
type Mirror struct {
	shelf shelf
	had   Contents // from the last stream, until this one's first round ends
}

// Subscribe readies the mirror for a new stream, and returns the request for it.
func (m *Mirror) Subscribe(source Source) Subscription {
	if m.had == nil {
		m.had = m.shelf.contents
	}
	m.shelf = newShelf()
	return Subscription{Source: source, Have: slices.Collect(maps.Keys(m.had))}
}

// Apply takes in the next of a stream. After an error, the stream is of no more use.
func (m *Mirror) Apply(n News) error {
	switch {
	case n.Current:
		m.had = nil
		return nil
	case n.Manifest == nil:
		m.shelf.remove(n.Key)
		return nil
	}
	sent, err := n.Delta.expand(m.shelf.parcels[n.Key], SharedWork{Manifest: n.Manifest, Contents: n.Contents})
	if err != nil {
		return err
	}
	if err := sent.check(); err != nil {
		return err
	}
	contents, missing := gather(sent.Manifest, m.shelf.contents, sent.Contents, m.had)
	if len(missing) > 0 {
		return fault.New(fault.Invalid, "the hub sent a manifest without the content %s", missing[0])
	}
	m.shelf.put(n.Key, SharedWork{Manifest: sent.Manifest, Contents: contents, Offline: n.Offline})
	// A round adds before it withdraws, so for a moment the mirror may hold more than the hub.
	if m.shelf.bytes > MaxTeamBytes+MaxMemberBytes {
		return fault.New(fault.Limit, "the hub sent more than the %d MiB that a team may share", MaxTeamBytes>>20)
	}
	return nil
}

// Parcels returns the others' work, which is whole once a round has ended.
func (m *Mirror) Works() map[Key]SharedWork { return maps.Clone(m.shelf.parcels) }
