package checkout

import (
	"io/fs"
	"os"
	"time"
)

// clockTick is how far the times that a file system gives to files can lag.
const clockTick = 20 * time.Millisecond

// A FileStat is a file's metadata, kept to tell later whether the file has changed without read it.
// The zero FileStat describes a file that does not exist.
type FileStat struct {
	info fs.FileInfo
	racy bool // taken so soon after a write that another could leave the same time
}

// Stat returns the metadata of the file at path, following symbolic links.
func Stat(path string) FileStat { return newFileStat(os.Stat(path)) }

// StatOf returns the FileStat for metadata that has just been read, which is nil if there is no file.
func StatOf(info fs.FileInfo) FileStat {
	if info == nil {
		return FileStat{}
	}
	return newFileStat(info, nil)
}

func newFileStat(info fs.FileInfo, err error) FileStat {
	if err != nil {
		return FileStat{}
	}
	tick := clockTick
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second // the file system keeps whole seconds, or pairs of them
	}
	return FileStat{info: info, racy: time.Since(info.ModTime()).Abs() < tick}
}

// Matches reports whether the file is certain not to have changed between s and later.
func (s FileStat) Matches(later FileStat) bool {
	if s.info == nil || later.info == nil {
		return s.info == nil && later.info == nil
	}
	return !s.racy &&
		s.info.ModTime().Equal(later.info.ModTime()) &&
		s.info.Size() == later.info.Size() &&
		s.info.Mode() == later.info.Mode() &&
		os.SameFile(s.info, later.info)
}

func (s FileStat) isRegular() bool { return s.info != nil && s.info.Mode().IsRegular() }

// writtenSince reports whether the file may have been written between then and now.
func (s FileStat) writtenSince(then time.Time) bool {
	return s.info != nil && s.info.ModTime().After(then.Add(-clockTick)) && s.info.ModTime().Before(time.Now())
}

// FileStats remembers the metadata, by path, of the files that a cached result depends on.
type FileStats map[string]FileStat

// Check reports whether the files are as they were when last checked, and
// remembers them as they are now. A file seen for the first time is unchanged.
func (s FileStats) Check(paths ...string) bool {
	same := true
	for _, path := range paths {
		now := Stat(path)
		if before, ok := s[path]; ok && !before.Matches(now) {
			same = false
		}
		s[path] = now
	}
	return same
}

// Unchanged reports whether every file is as it was when last checked.
func (s FileStats) Unchanged() bool {
	for path, before := range s {
		if !before.Matches(Stat(path)) {
			return false
		}
	}
	return true
}
