package enrol

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"huddle/internal/repo"
)

// lookupUnmarked is [List.Lookup] among the entries that earlier versions stored. Those
// have no mark, and are named for a path as the user happened to spell it.
func (l List) lookupUnmarked(commonDir string) (Repository, bool) {
	files, _ := os.ReadDir(l.Home.Path(enrolledDir)) // there need be none
	for _, file := range files {
		if strings.Contains(file.Name(), ".") {
			continue
		}
		var r Repository
		err := readEntry(filepath.Join(l.Home.Path(enrolledDir), file.Name()), &r)
		if err == nil && repo.Same(r.CommonDir, commonDir) {
			return l.upgrade(r, commonDir)
		}
	}
	return l.lookupMarked(commonDir) // another process may have just upgraded it
}

// upgrade gives an entry a mark, and the spelling commonDir. It reports false if the
// repository is gone, or another has taken its place.
func (l List) upgrade(r Repository, commonDir string) (Repository, bool) {
	old := l.Home.Entry(enrolledDir, r.CommonDir)
	stored, err := os.Stat(old)
	if err != nil {
		return l.lookupMarked(commonDir)
	}
	if !r.Present() || createdSince(commonDir, stored) {
		return r, false
	}
	next := r
	if known, ok := l.lookupMarked(commonDir); ok { // it was enrolled in two spellings
		next = known
		next.CommonDir = r.CommonDir
	} else { // any process that upgrades it at the same time makes the same mark
		next.Mark = fmt.Sprintf("%s-%d", stored.Name(), stored.ModTime().UnixNano())
	}
	if next, err = l.move(next, commonDir); err != nil { // a repository that is read-only stays enrolled by its path
		return r, r.CommonDir == commonDir
	}
	l.upgradePauses(commonDir)
	_ = remove(old) // if it stays, it is upgraded again
	return next, true
}

// createdSince reports whether the repository at commonDir was made after an entry was
// stored. Git writes the description once, and enrolling names a team in the config.
func createdSince(commonDir string, entry os.FileInfo) bool {
	description, err := os.Stat(filepath.Join(commonDir, "description"))
	if err == nil && !description.ModTime().After(entry.ModTime()) {
		return false
	}
	settings, _ := os.ReadFile(filepath.Join(commonDir, "config")) // without one, it names no team
	return !bytes.Contains(settings, []byte("[huddle]"))
}

// upgradePauses stores the pauses of a repository's worktrees so that they follow a move.
func (l List) upgradePauses(commonDir string) {
	for _, key := range l.pauses() {
		c, _ := repo.Find(key)
		if c.CommonDir != commonDir || pauseKey(key) == key {
			continue
		}
		if l.Pause(key) == nil {
			_ = l.drop(pausedDir, key) // either key pauses it
		}
	}
}
