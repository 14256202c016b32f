package checkout

import (
	"maps"
	"time"
)

const (
	// rereadRate is how many bytes a second may go on hashing one large file over and
	// over. That is about 1% of a core.
	rereadRate = 4 << 20
	// maxRereadDelay is the longest that a change to a large file goes unread.
	maxRereadDelay = time.Minute
)

// A throttle limits how often large files are read, by path, so that a log that grows
// all day costs little whatever its size. Until a file is read again, it keeps the
// version that it last had.
type throttle map[string]delay

// A delay is the time during which one file is not read again.
type delay struct {
	until   time.Time
	skipped bool // a read has left the file out
}

// noteRead starts the delay of a file that has just been read, if it is large.
func (t throttle) noteRead(rel string, size int64) {
	if size <= largeFile {
		delete(t, rel)
		return
	}
	wait := time.Duration(float64(size) / rereadRate * float64(time.Second))
	t[rel] = delay{until: time.Now().Add(min(wait, maxRereadDelay))}
}

// keepOnly forgets the files that are no longer dirty.
func (t throttle) keepOnly(dirty map[string]*File) {
	maps.DeleteFunc(t, func(rel string, _ delay) bool { return dirty[rel] == nil || !dirty[rel].IsRegular() })
}

// throttled reports whether a read is to leave a file out, and notes it if so. A file
// that has been deleted or has become small is never left out.
func (r *Reader) throttled(rel string) bool {
	d, ok := r.throttle[rel]
	if !ok {
		return false
	}
	now := r.stat(rel)
	d.skipped = time.Now().Before(d.until) && now.isRegular() && now.info.Size() > largeFile
	r.throttle[rel] = d
	return d.skipped
}

// Unthrottle lifts the throttle on the paths, so that the next read includes them however large they
// are.
func (r *Reader) Unthrottle(paths []string) {
	for _, rel := range paths {
		delete(r.throttle, rel)
	}
}

// Overdue returns the large files that a read has left out, and that may now be read.
func (r *Reader) Overdue() (paths []string) {
	for rel, d := range r.throttle {
		if d.skipped && !time.Now().Before(d.until) {
			paths = append(paths, rel)
		}
	}
	return paths
}
