// Package enrol keeps the list of repositories that Huddle follows on this
// machine, of what is paused, and of the hubs that they have joined.
//
// The list is in the state folder, so that no repository can enrol itself. Each
// entry is a file of its own: a hook learns all it needs from a few look-ups, and
// two commands never write the same file.
//
// A repository is recognised by a [repo.Mark], and not by its path. So its entry
// follows it when it is moved, and does not pass to a copy, or to another repository
// that takes its place.
package enrol

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"huddle/internal/config"
	"huddle/internal/repo"
)

// A List gives access to the enrolments, pauses and bindings that are stored in a state folder.
type List struct{ Home config.Home }

// A Repository is an entry of the list.
type Repository struct {
	CommonDir string `json:"common_dir"`

	// Recorded is the team that enrolling wrote in the git config, if it wrote one.
	Recorded string `json:"recorded,omitempty"`

	// Consent is nil only in an entry from before consent was recorded: see [List.AssumeConsent].
	Consent *Consent `json:"consent,omitempty"`

	// Test is what the person gave huddle init --test.
	Test TestCommand `json:"test,omitzero"`

	// [List.Add] sets the fields below.
	Mark    string    `json:"mark,omitempty"`    // the id of its [repo.Mark]
	FileID  string    `json:"file_id,omitempty"` // of CommonDir; it tells a move from a copy
	Missing time.Time `json:"missing,omitzero"`  // since when it has not been found
}

// Key identifies the repository on this machine, wherever it is moved to.
func (r Repository) Key() string { return cmp.Or(r.Mark, r.CommonDir) }

const (
	enrolledDir = "enrolled"
	entrySuffix = ".json" // which the entries that have no mark lack
)

func (l List) entryFile(mark string) string { return l.Home.Entry(enrolledDir, mark) + entrySuffix }

func (l List) save(r Repository) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return l.write(enrolledDir, l.entryFile(r.Mark), data)
}

// marked returns the entries whose marks the repository at commonDir has. The repository may be only a
// copy of the one that was enrolled.
func (l List) marked(commonDir string) (found []Repository) {
	for _, m := range repo.Marks(commonDir) {
		var r Repository
		if readEntry(l.entryFile(m.ID), &r) == nil {
			found = append(found, r)
		}
	}
	return found
}

// Lookup returns the entry of the repository at commonDir, and whether it has one. If
// the repository has been moved there, Lookup records that.
func (l List) Lookup(commonDir string) (Repository, bool) {
	if commonDir == "" {
		return Repository{}, false
	}
	if r, ok := l.lookupMarked(commonDir); ok {
		return r, true
	}
	return l.lookupUnmarked(commonDir)
}

func (l List) lookupMarked(commonDir string) (Repository, bool) {
	for _, r := range l.marked(commonDir) {
		if r.CommonDir == commonDir {
			return r, true
		}
		if r.movedTo(commonDir) {
			moved, err := l.move(r, commonDir)
			return moved, err == nil
		}
	}
	return Repository{}, false
}

// Enrolled reports whether the checkout's repository is on the list.
func (l List) Enrolled(c repo.Checkout) bool { return l.Holds(c.CommonDir) }

// Follows reports whether the checkout is enrolled, and not paused.
func (l List) Follows(c repo.Checkout) bool { return l.Enrolled(c) && !l.Paused(c) }

// Holds reports whether the repository at commonDir is on the list.
func (l List) Holds(commonDir string) bool {
	_, ok := l.Lookup(commonDir)
	return ok
}

// Lists reports whether an entry is still on the list, wherever its repository is now.
func (l List) Lists(r Repository) bool {
	return exists(l.entryFile(r.Mark)) || l.has(enrolledDir, r.CommonDir)
}

// Add puts a repository on the list, or replaces its entry.
func (l List) Add(r Repository) error {
	old, enrolled := l.Lookup(r.CommonDir)
	if !enrolled && l.recentlyMissing(r.CommonDir) {
		// The pause is that of an earlier repository at this path.
		if err := l.dropPauses(r.CommonDir); err != nil {
			return err
		}
	}
	r.Mark = old.Mark
	if r.Mark == "" {
		r.Mark = rand.Text()
	}
	r.FileID = repo.FileID(r.CommonDir)
	r.Missing = time.Time{}
	if err := repo.AddMark(repo.Mark{ID: r.Mark, CommonDir: r.CommonDir}); err != nil {
		return err
	}
	return l.save(r)
}

// Remove takes a repository off the list.
func (l List) Remove(commonDir string) error {
	err := errors.Join(l.drop(enrolledDir, commonDir), l.dropPauses(commonDir))
	for _, r := range l.marked(commonDir) {
		if r.CommonDir == commonDir {
			err = errors.Join(err, remove(l.entryFile(r.Mark)))
		}
		err = errors.Join(err, repo.RemoveMark(commonDir, r.Mark))
	}
	return err
}

// Repositories returns the entries whose repositories can be found.
func (l List) Repositories() ([]Repository, error) {
	all, err := entries[Repository](l, enrolledDir)
	var found []Repository
	seen := make(map[string]bool)
	for _, r := range all {
		if r, ok := l.locate(r); ok && !seen[r.CommonDir] {
			seen[r.CommonDir] = true
			found = append(found, r)
		}
	}
	return found, err
}
