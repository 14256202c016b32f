package version

import (
	"os"

	"golang.org/x/mod/semver"
)

// A Build tells one installed copy of Huddle from another.
type Build struct {
	Version  string `json:"version"`
	Program  string `json:"program"`  // the path of its file
	Modified int64  `json:"modified"` // when that was written, in Unix nanoseconds
	Size     int64  `json:"size"`
}

// Installed describes this program's file as it is now. In a process that was started
// before an upgrade, that is the new file with the old version.
func Installed() Build {
	b := Build{Version: String()}
	b.Program, _ = os.Executable() // it works on every system that Huddle is built for
	if info, err := os.Stat(b.Program); err == nil {
		b.Modified = info.ModTime().UnixNano()
		b.Size = info.Size()
	}
	return b
}

// Supersedes reports whether b should take over from a running build: it is a
// later version or, where versions cannot tell, has been put in the other's place.
func (b Build) Supersedes(running Build) bool {
	// The same file never supersedes itself, whatever the versions say. Otherwise a process
	// that has outlived an upgrade would restart the new hub over and over.
	sameFile := b.Program == running.Program && b.Modified == running.Modified && b.Size == running.Size
	if b.Size == 0 || sameFile {
		return false
	}
	// Only builds from before the first numbered release lack a version, and Compare puts those first.
	if order := semver.Compare(b.Version, running.Version); semver.IsValid(b.Version) && order != 0 {
		return order > 0
	}
	return b.Program == running.Program
}
