package sleep_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"huddle/internal/sleep"
)

func TestForEndsWithItsTimeOrItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
		defer cancel()
		start := time.Now()
		if whole := sleep.For(ctx, 2*time.Hour); !whole || time.Since(start) != 2*time.Hour {
			t.Errorf("the first sleep gave %v at %v", whole, time.Since(start))
		}
		if whole := sleep.For(ctx, 2*time.Hour); whole || time.Since(start) != 3*time.Hour {
			t.Errorf("the second sleep gave %v at %v", whole, time.Since(start))
		}
	})
}

func TestRouseNeverBlocks(t *testing.T) {
	c := make(chan struct{}, 1)
	sleep.Wake(c)
	sleep.Wake(c)
	if len(c) != 1 {
		t.Errorf("%d signals wait, want 1", len(c))
	}
}
