package mcp

import "sync"

// A delivery tracks whether one response reaches its caller. It holds what must be settled once the
// transport knows: leases on alerts, and pending results.
type delivery struct {
	mu        sync.Mutex
	callbacks []func(carried bool)
	settled   bool
}

// add has settle called once the outcome is known. If it is known already, the caller has
// given up, and settle is called at once.
func (d *delivery) add(settle func(carried bool)) {
	d.mu.Lock()
	late := d.settled
	if !late {
		d.callbacks = append(d.callbacks, settle)
	}
	d.mu.Unlock()
	if late {
		settle(false)
	}
}

func (d *delivery) empty() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.callbacks) == 0
}

func (d *delivery) settle(carried bool) {
	d.mu.Lock()
	callbacks := d.callbacks
	d.callbacks = nil
	d.settled = true
	d.mu.Unlock()
	for _, settle := range callbacks {
		settle(carried)
	}
}
