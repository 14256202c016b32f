package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/testbed/huddletest"
)

func TestConflictsCommand(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("app", map[string]string{"src/a.go": numbered(), "b.go": numbered(), "c.go": numbered()})
	a, b := m.Worktree(root, "branch-a"), m.Worktree(root, "branch-b")
	put := func(dir, path string, replacements ...string) {
		m.Write(filepath.Join(dir, path), numbered(replacements...))
	}
	put(a, "b.go", "line 05", "five")
	put(b, "b.go", "line 25", "twenty-five")
	wantOutcome(t, m.Huddle(root, "conflicts"), 0, "No conflicts among 3 checkouts", "merging cleanly: 1 file")
	wantOutcome(t, m.Huddle(root, "conflicts", "--json"), 0, `{"conflicts":[],`)

	put(a, "src/a.go", "line 05", "a's five")
	put(b, "src/a.go", "line 05", "b's five")
	m.Git(b, "commit", "-qam", "Five")
	put(a, "c.go", "line 09", "a's nine")
	put(root, "c.go", "line 09", "landed nine")
	m.Git(root, "commit", "-qam", "Nine")
	m.Worktree(root, "branch-c")

	want := huddletest.Outcome{Code: 3, Stdout: `2 conflicts in 2 files, among 4 checkouts.
Also 1 conflict that one side has only from main; --json lists all.
Changed in several and merging cleanly: 1 file.

c.go (content)
  main with branch-a
src/a.go (content)
  branch-a with branch-b

c.go
  main, line 9
    - line 09
    + landed nine
  branch-a, line 9
    - line 09
    + a's nine

src/a.go
  branch-a, line 5
    - line 05
    + a's five
  branch-b, line 5
    - line 05
    + b's five
`}
	if diff := cmp.Diff(want, m.Huddle(filepath.Join(b, "src"), "conflicts", "--diff")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	type entry struct {
		File      string
		Between   [2]string
		Inherited bool
	}
	var printed struct{ Conflicts []entry }
	got := m.Huddle(a, "conflicts", "--json")
	check(t, json.Unmarshal([]byte(got.Stdout), &printed))
	entries := []entry{
		{"c.go", [2]string{"main", "branch-a"}, false},
		{"c.go", [2]string{"branch-a", "branch-c"}, true},
		{"src/a.go", [2]string{"branch-a", "branch-b"}, false},
	}
	if diff := cmp.Diff(entries, printed.Conflicts); diff != "" || got.Code != 3 {
		t.Errorf("exit code %d (-want +got):\n%s", got.Code, diff)
	}
	if _, err := os.Stat(string(m.State())); err == nil {
		t.Error("the command made a state folder")
	}
}

func TestConflictsCommandSaysWhatItCannotCompare(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	wantOutcome(t, m.Huddle(m.Home, "conflicts"), 1, "not a git repository", "go to one")

	root := m.Repo("app", map[string]string{"f.txt": "base\n"})
	a := m.Worktree(root, "a")
	m.Run(root, "sh", "-c", "echo trunk > f.txt && git commit -qam Trunk")
	m.Run(a, "sh", "-c", "echo a > f.txt && git commit -qam A && ! git merge -q main")
	wantUncompared(t, m.Huddle(root, "conflicts"), "Cannot tell", "Skipped a: it is in the middle of a merge")
	wantUncompared(t, m.Huddle(root, "conflicts", "--json"), `"uncompared":[{"between":["a"],"reason":"unsettled"`)
	m.Git(root, "config", "huddle.ignoreCheckout", "a")
	wantOutcome(t, m.Huddle(root, "conflicts"), 0, "No conflicts")

	pages := m.Worktree(root, "scratch")
	m.Run(pages, "sh", "-c", "git checkout -q --orphan pages && git commit -qm Pages")
	wantUncompared(t, m.Huddle(root, "conflicts"), "Not compared: main and pages: they have no common ancestor")
	m.Git(root, "config", "huddle.ignorePath", "[")
	wantOutcome(t, m.Huddle(root, "conflicts"), 2, "not a valid glob")
}

// wantUncompared checks that huddle conflicts gave no all-clear, and said each thing once.
func wantUncompared(t *testing.T, got huddletest.Outcome, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.Code != 1 || strings.Count(got.Stdout, part) != 1 || strings.Contains(got.Stdout, "No conflicts") {
			t.Errorf("got %+v, want exit code 1 and %q", got, part)
		}
	}
}
