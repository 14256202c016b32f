package worksync

import (
	"maps"
	"slices"
	"sync"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// An Encoder turns one station's updates, or one feed's messages, into deltas before they cross a
// network. It must come after any filter, because a filter needs whole manifests and contents. It
// remembers only the last work sent for each checkout, so it holds no more than the receiver does. The
// zero value is ready, and it is safe for concurrent use.
type Encoder struct {
	mu   sync.Mutex
	sent map[Key]SharedWork // holds only the contents that were sent through this Encoder
}

// Publish encodes an update and passes it to send, which must reach [Store.Publish]. If the hub has
// lost the work that the delta builds on, the update is sent again in full.
func (e *Encoder) Publish(u Update, send func(Update) ([]conflict.ID, error)) ([]conflict.ID, error) {
	e.forget(func(k Key) bool { return k.Source == u.Source && !slices.Contains(u.Checkouts, k.Checkout) })
	if u.Manifest == nil || u.Delta != nil { // a replica passes on what a station has encoded
		return send(u)
	}
	k := Key{u.Source, u.Manifest.Checkout}
	next := SharedWork{Manifest: u.Manifest, Contents: u.Contents}
	sendAgainst := func(last SharedWork) ([]conflict.ID, error) {
		short, delta := encodeDelta(last, next)
		u.Manifest = short.Manifest
		u.Contents = short.Contents
		u.Delta = delta
		return send(u)
	}
	missing, err := sendAgainst(e.last(k))
	if fault.KindOf(err) == fault.NotFound {
		e.forget(func(other Key) bool { return other == k })
		missing, err = sendAgainst(SharedWork{})
	}
	if err == nil && len(missing) == 0 {
		e.remember(k, next)
	}
	return missing, err
}

// News encodes the next message of a feed.
func (e *Encoder) News(n News) News {
	if n.Current || n.Delta != nil { // another replica has encoded it
		return n
	}
	if n.Manifest == nil {
		e.forget(func(k Key) bool { return k == n.Key })
		return n
	}
	next := SharedWork{Manifest: n.Manifest, Contents: n.Contents}
	short, delta := encodeDelta(e.last(n.Key), next)
	e.remember(n.Key, next)
	n.Manifest = short.Manifest
	n.Contents = short.Contents
	n.Delta = delta
	return n
}

func (e *Encoder) last(k Key) SharedWork {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sent[k]
}

func (e *Encoder) remember(k Key, p SharedWork) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sent == nil {
		e.sent = map[Key]SharedWork{}
	}
	p.Contents, _ = collectContents(
		p.Manifest,
		p.Contents,
		e.sent[k].Contents,
	) // the receiver had the rest from elsewhere
	e.sent[k] = p
}

func (e *Encoder) forget(gone func(Key) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.sent, func(k Key, _ SharedWork) bool { return gone(k) })
}
