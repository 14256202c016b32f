package radar

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCPUBudgetKeepsToItsShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const price = 50 * time.Millisecond
		a, start := cpuBudget{share: 0.01, meter: func(func()) time.Duration { return price }}, time.Now()
		var spent time.Duration
		for time.Since(start) < time.Hour {
			for a.spend(nil) {
				spent += price
			}
			time.Sleep(pollInterval)
		}
		if want := time.Hour / 100; (spent - want).Abs() > 2*price {
			t.Errorf("spent %v in an hour; want %v", spent, want)
		}
	})
}
