// Package conflict works out where the work in several checkouts would conflict
// if git merged it, and keeps that answer up to date as the work changes.
//
// It does no I/O. A checkout is described by a [Work]: the commit at which it
// left the trunk, and the version of each file that it has changed since.
// Contents and past versions come through a [History], and only for files that
// two sides have both changed.
package conflict

import (
	"context"
	"time"

	"huddle/internal/layered"
)

// Trunk is the [Work.Checkout] of the trunk.
const Trunk = ""

// A Commit is a commit's hash. The empty Commit holds no files.
type Commit string

// An ID is the hash that git gives to a content.
type ID string

// A Mode is the type of a file, as git records it.
type Mode uint32

// The modes that git knows.
const (
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Symlink    Mode = 0o120000
	Submodule  Mode = 0o160000
	Folder     Mode = 0o040000
)

// A Version is what a path holds. The zero Version is nothing.
type Version struct {
	ID   ID
	Mode Mode
}

// IsFile reports whether v is anything but a folder or nothing.
func (v Version) IsFile() bool { return v.Mode != 0 && v.Mode != Folder }

// IsRegular reports whether v is a file that can be merged by line.
func (v Version) IsRegular() bool { return v.Mode == Regular || v.Mode == Executable }

// AsFile returns v, or nothing if v is a folder.
func (v Version) AsFile() Version {
	if !v.IsFile() {
		return Version{}
	}
	return v
}

// A Driver is the way in which git's attributes say to merge a file.
type Driver uint8

// The drivers.
const (
	ByLine Driver = iota
	Union         // both sides' lines are kept, so no lines conflict
	Whole         // any two changes conflict
)

// Attributes are what git's attributes say of a path.
type Attributes struct {
	Driver    Driver
	Generated bool // marked linguist-generated
}

// A File is a checkout's version of a path that it has changed. Its Version is
// zero if the checkout deleted the file.
type File struct {
	Version
	Attributes
	Changed time.Time
}

// A Work is the state of a checkout, or of the trunk.
type Work struct {
	Checkout string            // identifies it
	Name     string            // what people call it
	Head     Commit            // the commit that it builds on; empty before the first
	Fork     Commit            // the newest commit of the trunk that Head includes
	Time     time.Time         // when Head was committed
	Files    layered.Map[File] // how it differs from Fork, committed or not, by path
	Parent   Parent            // the branch that it is stacked on, if any
}

// An Entry is a file or folder in a folder.
type Entry struct {
	Name string
	Version
}

// ErrMissing is returned for a content that a [History] does not have, as in a
// partial clone.
var ErrMissing error = UnavailableError{Missing}

// A History answers questions about commits and contents. The answers never
// change, and the engine asks the same ones often, so a History should cache.
type History interface {
	// Bases returns the best common ancestors of two commits, newest first.
	Bases(ctx context.Context, a, b Commit) ([]Commit, error)
	// Version returns what a commit holds at a path.
	Version(ctx context.Context, c Commit, path string) (Version, error)
	// List returns a folder's entries, sorted by name, or none if the commit
	// has no such folder. The top folder is "".
	List(ctx context.Context, c Commit, folder string) ([]Entry, error)
	// Revisions returns the versions that a path went through after one commit,
	// up to a descendant of it.
	Revisions(ctx context.Context, from, to Commit, path string) ([]Version, error)
	// Content returns the content that has an ID. It reports false for one that
	// can only be merged as a whole, such as a huge one. It may return an
	// [UnavailableError].
	Content(ctx context.Context, id ID) ([]byte, bool, error)
}
