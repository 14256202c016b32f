package checkout

import (
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"
)

// A Budget is a number of watched folders, to be shared by the [Watcher]s of a
// process.
type Budget struct{ folders *semaphore.Weighted }

// NewBudget returns a Budget of so many folders.
func NewBudget(folders int) *Budget { return &Budget{semaphore.NewWeighted(int64(folders))} }

// SystemBudget returns a Budget that leaves half of the user's inotify watches
// to editors and build tools. Where there is no inotify it allows none: kqueue
// takes a descriptor for every file, and on Windows a watched folder keeps its
// parents from being renamed.
func SystemBudget() *Budget {
	if runtime.GOOS != "linux" {
		return NewBudget(0)
	}
	limit := 8192 // the lowest default
	if text, err := os.ReadFile("/proc/sys/fs/inotify/max_user_watches"); err == nil {
		if n, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			limit = n
		}
	}
	return NewBudget(limit / 2)
}

func (b *Budget) acquire(folders int) bool { return b.folders.TryAcquire(int64(folders)) }

func (b *Budget) release(folders int) { b.folders.Release(int64(folders)) }
