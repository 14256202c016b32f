package worksync

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"io/fs"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"huddle/internal/conflict"
	"huddle/internal/fault"
)

// check refuses work that no station would have made. Its commits and paths are then safe to give to
// git, and its names to print. It does not require every content to be present.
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
		return fault.New(
			fault.Invalid,
			"a manifest needs a revision, and names of 1 to %d bytes that can be printed",
			MaxText,
		)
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
	byDigest := f.Omitted != "" && hasFileMode(f.Now.Version) && digestID().MatchString(string(f.Now.ID))
	validVersions := (byDigest || isVersion(f.Now.Version)) && isVersion(f.Base)
	validMasks := optionalHash(f.BaseMasked) && optionalHash(f.NowMasked)
	knownReason := f.Omitted == "" || f.Omitted.Explain() != ""
	return validVersions && validMasks && knownReason && f.Now.Driver <= conflict.Whole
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
