// Package sleep provides a sleep that a context can end, and a wake-up signal that never blocks.
package sleep

import (
	"context"
	"time"
)

// For sleeps for d, and reports false if ctx ends first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Wake sends on a channel that has a buffer of one, and never blocks. Signals that are
// sent before the receiver has taken the first count as one.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
