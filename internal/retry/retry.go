// Package retry spaces out the attempts at something that fails.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"

	"huddle/internal/sleep"
)

// A Backoff is a delay that doubles with each failure in a row, from First up to Max.
// Each delay varies by up to a fifth, so that many callers do not all come back at once.
type Backoff struct {
	First, Max time.Duration
}

// Delay returns how long to wait after a failure that follows so many earlier ones.
func (b Backoff) Delay(earlier int) time.Duration {
	const mostDoublings = 32
	delays := backoff.ExponentialBackOff{
		InitialInterval:     b.First,
		MaxInterval:         b.Max,
		Multiplier:          2,
		RandomizationFactor: 0.2,
	}
	for range min(earlier, mostDoublings) {
		delays.NextBackOff()
	}
	return min(delays.NextBackOff(), b.Max)
}

// Wait sleeps for [Backoff.Delay], and reports false if ctx ends first.
func (b Backoff) Wait(ctx context.Context, earlier int) bool {
	return sleep.For(ctx, b.Delay(earlier))
}
