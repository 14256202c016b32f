package retry_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/retry"
)

func TestDelayDoublesUpToItsLimit(t *testing.T) {
	b := retry.Backoff{First: time.Second, Max: time.Minute}
	for earlier, about := range map[int]time.Duration{
		0: time.Second, 3: 8 * time.Second, 6: time.Minute, 1e9: time.Minute,
	} {
		if got := b.Delay(earlier); got < about*4/5 || got > min(about*6/5, b.Max) {
			t.Errorf("after %d failures the delay is %v, want about %v", earlier, got, about)
		}
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := retry.Backoff{First: time.Second, Max: time.Hour}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if !b.Wait(ctx, 0) || b.Wait(ctx, 10) {
			t.Error("want a short wait to finish, and a long one to be cut short")
		}
	})
}
