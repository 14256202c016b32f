package store

import "sync"

// A broadcast tells any number of listeners that something has happened. The zero value is usable.
type broadcast struct {
	mu      sync.Mutex
	pending chan struct{}
}

// next returns a channel that the next call of tell closes.
func (n *broadcast) next() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending == nil {
		n.pending = make(chan struct{})
	}
	return n.pending
}

func (n *broadcast) notify() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending != nil {
		close(n.pending)
		n.pending = nil
	}
}
