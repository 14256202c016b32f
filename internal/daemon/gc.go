package daemon

import (
	"runtime"
	"runtime/debug"
)

// tuneGC has the heap grow between collections by a quarter of what is live
// plus 16 MB, where the default would double it: a small hub collects less often
// and a large one holds less. The ballast is never touched, so it takes no memory.
func tuneGC() (restore func()) {
	ballast, percent := make([]byte, 64<<20), debug.SetGCPercent(25)
	return func() {
		debug.SetGCPercent(percent)
		runtime.KeepAlive(ballast)
	}
}
