package exchange

import (
	"maps"
	"slices"

	"huddle/internal/fault"
)

// A Parcel is a manifest with all of its contents. It must not be changed.
type Parcel struct {
	Manifest *Manifest
	Contents Contents
}

// A Mirror is a station's copy of the others' work. The zero value is empty. It is
// not safe for concurrent use.
type Mirror struct {
	shelf   shelf
	parcels map[Key]Parcel
	had     Contents // from the last stream, until this one's first round ends
}

// Subscribe readies the mirror for a new stream, and returns the request for it.
func (m *Mirror) Subscribe(source Source) Subscription {
	if m.had == nil {
		m.had = m.shelf.contents
	}
	m.shelf, m.parcels = newShelf(), map[Key]Parcel{}
	return Subscription{Source: source, Have: slices.Collect(maps.Keys(m.had))}
}

// Apply takes in the next of a stream. After an error, the stream is of no more use.
func (m *Mirror) Apply(n News) error {
	switch {
	case n.Current:
		m.had = nil
		return nil
	case n.Manifest == nil:
		m.shelf.put(n.Key, nil, nil)
		delete(m.parcels, n.Key)
		return nil
	}
	if err := (Update{Manifest: n.Manifest, Contents: n.Contents}).check(); err != nil {
		return err
	}
	contents, missing := m.shelf.gather(n.Manifest, n.Contents, m.had)
	if len(missing) > 0 {
		return fault.New(fault.Invalid, "the hub sent a manifest without the content %s", missing[0])
	}
	m.shelf.put(n.Key, n.Manifest, contents)
	m.parcels[n.Key] = Parcel{n.Manifest, contents}
	return nil
}

// Parcels returns the others' work, which is whole once a round has ended.
func (m *Mirror) Parcels() map[Key]Parcel { return maps.Clone(m.parcels) }
