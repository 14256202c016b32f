package worksync

import (
	"cmp"
	"path"
	"slices"
	"time"

	"huddle/internal/conflict"
)

// Limits on one checkout. A station withholds what would not fit.
const (
	MaxFiles   = 5_000   // files that its manifest lists
	MaxFolders = 256     // folders in which it has changes that the manifest does not list
	MaxContent = 1 << 20 // bytes of one version of a file
	MaxBytes   = 8 << 20 // bytes of all its contents together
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
	// Skipped says why its work cannot be merged at all. Nothing below is then set.
	Skipped conflict.Reason `json:"skipped,omitempty"`

	// Anchor is the newest commit that it shares with the trunk as that was last
	// fetched or pushed. Commits are those after it, from the head backwards.
	Anchor  conflict.Commit   `json:"anchor"`
	Commits []conflict.Commit `json:"commits,omitempty"`
	// Fork is the commit that Files differ from: Anchor, or a commit of the trunk
	// that has not been pushed.
	Fork conflict.Commit `json:"fork"`
	Time time.Time       `json:"time"` // when the head was committed

	Files    []File   `json:"files,omitempty"`    // sorted by path
	Withheld []string `json:"withheld,omitempty"` // changed too, but only named; sorted
	Unnamed  []string `json:"unnamed,omitempty"`  // the [NameDigest] of each that is not even named; sorted
	// Unlisted are folders, sorted, under which it has more changes than it lists. The
	// top folder is ".".
	Unlisted []string `json:"unlisted,omitempty"`
}

// A File is a path that a checkout has changed.
type File struct {
	Path string           `json:"path"`
	Base conflict.Version `json:"base,omitzero"` // at the fork
	Now  conflict.File    `json:"now"`

	// Omitted says why its contents are not sent, if they are not. An uncommitted version
	// then goes by its [Digest].
	Omitted conflict.Reason `json:"omitted,omitempty"`
	// BaseMasked and NowMasked are set for a version that holds credentials. They are the
	// ids of what [MaskLines] makes of it, which is sent in its place.
	BaseMasked conflict.ID `json:"base_masked,omitempty"`
	NowMasked  conflict.ID `json:"now_masked,omitempty"`
}

// A Lineage identifies a repository across its clones, because a team may have several repositories.
type Lineage struct {
	Root conflict.Commit `json:"root,omitempty"` // the first commit, which a shallow clone lacks
	Name string          `json:"name,omitempty"` // a digest of its name at its remote
}

// Shares reports whether two lineages identify the same repository.
func (l Lineage) Shares(other Lineage) bool {
	if l.Root != "" && other.Root != "" {
		return l.Root == other.Root
	}
	return l.Name != "" && l.Name == other.Name
}

// NowContent returns the id of the content that is sent for the file as it is now, or "".
func (f File) NowContent() conflict.ID {
	if f.Omitted != "" || !f.Now.IsRegular() {
		return ""
	}
	return cmp.Or(f.NowMasked, f.Now.ID)
}

// BaseContent returns the id of the content that is sent for the file at the fork, or "".
func (f File) BaseContent() conflict.ID {
	if f.NowContent() == "" || !f.Base.IsRegular() {
		return ""
	}
	return cmp.Or(f.BaseMasked, f.Base.ID)
}

// Contents returns the ids of the contents that are sent for the file.
func (f File) Contents() []conflict.ID {
	ids := []conflict.ID{f.NowContent(), f.BaseContent()}
	return slices.DeleteFunc(ids, func(id conflict.ID) bool { return id == "" })
}

// Contents returns the ids of the contents of all its files, without repeats. A nil Manifest has none.
func (m *Manifest) Contents() (ids []conflict.ID) {
	if m != nil {
		for _, f := range m.Files {
			ids = append(ids, f.Contents()...)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Paths returns, sorted, the path of every changed file that the manifest names.
func (m *Manifest) Paths() []string {
	paths := slices.Clone(m.Withheld)
	for _, f := range m.Files {
		paths = append(paths, f.Path)
	}
	slices.Sort(paths)
	return paths
}

// Unmergeable returns, sorted, the paths that other stations can judge neither by their
// lines nor by their hashes.
func (m *Manifest) Unmergeable() []string {
	paths := slices.Clone(m.Withheld)
	for _, f := range m.Files {
		if f.Omitted != "" && f.Base.IsFile() && f.Now.Driver != conflict.Whole {
			paths = append(paths, f.Path)
		}
	}
	slices.Sort(paths)
	return paths
}

// File returns the entry for a path, and whether there is one. A nil Manifest has none.
func (m *Manifest) File(path string) (File, bool) {
	if m == nil {
		return File{}, false
	}
	byPath := func(f File, path string) int { return cmp.Compare(f.Path, path) }
	i, found := slices.BinarySearchFunc(m.Files, path, byPath)
	if !found {
		return File{}, false
	}
	return m.Files[i], true
}

// Withholds reports whether the checkout has changed a file and gives only its path.
func (m *Manifest) Withholds(path string) bool {
	_, found := slices.BinarySearch(m.Withheld, path)
	return found
}

// Conceals reports whether the checkout has changed a file and gives neither its hash nor
// its lines, whether or not it names the file.
func (m *Manifest) Conceals(path string) bool {
	if len(m.Unnamed) == 0 {
		return m.Withholds(path)
	}
	_, unnamed := slices.BinarySearch(m.Unnamed, NameDigest(path))
	return unnamed || m.Withholds(path)
}

// Names reports whether the manifest gives a file's path among those that have changed.
func (m *Manifest) Names(path string) bool {
	_, found := m.File(path)
	return found || m.Withholds(path)
}

// MayHide returns the folder in which the checkout may have changed a file without listing
// it, and whether there is one.
func (m *Manifest) MayHide(file string) (folder string, ok bool) {
	for folder = file; len(m.Unlisted) > 0 && folder != "." && folder != "/"; {
		folder = path.Dir(folder)
		if _, found := slices.BinarySearch(m.Unlisted, folder); found {
			return folder, !m.Names(file)
		}
	}
	return "", false
}

// size estimates the memory that the manifest takes, without its contents.
func (m *Manifest) size() int {
	const (
		headerBytes = 4096
		entryBytes  = 256
	)
	entries := len(m.Commits) + len(m.Files) + len(m.Withheld) + len(m.Unnamed) + len(m.Unlisted)
	n := headerBytes + entries*entryBytes
	for _, f := range m.Files {
		n += len(f.Path)
	}
	for _, path := range slices.Concat(m.Withheld, m.Unnamed, m.Unlisted) {
		n += len(path)
	}
	return n
}
