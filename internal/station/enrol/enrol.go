// Package enrol keeps the list of repositories that Huddle follows on this
// machine, of what is paused, and of the hubs that they have joined.
//
// The list is in the state folder, so that no repository can enrol itself. Each
// entry is a file named for its path: a hook learns all it needs from three
// look-ups, and two commands never write the same file.
package enrol

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"huddle/internal/atomicfile"
	"huddle/internal/config"
	"huddle/internal/repo"
)

// A List is the one in a state folder.
type List struct{ Home config.Home }

// A Repository is an entry of the list.
type Repository struct {
	CommonDir string `json:"common_dir"`

	// Recorded is the team that enrolling wrote in the git config, if it wrote one.
	Recorded string `json:"recorded,omitempty"`
}

const (
	enrolledDir = "enrolled"
	pausedDir   = "paused"
)

func (l List) has(dir, path string) bool {
	_, err := os.Lstat(l.Home.Entry(dir, path))
	return err == nil
}

func (l List) put(dir, path string, data []byte) error {
	if err := errors.Join(l.Home.Create(), os.MkdirAll(l.Home.Path(dir), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(l.Home.Entry(dir, path), append(data, '\n'), 0o600)
}

func (l List) drop(dir, path string) error {
	if err := os.Remove(l.Home.Entry(dir, path)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Enrolled reports whether the checkout's repository is on the list.
func (l List) Enrolled(c repo.Checkout) bool {
	return c.CommonDir != "" && l.has(enrolledDir, c.CommonDir)
}

// Paused reports whether the checkout, or its whole repository, is paused.
func (l List) Paused(c repo.Checkout) bool {
	return l.has(pausedDir, c.Root) || l.has(pausedDir, c.CommonDir)
}

// Follows reports whether the checkout is enrolled, and not paused.
func (l List) Follows(c repo.Checkout) bool { return l.Enrolled(c) && !l.Paused(c) }

// Holds reports whether a repository is on the list, and still exists.
func (l List) Holds(commonDir string) bool {
	_, err := os.Stat(commonDir)
	return err == nil && l.has(enrolledDir, commonDir)
}

// Add puts a repository on the list.
func (l List) Add(r Repository) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return l.put(enrolledDir, r.CommonDir, data)
}

// Remove takes a repository off the list.
func (l List) Remove(commonDir string) error {
	return errors.Join(l.drop(enrolledDir, commonDir), l.drop(pausedDir, commonDir))
}

// Pause silences a checkout, given its root, or a repository, given its common folder.
func (l List) Pause(path string) error { return l.put(pausedDir, path, []byte(path)) }

// Resume undoes [List.Pause].
func (l List) Resume(path string) error { return l.drop(pausedDir, path) }

// Repositories returns the entries whose repositories still exist.
func (l List) Repositories() ([]Repository, error) {
	all, err := entries[Repository](l, enrolledDir)
	return slices.DeleteFunc(all, func(r Repository) bool {
		_, err := os.Stat(r.CommonDir)
		return err != nil
	}), err
}
