package enrol_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/enrol"
	"huddle/internal/testbed"
)

// A fixture is a repository with one linked worktree, and an empty list.
type fixture struct {
	*testbed.Bed
	t              *testing.T
	list           enrol.List
	root, worktree string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Bed: testbed.New(t), t: t}
	f.list = enrol.List{Home: config.Home(filepath.Join(f.Home, "huddle"))}
	f.root = f.Repo("code/app", map[string]string{"a.txt": "a\n"})
	f.worktree = f.Worktree(f.root, "fix")
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) at(dir string) repo.Checkout {
	f.t.Helper()
	c, ok := repo.Find(dir)
	if !ok {
		f.t.Fatalf("%s is in no checkout", dir)
	}
	return c
}

func (f *fixture) enrol(dir string) {
	f.t.Helper()
	f.must(f.list.Add(enrol.Repository{CommonDir: f.at(dir).CommonDir, Recorded: "shop"}))
}

func (f *fixture) move(from, to string) string {
	f.t.Helper()
	to = filepath.Join(f.Home, to)
	f.must(os.MkdirAll(filepath.Dir(to), 0o700))
	f.must(os.Rename(from, to))
	return to
}

func (f *fixture) copy(from, to string) string {
	f.t.Helper()
	to = filepath.Join(f.Home, to)
	f.must(os.CopyFS(to, os.DirFS(from)))
	return to
}

func (f *fixture) wantEnrolled(dir string, want bool) {
	f.t.Helper()
	if got := f.list.Enrolled(f.at(dir)); got != want {
		f.t.Fatalf("Enrolled(%s) = %t, want %t", dir, got, want)
	}
}

// storeAsReleased writes an entry as the versions without marks did, an hour ago.
func (f *fixture) storeAsReleased(commonDir string) {
	file, then := f.list.Home.Entry("enrolled", commonDir), time.Now().Add(-time.Hour)
	f.Git(f.root, "config", "huddle.team", "shop")
	f.Write(file, fmt.Sprintf(`{"common_dir":%q,"recorded":"shop"}`, commonDir))
	f.must(os.Chtimes(file, then, then))
}

func TestEnrolmentPauseAndBindingFollowAMove(t *testing.T) {
	f := newFixture(t)
	f.enrol(f.root)
	f.must(f.list.Pause(f.worktree))
	b := enrol.Binding{CommonDir: f.at(f.root).CommonDir, Checkout: f.root, Team: "shop", Share: config.ShareCode}
	joined, err := f.list.Bind(b)
	f.must(err)

	moved := f.move(f.root, "archive/2026/shop")
	if _, ok := f.list.Joined(joined.Handle); !ok {
		t.Error("the link would be closed while the repository is missing")
	}
	b, ok, err := f.list.Binding(f.at(moved).CommonDir)
	if err != nil || !ok || b.Handle != joined.Handle || b.Checkout != moved {
		t.Errorf("after the move, the binding is %s at %s (%t, %v)", b.Handle, b.Checkout, ok, err)
	}
	f.wantEnrolled(moved, true)
	f.Git(moved, "worktree", "repair")
	f.Git(moved, "worktree", "move", f.worktree, moved+"-fix")
	if !f.list.Paused(f.at(moved+"-fix")) || f.list.Paused(f.at(moved)) {
		t.Error("the pause did not follow its worktree, and only that")
	}
}

func TestRenamedRepositoryIsFoundWithoutAHook(t *testing.T) {
	f := newFixture(t)
	f.enrol(f.root)
	f.move(f.root, "code/shop")
	for _, want := range []string{"code/shop/.git", "src/shop/.git"} {
		found, err := f.list.Repositories()
		if err != nil || len(found) != 1 || found[0].CommonDir != filepath.Join(f.Home, want) {
			t.Fatalf("found %+v (%v), want %s", found, err, want)
		}
		if want == "code/shop/.git" {
			f.move(filepath.Join(f.Home, "code"), "src")
		}
	}
}

func TestCopyOrSuccessorInheritsNothing(t *testing.T) {
	f := newFixture(t)
	f.enrol(f.root)
	f.must(f.list.Pause(f.at(f.root).CommonDir))
	copied := f.copy(f.root, "code/copy")
	f.wantEnrolled(copied, false)
	if err := f.list.CheckMoved(f.at(copied)); err != nil {
		t.Errorf("while the original is still there: %v", err)
	}

	f.must(os.RemoveAll(f.root))
	f.wantEnrolled(copied, false)
	if err := f.list.CheckMoved(f.at(copied)); err == nil || !strings.Contains(err.Error(), f.root) {
		t.Errorf("once the original is gone: %v", err)
	}

	f.Git(f.Home, "clone", "-q", copied, f.root)
	f.wantEnrolled(f.root, false)
	if found, _ := f.list.Repositories(); len(found) != 0 {
		t.Errorf("the list has %+v", found)
	}
	if f.enrol(f.root); !f.list.Follows(f.at(f.root)) {
		t.Error("the new clone is not followed once it is enrolled")
	}
}

func TestOriginalIsPreferredToACopyAtItsPath(t *testing.T) {
	f := newFixture(t)
	f.enrol(f.root)
	original := f.move(f.root, "code/shop")
	f.copy(original, "code/app")
	if found, _ := f.list.Repositories(); len(found) != 1 || found[0].CommonDir != f.at(original).CommonDir {
		t.Errorf("the list has %+v", found)
	}
	f.wantEnrolled(f.root, false)
}

func TestWorktreeOfAMovedRepositoryIsNotItsMainCheckout(t *testing.T) {
	f := newFixture(t)
	f.Git(f.root, "worktree", "add", "-q", "nested")
	moved := f.move(f.root, "shop")
	nested := filepath.Join(moved, "nested")
	if c, ok := repo.Find(nested); ok {
		t.Errorf("found %+v", c)
	}
	if err := f.list.CheckWorktree(nested); err != nil {
		t.Errorf("where nothing is enrolled: %v", err)
	}
	if f.enrol(moved); f.list.CheckWorktree(nested) == nil {
		t.Error("the broken link goes unmentioned")
	}
}

func TestRemoveLeavesNoMarkOfItsOwn(t *testing.T) {
	f := newFixture(t)
	c, other := f.at(f.root), enrol.List{Home: config.Home(filepath.Join(f.Home, "other"))}
	f.enrol(f.root)
	f.must(other.Add(enrol.Repository{CommonDir: c.CommonDir}))
	f.must(f.list.Remove(c.CommonDir))
	if f.list.Enrolled(c) || !other.Enrolled(c) || len(repo.Marks(c.CommonDir)) != 1 {
		t.Errorf("after one of two lists removed it, the marks are %v", repo.Marks(c.CommonDir))
	}
}

func TestReleasedEntriesStillCount(t *testing.T) {
	f := newFixture(t)
	// A link stands in for a folder whose name was typed in another case.
	typed := filepath.Join(f.Home, "CODE")
	f.must(os.Symlink("code", typed))
	f.storeAsReleased(filepath.Join(typed, "app", ".git"))
	f.Write(f.list.Home.Entry("paused", f.worktree), f.worktree+"\n")

	if r, ok := f.list.Lookup(f.at(f.root).CommonDir); !ok || r.Recorded != "shop" {
		t.Fatalf("the entry is %+v (%t)", r, ok)
	}
	f.Git(f.root, "worktree", "move", f.worktree, f.worktree+"2")
	if !f.list.Paused(f.at(f.worktree + "2")) {
		t.Error("the stored pause did not follow its worktree")
	}
	f.wantEnrolled(f.move(f.root, "shop"), true)
}

func TestReleasedEntryDoesNotPassToASuccessor(t *testing.T) {
	f := newFixture(t)
	f.storeAsReleased(f.at(f.root).CommonDir)
	f.Git(f.Home, "clone", "-q", f.move(f.root, "old"), f.root)
	f.wantEnrolled(f.root, false)
}
