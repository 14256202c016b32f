package conflict_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/layered"
)

// counting is a history of one commit that counts what it is asked. A content is its own ID.
type counting struct {
	flat
	versions map[string]conflict.Version // by path, folders included
	folders  map[string][]conflict.Entry
	reads    int // of contents
}

func newCounting(files map[string]string) *counting {
	h := &counting{versions: map[string]conflict.Version{}, folders: map[string][]conflict.Entry{}}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		for v := version(files[path]); path != "" && h.versions[path].Mode == 0; v.Mode = conflict.Folder {
			i := strings.LastIndexByte(path, '/')
			dir := path[:max(i, 0)]
			h.versions[path] = v
			h.folders[dir] = append(h.folders[dir], conflict.Entry{Name: path[i+1:], Version: v})
			path = dir
		}
	}
	return h
}

func (h *counting) Version(_ context.Context, _ conflict.Commit, path string) (conflict.Version, error) {
	h.questions++
	return h.versions[path], nil
}

func (h *counting) List(_ context.Context, _ conflict.Commit, folder string) ([]conflict.Entry, error) {
	h.questions += 1 + len(h.folders[folder])
	return h.folders[folder], nil
}

func (h *counting) Content(ctx context.Context, id conflict.ID) ([]byte, bool, error) {
	h.reads++
	return h.flat.Content(ctx, id)
}

func (h *counting) Summary(id conflict.ID) (conflict.Summary, bool) {
	h.questions++
	return conflict.Summarize([]byte(id), len(id)), true
}

// cost returns how many questions an action asks, and how many contents it reads.
func (h *counting) cost(action func()) (questions, reads int) {
	h.questions, h.reads = 0, 0
	action()
	return h.questions, h.reads
}

// text returns twenty lines that no other name has.
func text(name string) string {
	var b strings.Builder
	for i := range 20 {
		fmt.Fprintln(&b, name, "line", i)
	}
	return b.String()
}

// files returns n files in folders of twenty. The pattern takes a folder's and a file's number.
func files(n int, pattern, prefix string) map[string]string {
	all := map[string]string{}
	for i := range n {
		all[fmt.Sprintf(pattern, i/20, i)] = prefix + text(fmt.Sprint(i))
	}
	return all
}

// workOf returns a work with the files of all the sets. An empty content is a deletion.
func workOf(checkout string, sets ...map[string]string) conflict.Work {
	files := map[string]conflict.File{}
	for _, set := range sets {
		for path, content := range set {
			files[path] = conflict.File{}
			if content != "" {
				files[path] = conflict.File{Version: version(content)}
			}
		}
	}
	return conflict.Work{Checkout: checkout, Head: "root", Fork: "root", Files: layered.Of(files)}
}

func deleting(set map[string]string) map[string]string {
	deleted := map[string]string{}
	for path := range set {
		deleted[path] = ""
	}
	return deleted
}

// A clutter is a base and two sides' work, each with some number of files.
type clutter struct{ base, a, b map[string]string }

func clutters(n int) map[string]clutter {
	source, untracked := files(n, "src/%d/f%d", ""), files(n, "node_modules/%d/f%d", "vendored\n")
	withDeletion, moved := maps.Clone(untracked), deleting(source)
	old := map[string]string{"old": text("old")}
	withDeletion["old"] = ""
	maps.Copy(moved, files(n, "lib/%d/f%d", "moved\n"))
	return map[string]clutter{
		"untracked files and a deletion": {old, withDeletion, map[string]string{"old": "b\n"}},
		"the same untracked files":       {nil, untracked, untracked},
		"two formatters":                 {source, files(n, "src/%d/f%d", "a\n"), files(n, "src/%d/f%d", "b\n")},
		"a move beside a formatter":      {source, moved, files(n, "src/%d/f%d", "b\n")},
		"both delete":                    {source, deleting(source), deleting(source)},
		"additions to deleted folders":   {source, deleting(source), files(n, "src/%d/new%d", "b\n")},
		"numbered files":                 {nil, files(n, "db/%[2]d_a.sql", ""), files(n, "db/%[2]d_b.sql", "")},
	}
}

func (c clutter) history() *counting {
	base := map[string]string{"app/main": text("main")}
	maps.Copy(base, c.base)
	return newCounting(base)
}

func TestClutterCostsLinearly(t *testing.T) {
	cost := func(c clutter) int {
		h := c.history()
		questions, _ := h.cost(func() { set(t, conflict.NewEngine(h), workOf("a", c.a), workOf("b", c.b)) })
		return questions
	}
	large := clutters(1000)
	for name, c := range clutters(100) {
		if few, many := cost(c), cost(large[name]); many > 11*few {
			t.Errorf("%s: ten times the files take %d questions in place of %d", name, many, few)
		}
	}
}

func TestClutterIsPaidForOnce(t *testing.T) {
	all := clutters(500)
	for _, name := range []string{"untracked files and a deletion", "the same untracked files", "two formatters"} {
		c := all[name]
		h := c.history()
		e := conflict.NewEngine(h)
		set(t, e, workOf("a", c.a), workOf("b", c.b, map[string]string{"app/main": "b\n"}))
		before := len(e.Conflicts())
		questions, reads := h.cost(func() {
			set(t, e, workOf("a", c.a, map[string]string{"app/main": "a\n", "app/new": text("new")}))
		})
		if got := len(e.Conflicts()) - before; got != 1 || questions > 100 || reads > 4 {
			t.Errorf("%s: an edit made %d conflicts, with %d questions and %d reads", name, got, questions, reads)
		}
	}
}

func TestRenameIsFoundWithoutReadingClutter(t *testing.T) {
	c := clutters(500)["untracked files and a deletion"]
	c.b["old"] = "b\n" + text("old")
	h := c.history()
	e := conflict.NewEngine(h)
	_, reads := h.cost(func() { set(t, e, workOf("a", c.a), workOf("b", c.b)) })
	if reads > 10 || len(e.Conflicts()) != 1 {
		t.Errorf("%d contents were read to find %v", reads, e.Conflicts())
	}
	set(t, e, workOf("a", c.a, map[string]string{"new": text("old") + "a\n"}))
	if got := e.Conflicts(); len(got) > 0 {
		t.Errorf("once the file turns out to have moved, it still conflicts: %v", got)
	}
}

func TestTryDoesNotWaitForTheBacklog(t *testing.T) {
	c := clutters(500)["two formatters"]
	h := c.history()
	e := conflict.NewEngine(h)
	if err := e.Put(t.Context(), workOf("a", c.a), workOf("b", c.b, map[string]string{"app/main": "b\n"})); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]int{"app/main": 1, "src/0/f0": 0} { // the second conflicts already
		_, reads := h.cost(func() {
			created, err := e.Try(t.Context(), "a", path, conflict.File{Version: version("a\n")}, []byte("a\n"))
			if err != nil || len(created) != want {
				t.Errorf("Try(%s) = %v, %v; want %d conflicts", path, created, err, want)
			}
		})
		if reads > 10 || !e.Busy() {
			t.Errorf("Try(%s) read %d contents", path, reads)
		}
	}
	if set(t, e); len(e.Conflicts()) != 500 {
		t.Errorf("%d conflicts once the backlog is done; want 500", len(e.Conflicts()))
	}
}

func TestLargeNewFilesAreNotRead(t *testing.T) {
	h, log := newCounting(nil), strings.Repeat("a line of a log\n", 100_000)
	e := conflict.NewEngine(h)
	_, reads := h.cost(func() { set(t, e, work("a", "log", log+"a\n"), work("b", "log", log+"b\n")) })
	if got := e.Conflicts(); reads > 0 || len(got) != 1 || got[0].Kind != conflict.AddAdd {
		t.Errorf("%d contents were read to find %v; want none, and one add/add", reads, got)
	}
}
