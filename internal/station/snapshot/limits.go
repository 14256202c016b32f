package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"
)

const (
	// maxFileBytes is the size of the largest file that is saved.
	maxFileBytes = 32 << 20
	// maxSnapshotBytes bounds the files of one snapshot, apart from those that agents have edited.
	maxSnapshotBytes = 256 << 20
	// maxUntracked is the most untracked files that a folder may hold and still be saved. More than that
	// are a build's output or a download that nobody has told git to ignore.
	maxUntracked = 2_000
	// massDeletion is how many files deleted at once suggest that the whole checkout is being removed, and
	// removalTime is how long it is then given to go.
	massDeletion = 50
	removalTime  = time.Second
	// maxSkips is the most skipped paths that a snapshot names.
	maxSkips = 20
)

var (
	tooLarge   = fmt.Sprintf("over %d MB", maxFileBytes>>20)
	noRoom     = fmt.Sprintf("the snapshot is over %d MB", maxSnapshotBytes>>20)
	tooCrowded = fmt.Sprintf("over %d untracked files; those that agents edit are saved", maxUntracked)
)

const unreadable = "it cannot be read"

// crowdedFolders returns the deepest folders that hold too many of the untracked files. A file counts
// for only one of them, so a crowded folder does not take its parent with it.
func crowdedFolders(untracked []string) map[string]bool {
	crowded := map[string]bool{}
	if len(untracked) <= maxUntracked {
		return crowded
	}
	counts := map[string]int{}
	for _, file := range untracked {
		counts[path.Dir(file)]++
	}
	for _, dir := range slices.Collect(maps.Keys(counts)) {
		for ; dir != "."; dir = path.Dir(dir) {
			counts[dir] += 0 // so that the folders between are listed too
		}
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, dir := range slices.SortedFunc(maps.Keys(counts), longestFirst) {
		switch {
		case dir == ".":
		case counts[dir] > maxUntracked:
			crowded[dir] = true
		default:
			counts[path.Dir(dir)] += counts[dir]
		}
	}
	return crowded
}

// inAny reports whether a file is below one of the folders.
func inAny(folders map[string]bool, file string) bool {
	for dir := path.Dir(file); len(folders) > 0 && dir != "."; dir = path.Dir(dir) {
		if folders[dir] {
			return true
		}
	}
	return false
}

// A rateLimit spaces out the saves of one file that keeps changing, such as a log. Each save runs up a
// debt of time, which grows with the file's size, and the next waits only once that is over a minute.
// The zero value allows a save.
type rateLimit struct{ paidOff time.Time }

const (
	allowedDebt  = time.Minute
	debtPerSave  = 5 * time.Second
	bytesPerDebt = 64 << 10 // for each second
)

func (l *rateLimit) charge(now time.Time, size int64) {
	if l.paidOff.Before(now) {
		l.paidOff = now
	}
	l.paidOff = l.paidOff.Add(debtPerSave + time.Duration(size/bytesPerDebt)*time.Second)
}

// next returns when the file may be saved again.
func (l *rateLimit) next() time.Time { return l.paidOff.Add(-allowedDebt) }
