package store

import "sync"

// A news tells any number of listeners that something has happened. The zero value is usable.
type news struct {
	mu      sync.Mutex
	pending chan struct{}
}

// next returns a channel that the next call of tell closes.
func (n *news) next() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending == nil {
		n.pending = make(chan struct{})
	}
	return n.pending
}

func (n *news) tell() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending != nil {
		close(n.pending)
		n.pending = nil
	}
}
