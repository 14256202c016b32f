package broken_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/conflict/broken"
	"huddle/internal/layered"
)

// files holds contents by path.
type files map[string]string

// with returns a copy in which a text is replaced everywhere in one file. An empty old appends to the file.
func (f files) with(file, old, replacement string) files {
	next := maps.Clone(f)
	if old == "" {
		next[file] += replacement
	} else {
		next[file] = strings.ReplaceAll(f[file], old, replacement)
	}
	if next[file] == f[file] {
		panic(fmt.Sprintf("%s has no %q", file, old))
	}
	return next
}

// moved returns a copy in which a file has another path.
func (f files) moved(from, to string) files {
	next := maps.Clone(f)
	next[to] = f[from]
	delete(next, from)
	return next
}

// A history has one commit, in which a content is its own ID. Commits and branches are tested with git, in the radar.
type history struct {
	conflict.History
	base            files
	reads, searches int
	unavailable     string // a content that has this text cannot be read
}

func (h *history) Bases(context.Context, conflict.Commit, conflict.Commit) ([]conflict.Commit, error) {
	return []conflict.Commit{"base"}, nil
}

func (h *history) Version(_ context.Context, _ conflict.Commit, file string) (conflict.Version, error) {
	return version(h.base[file]), nil
}

func version(content string) conflict.Version {
	if content == "" {
		return conflict.Version{}
	}
	return conflict.Version{ID: conflict.ID(content), Mode: conflict.Regular}
}

func (h *history) Content(_ context.Context, id conflict.ID) ([]byte, bool, error) {
	h.reads++
	if h.unavailable != "" && strings.Contains(string(id), h.unavailable) {
		return nil, false, errors.New("unavailable")
	}
	return []byte(id), true, nil
}

func (h *history) Search(_ context.Context, _ conflict.Commit, word string, extensions []string) ([]string, error) {
	h.searches++
	var paths []string
	for file, content := range h.base {
		if slices.Contains(extensions, path.Ext(file)) && strings.Contains(content, word) {
			paths = append(paths, file)
		}
	}
	return paths, nil
}

// work returns the work of a checkout that has the given files.
func (h *history) work(checkout string, now files) conflict.HeldWork {
	changed := map[string]conflict.File{}
	for _, all := range []files{h.base, now} {
		for file := range all {
			if now[file] != h.base[file] {
				changed[file] = conflict.File{Version: version(now[file])}
			}
		}
	}
	w := &conflict.Work{Checkout: checkout, Head: "base", Fork: "base", Files: layered.Of(changed)}
	return conflict.HeldWork{Work: w}
}

func twoCheckouts(a, b string) bool { return a != b }

// find describes the breaks among some works, each as "OLD>NEW FILE:LINE" or "NAME(PASSES>TAKES) FILE:LINE".
func find(t *testing.T, f *broken.Finder, works ...conflict.HeldWork) string {
	t.Helper()
	var all []string
	for _, c := range f.Find(t.Context(), works, twoCheckouts) {
		d := c.Definition
		change := d.Name + ">" + d.NewName
		if d.Call != nil {
			change = fmt.Sprintf("%s(%d>%d)", d.Name, d.Call.Passes, d.Call.Takes)
		}
		all = append(all, fmt.Sprintf("%s %s:%d", change, c.File, c.Sides[1-c.Definer()].Hunks[0].Start))
	}
	return strings.Join(all, ", ")
}

// check compares two checkouts, whichever of them sorts first.
func check(t *testing.T, what string, base, definer, user files, want string) {
	t.Helper()
	for _, names := range [][2]string{{"a", "b"}, {"b", "a"}} {
		h := &history{base: base}
		if got := find(t, broken.NewFinder(h), h.work(names[0], definer), h.work(names[1], user)); got != want {
			t.Errorf("%s: found %q; want %q", what, got, want)
			return
		}
	}
}
