package mcp

import "sync"

// A parcel holds the leases of a response until its transport knows whether the
// response was sent.
type parcel struct {
	mu      sync.Mutex
	leases  []func(carried bool)
	settled bool
}

func (p *parcel) add(settle func(carried bool)) {
	p.mu.Lock()
	late := p.settled
	if !late {
		p.leases = append(p.leases, settle)
	}
	p.mu.Unlock()
	if late { // the caller has given up
		settle(false)
	}
}

func (p *parcel) empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.leases) == 0
}

func (p *parcel) settle(carried bool) {
	p.mu.Lock()
	leases := p.leases
	p.leases, p.settled = nil, true
	p.mu.Unlock()
	for _, settle := range leases {
		settle(carried)
	}
}
