package verify

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/repo"
)

// A Selection says which of a checkout's changes are to be judged.
type Selection struct {
	Revision string   // to compare with, or a range such as main...HEAD; "" means HEAD
	Staged   bool     // compare the index, and not the working tree
	Paths    []string // git's pathspecs, from the working folder; none means everything
}

func (s Selection) isRange() bool { return strings.Contains(s.Revision, "..") }

// ErrNoSuchPath is wrapped by the error for a path of a [Selection] that matches no file.
var ErrNoSuchPath = errors.New("no file or change matches")

// Diff returns the selected changes of the checkout that holds dir. They are git's diff
// and, if the working tree is compared, each new file that git neither tracks nor ignores.
func Diff(ctx context.Context, dir string, s Selection) (Material, error) {
	c, ok := repo.Find(dir)
	switch {
	case !ok:
		return Material{}, fault.New(fault.Invalid, "there is no diff outside a git checkout: name files instead")
	case s.Staged && s.isRange():
		return Material{}, fault.New(fault.Invalid,
			"a range of commits has no staged changes: give one revision, or leave out --staged")
	}
	changes, err := s.read(ctx, dir)
	if err != nil {
		return Material{}, err
	}
	if err := s.checkPaths(ctx, dir); err != nil {
		return Material{}, err
	}
	f, err := newFilter(ctx, c, dir, s.Paths, changes)
	if err != nil {
		return Material{}, err
	}
	var m Material
	m.addPatches(s.title(), changes.patches, f)
	err = m.addUntracked(c.Root, changes.untracked, f)
	return m, err
}

func (s Selection) title() string {
	title := "diff from " + cmp.Or(s.Revision, "HEAD")
	if s.Staged {
		title = "staged " + title
	}
	if len(s.Paths) > 0 {
		title += ", of some paths only"
	}
	return title
}

// changes are what git reports for a [Selection]. Their paths are from the checkout's root.
type changes struct {
	patches   []patch
	untracked []string
}

func (c changes) paths() []string {
	paths := slices.Clone(c.untracked)
	for _, p := range c.patches {
		paths = append(paths, p.path)
	}
	return paths
}

func (s Selection) read(ctx context.Context, dir string) (changes, error) {
	// Unlike git diff, the plumbing never refreshes the index.
	command := []string{"diff-index"}
	switch {
	case s.isRange():
		command = []string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative"}
	case s.Staged:
		command = []string{"diff-index", "--cached"}
	}
	// The user's git config must not change the form that splitPatches reads.
	format := []string{"--patch", "--text", "--find-renames", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"}
	revision := cmp.Or(s.Revision, "HEAD")
	args := slices.Concat(command, format, []string{"--end-of-options", revision, "--"}, s.Paths)
	diff, err := repo.Git(ctx, dir, args...)
	if err != nil {
		return changes{}, fault.New(fault.Invalid, "cannot take the diff from %q: %w", revision, err)
	}
	found := changes{patches: splitPatches(string(diff))}
	if s.Staged || s.isRange() {
		return found, nil
	}
	paths := s.Paths
	if len(paths) == 0 {
		paths = []string{":/"} // ls-files would otherwise keep to the working folder
	}
	untracked := []string{"ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--"}
	names, err := repo.Git(ctx, dir, append(untracked, paths...)...)
	found.untracked = strings.FieldsFunc(string(names), func(r rune) bool { return r == 0 })
	return found, err
}

// checkPaths refuses a mistyped path, which git would pass over in silence.
func (s Selection) checkPaths(ctx context.Context, dir string) error {
	for _, path := range s.Paths {
		if _, err := os.Lstat(absolute(dir, path)); err == nil {
			continue
		}
		s.Paths = []string{path}
		found, err := s.read(ctx, dir)
		if err != nil {
			return err
		}
		if len(found.paths()) == 0 {
			return fault.New(fault.Invalid, "%w %s", ErrNoSuchPath, path)
		}
	}
	return nil
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (m *Material) addPatches(title string, patches []patch, f filter) {
	var diff strings.Builder
	for _, p := range patches {
		if reason := f.checkPatch(p); reason != "" {
			m.omit(p.path, reason)
		} else {
			diff.WriteString(p.String())
		}
	}
	m.Artifacts = append(m.Artifacts, Artifact{Name: title, Text: diff.String()})
}

func (m *Material) addUntracked(root string, paths []string, f filter) error {
	size := 0
	for _, path := range paths {
		if reason := f.checkUntracked(path); reason != "" {
			m.omit(path, reason)
			continue
		}
		text, err := newFileText(filepath.Join(root, path))
		if err != nil {
			return err
		}
		size += len(text)
		if size > bridge.MaxPrompt {
			return tooLarge("the diff")
		}
		artifact := Artifact{Name: "new file " + path, Text: text}
		if !slices.Contains(f.named, path) {
			artifact.untracked = path
		}
		m.Artifacts = append(m.Artifacts, artifact)
	}
	return nil
}

// newFileText shows a file as a diff would: not through a link, and not if it is binary.
func newFileText(path string) (string, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return "(not a regular file)", nil
	}
	a, err := File(path)
	if strings.Contains(a.Text, "\x00") {
		return "(binary)", err
	}
	return validText(a.Text), err
}
