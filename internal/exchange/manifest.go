package exchange

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// Limits on one checkout. A station withholds what would not fit.
const (
	MaxFiles   = 5_000   // changed, including those withheld
	MaxContent = 1 << 20 // bytes of one version of a file
	MaxBytes   = 8 << 20 // of all its contents
	MaxCommits = 200
	MaxText    = 1_024 // bytes of a path or a name
)

// A Manifest describes the work in one checkout. It must not be changed once it
// has been handed on.
type Manifest struct {
	Checkout string `json:"checkout"` // as its station names it to the hub
	Name     string `json:"name"`     // its branch, or else its folder
	// Revision grows whenever the rest changes. Only its own station's are compared.
	Revision int64   `json:"revision"`
	Lineage  Lineage `json:"lineage"`

	// Anchor is the newest commit that it shares with the trunk as that was last
	// fetched or pushed. Commits are those after it, from the head backwards.
	Anchor  conflict.Commit   `json:"anchor"`
	Commits []conflict.Commit `json:"commits,omitempty"`
	// Fork is the commit that Files differ from: Anchor, or a commit of the trunk
	// that has not been pushed.
	Fork conflict.Commit `json:"fork"`
	Time time.Time       `json:"time"` // when the head was committed

	Files    []File   `json:"files,omitempty"`    // sorted by path
	Withheld []string `json:"withheld,omitempty"` // changed too, but not sent; sorted
}

// A File is a path that a checkout has changed.
type File struct {
	Path string           `json:"path"`
	Base conflict.Version `json:"base,omitzero"` // at the fork
	Now  conflict.File    `json:"now"`
}

// A Lineage tells the clones of one repository from a team's other repositories.
type Lineage struct {
	Root conflict.Commit `json:"root,omitempty"` // the first commit, which a shallow clone lacks
	Name string          `json:"name,omitempty"` // a digest of its name at its remote
}

// Shares reports whether both are of one repository.
func (l Lineage) Shares(other Lineage) bool {
	if l.Root != "" && other.Root != "" {
		return l.Root == other.Root
	}
	return l.Name != "" && l.Name == other.Name
}

// Contents returns the ids of the contents that a merge of the file may read.
func (f File) Contents() []conflict.ID {
	switch {
	case !f.Now.IsRegular():
		return nil
	case !f.Base.IsRegular():
		return []conflict.ID{f.Now.ID}
	}
	return []conflict.ID{f.Now.ID, f.Base.ID}
}

// Contents returns those of all its files, each once. A nil Manifest has none.
func (m *Manifest) Contents() (ids []conflict.ID) {
	if m != nil {
		for _, f := range m.Files {
			ids = append(ids, f.Contents()...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Paths returns those of all the files that the checkout has changed, sorted.
func (m *Manifest) Paths() []string {
	paths := slices.Clone(m.Withheld)
	for _, f := range m.Files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return paths
}

// Withholds reports whether the checkout has changed a file without sending it.
func (m *Manifest) Withholds(path string) bool {
	_, found := slices.BinarySearch(m.Withheld, path)
	return found
}

// size is roughly the memory that it takes, without its contents.
func (m *Manifest) size() int {
	const perEntry = 256
	n := (16 + len(m.Commits) + len(m.Files) + len(m.Withheld)) * perEntry
	for _, f := range m.Files {
		n += len(f.Path)
	}
	for _, path := range m.Withheld {
		n += len(path)
	}
	return n
}

// check refuses a manifest that no station would have made. Its commits and paths
// are then safe to give to git, and its names to print.
func (m *Manifest) check() error {
	commits := append([]conflict.Commit{m.Anchor, m.Fork}, m.Commits...)
	if m.Lineage.Root != "" {
		commits = append(commits, m.Lineage.Root)
	}
	for _, f := range m.Files {
		if !isVersion(f.Base) || !isVersion(f.Now.Version) || f.Now.Driver > conflict.Whole {
			return fault.New(fault.Invalid, "the manifest's entry for %.80q is not a file as git would record it", f.Path)
		}
	}
	paths := m.Paths()
	switch bad := slices.IndexFunc(paths, func(path string) bool { return !ValidPath(path) }); {
	case len(paths) > MaxFiles || len(m.Commits) > MaxCommits:
		return fault.New(fault.Limit, "a manifest may list at most %d files and %d commits", MaxFiles, MaxCommits)
	case !isText(m.Checkout) || !isText(m.Name) || len(m.Lineage.Name) > MaxText || m.Revision <= 0:
		return fault.New(fault.Invalid, "a manifest needs a revision, and names of 1 to %d bytes that can be printed", MaxText)
	case slices.ContainsFunc(commits, func(c conflict.Commit) bool { return !isHash(string(c)) }):
		return fault.New(fault.Invalid, "a manifest must give each commit as a whole hash")
	case bad >= 0:
		return fault.New(fault.Invalid, "%.80q is not the path of a file in a checkout", paths[bad])
	case !slices.IsSorted(m.Withheld) || len(slices.Compact(paths)) < len(m.Files)+len(m.Withheld):
		return fault.New(fault.Invalid, "a manifest must list each path once, in order")
	}
	return nil
}

// ValidPath reports whether a manifest may hold a path.
func ValidPath(path string) bool {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	return isText(path) && fs.ValidPath(path) && path != "." && !slices.ContainsFunc(strings.Split(path, "/"), isGit)
}

func isText(s string) bool {
	return s != "" && len(s) <= MaxText && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

func isHash(s string) bool {
	return (len(s) == 2*sha1.Size || len(s) == 2*sha256.Size) && strings.Trim(s, "0123456789abcdef") == ""
}

func isVersion(v conflict.Version) bool {
	return v == conflict.Version{} || isHash(string(v.ID)) && (v.IsRegular() || v.Mode == conflict.Symlink || v.Mode == conflict.Submodule)
}

// Contents are the versions of files, by the hashes that git gives them.
type Contents map[conflict.ID][]byte

// check refuses contents that are too large, or are not what their hashes say.
func (c Contents) check() error {
	for id, content := range c {
		if len(content) > MaxContent {
			return fault.New(fault.Limit, "a file of %d bytes is over the limit of %d", len(content), MaxContent)
		}
		h := sha1.New()
		if len(id) == 2*sha256.Size {
			h = sha256.New()
		}
		fmt.Fprintf(h, "blob %d\x00", len(content))
		if h.Write(content); hex.EncodeToString(h.Sum(nil)) != string(id) {
			return fault.New(fault.Invalid, "a content does not have the hash %.64q", id)
		}
	}
	return nil
}
