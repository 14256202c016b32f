package worksync

import (
	"maps"
	"slices"
	"sync"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// An Encoder turns one station's updates, or one stream's news, into deltas on their way
// to a network. It comes after any filter, which must see whole manifests and contents.
// It remembers the last parcel that was sent for each checkout, so it holds no more than
// the receiver does. The zero value is ready, and it is safe for concurrent use.
type Encoder struct {
	mu   sync.Mutex
	sent map[Key]SharedWork // with only the contents that passed through here
}

// Publish sends an update with a function that reaches [Store.Publish]. If the hub has
// lost what the delta is against, the update is sent again without that.
func (e *Encoder) Publish(u Update, send func(Update) ([]conflict.ID, error)) ([]conflict.ID, error) {
	e.forget(func(k Key) bool { return k.Source == u.Source && !slices.Contains(u.Checkouts, k.Checkout) })
	if u.Manifest == nil || u.Delta != nil { // a replica passes on what a station has encoded
		return send(u)
	}
	k, next := Key{u.Source, u.Manifest.Checkout}, SharedWork{Manifest: u.Manifest, Contents: u.Contents}
	sendAgainst := func(last SharedWork) ([]conflict.ID, error) {
		short, delta := shorten(last, next)
		u.Manifest, u.Contents, u.Delta = short.Manifest, short.Contents, delta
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

// News returns the next of a stream as it is to be sent.
func (e *Encoder) News(n News) News {
	if n.Current || n.Delta != nil { // another replica has encoded it
		return n
	}
	if n.Manifest == nil {
		e.forget(func(k Key) bool { return k == n.Key })
		return n
	}
	next := SharedWork{Manifest: n.Manifest, Contents: n.Contents}
	short, delta := shorten(e.last(n.Key), next)
	e.remember(n.Key, next)
	n.Manifest, n.Contents, n.Delta = short.Manifest, short.Contents, delta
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
	p.Contents, _ = gather(p.Manifest, p.Contents, e.sent[k].Contents) // the receiver had the rest from elsewhere
	e.sent[k] = p
}

func (e *Encoder) forget(gone func(Key) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.sent, func(k Key, _ SharedWork) bool { return gone(k) })
}
