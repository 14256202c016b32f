// Package sleep puts a goroutine to sleep, and rouses one.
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

// Wake signals whoever waits on a channel with room for one, and never blocks.
// Signals that come before the last was taken count as one.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
