package enrol

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"huddle/internal/repo"
)

// pausedDir holds a file for each pause, with its key. The key of a repository is its
// common folder, and that of a checkout is given by [checkoutKey].
const pausedDir = "paused"

// checkoutKey returns the key of one checkout's pause. It does not use the checkout's path, so that
// the pause survives a move.
func checkoutKey(commonDir, id string) string { return filepath.Join(commonDir, "checkouts", id) }

// pauseKey returns the key for a checkout's root or a repository's common folder.
func pauseKey(path string) string {
	if c, ok := repo.Find(path); ok && repo.Same(c.Root, path) {
		return checkoutKey(c.CommonDir, c.ID())
	}
	return path
}

// Paused reports whether the checkout, or its whole repository, is paused.
func (l List) Paused(c repo.Checkout) bool {
	if c.GitDir == "" {
		found, _ := repo.Find(c.Root)
		if found.Root != c.Root || found.Root == "" {
			return l.has(pausedDir, c.Root) || l.has(pausedDir, c.CommonDir)
		}
		c = found
	}
	return l.PausedAt(c.CommonDir, c.ID(), c.Root)
}

// PausedAt is [List.Paused] for the checkout with a [repo.Checkout.ID], which need no longer
// be at root. Earlier versions stored a pause under the root.
func (l List) PausedAt(commonDir, id, root string) bool {
	return l.has(pausedDir, commonDir) || l.has(pausedDir, checkoutKey(commonDir, id)) || l.has(pausedDir, root)
}

// Pause silences a checkout, given its root, or a repository, given its common folder.
func (l List) Pause(path string) error {
	key := pauseKey(path)
	return l.put(pausedDir, key, []byte(key))
}

// Resume undoes [List.Pause].
func (l List) Resume(path string) error {
	return errors.Join(l.drop(pausedDir, pauseKey(path)), l.drop(pausedDir, path))
}

// pauses returns the keys of all the pauses that can be read.
func (l List) pauses() (keys []string) {
	files, _ := os.ReadDir(l.Home.Path(pausedDir)) // there need be none
	for _, file := range files {
		if key, err := os.ReadFile(filepath.Join(l.Home.Path(pausedDir), file.Name())); err == nil {
			keys = append(keys, strings.TrimSuffix(string(key), "\n"))
		}
	}
	return keys
}

// movePauses keeps a repository and its checkouts paused when its common folder changes.
func (l List) movePauses(from, to string) error {
	if from == to {
		return nil
	}
	for _, key := range l.pauses() {
		if rest, inside := cutFolder(key, from); inside {
			if err := l.put(pausedDir, to+rest, []byte(to+rest)); err != nil {
				return err
			}
		}
	}
	return l.dropPauses(from)
}

// dropPauses resumes a repository and all its checkouts.
func (l List) dropPauses(commonDir string) (err error) {
	for _, key := range l.pauses() {
		if _, inside := cutFolder(key, commonDir); inside {
			err = errors.Join(err, l.drop(pausedDir, key))
		}
	}
	return err
}
