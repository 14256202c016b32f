package worksync

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path"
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
	MaxFiles   = 5_000   // that it lists
	MaxFolders = 256     // in which it has changes that it does not list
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

// size is roughly the memory that it takes, without its contents.
func (m *Manifest) size() int {
	const perEntry = 256
	n := (16 + len(m.Commits) + len(m.Files) + len(m.Withheld) + len(m.Unnamed) + len(m.Unlisted)) * perEntry
	for _, f := range m.Files {
		n += len(f.Path)
	}
	for _, path := range slices.Concat(m.Withheld, m.Unnamed, m.Unlisted) {
		n += len(path)
	}
	return n
}

// check refuses a parcel that no station would have made. Its commits and paths are then
// safe to give to git, and its names to print. It may lack contents.
func (p SharedWork) check() error {
	return cmp.Or(p.Manifest.checkHeader(), p.Manifest.checkPaths(), p.Manifest.checkFiles(), p.Contents.check())
}

func (m *Manifest) checkHeader() error {
	commits := slices.Clone(m.Commits)
	if m.Skipped == "" {
		commits = append(commits, m.Anchor, m.Fork)
	}
	if m.Lineage.Root != "" {
		commits = append(commits, m.Lineage.Root)
	}
	entries := len(m.Files) + len(m.Withheld) + len(m.Unnamed)
	hasWork := entries+len(m.Unlisted)+len(m.Commits) > 0 || m.Anchor != "" || m.Fork != ""
	switch {
	case entries > MaxFiles || len(m.Unlisted) > MaxFolders || len(m.Commits) > MaxCommits:
		return fault.New(fault.Limit, "a manifest may list at most %d files, %d folders and %d commits",
			MaxFiles, MaxFolders, MaxCommits)
	case !isText(m.Checkout) || !isText(m.Name) || len(m.Lineage.Name) > MaxText || m.Revision <= 0:
		return fault.New(fault.Invalid, "a manifest needs a revision, and names of 1 to %d bytes that can be printed", MaxText)
	case slices.ContainsFunc(commits, func(c conflict.Commit) bool { return !isHash(string(c)) }):
		return fault.New(fault.Invalid, "a manifest must give each commit as a whole hash")
	case m.Skipped != "" && (m.Skipped.Explain() == "" || hasWork):
		return fault.New(fault.Invalid, "the manifest of a skipped checkout must give a known reason, and no work")
	}
	return nil
}

func (m *Manifest) checkPaths() error {
	paths := m.Paths()
	folders := slices.DeleteFunc(slices.Clone(m.Unlisted), func(folder string) bool { return folder == "." })
	for _, path := range slices.Concat(paths, folders, m.Unnamed) {
		if !ValidPath(path) {
			return fault.New(fault.Invalid, "%.80q is not a path in a checkout", path)
		}
	}
	sorted := slices.IsSortedFunc(m.Files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) }) &&
		slices.IsSorted(m.Withheld) && slices.IsSorted(m.Unnamed) && slices.IsSorted(m.Unlisted)
	if !sorted || len(slices.Compact(paths)) < len(m.Files)+len(m.Withheld) {
		return fault.New(fault.Invalid, "a manifest must list each path once, in order")
	}
	return nil
}

func (m *Manifest) checkFiles() error {
	for _, f := range m.Files {
		if !f.valid() {
			return fault.New(fault.Invalid,
				"the manifest's entry for %.80q is not a file as git would record it", f.Path)
		}
	}
	return nil
}

func (f File) valid() bool {
	optionalHash := func(id conflict.ID) bool { return id == "" || isHash(string(id)) }
	byDigest := f.Omitted != "" && hasFileMode(f.Now.Version) && digestID.MatchString(string(f.Now.ID))
	return (byDigest || isVersion(f.Now.Version)) && isVersion(f.Base) && f.Now.Driver <= conflict.Whole &&
		optionalHash(f.BaseMasked) && optionalHash(f.NowMasked) && (f.Omitted == "" || f.Omitted.Explain() != "")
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
	return v == conflict.Version{} || isHash(string(v.ID)) && hasFileMode(v)
}

func hasFileMode(v conflict.Version) bool {
	return v.IsRegular() || v.Mode == conflict.Symlink || v.Mode == conflict.Submodule
}

// Contents are the versions of files, by the hashes that git gives them.
type Contents map[conflict.ID][]byte

// check refuses contents that are too large, or are not what their hashes say.
func (c Contents) check() error {
	for id, content := range c {
		if len(content) > MaxContent {
			return fault.New(fault.Limit, "a file of %d bytes is over the limit of %d", len(content), MaxContent)
		}
		if Hash(content, id) != id {
			return fault.New(fault.Invalid, "a content does not have the hash %.64q", id)
		}
	}
	return nil
}

// Hash returns the id that git gives to a content, with the algorithm that made like.
func Hash(content []byte, like conflict.ID) conflict.ID {
	h := sha1.New()
	if len(like) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)
	return conflict.ID(hex.EncodeToString(h.Sum(nil)))
}
