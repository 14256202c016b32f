package radar

import (
	"time"
)

// A cpuBudget limits work to a share of one core.
type cpuBudget struct {
	share   float64
	meter   func(work func()) time.Duration
	balance time.Duration
	updated time.Time
}

func newCPUBudget(share float64) cpuBudget { return cpuBudget{share: share, meter: cost} }

// spend runs work and charges its cost, unless the budget is
// overdrawn, and reports whether it did.
func (a *cpuBudget) spend(work func()) bool {
	const (
		maxSaved = 2 * pollInterval
		maxDebt  = 5 * time.Minute // so that one expensive read does not stop searches for long
	)
	now := time.Now()
	earned := func(d time.Duration) time.Duration { return time.Duration(float64(d) * a.share) }
	a.balance = min(a.balance+earned(now.Sub(a.updated)), earned(maxSaved))
	a.updated = now
	if a.balance <= 0 {
		return false
	}
	a.balance = max(a.balance-a.meter(work), -earned(maxDebt))
	return true
}

// cost runs work and returns the processor time that it used. The time that
// passes overstates that on a busy machine, and the process's usage overstates it
// in a busy process, so it takes the lesser.
func cost(work func()) time.Duration {
	start := time.Now()
	before, known := ProcessorTime()
	work()
	if after, _ := ProcessorTime(); known {
		return min(time.Since(start), after-before)
	}
	return time.Since(start)
}
