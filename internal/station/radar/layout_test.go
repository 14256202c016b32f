package radar_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/station/radar"
)

// newClash returns a world whose worktrees a and b have both edited line 5 of f.
func newClash(t *testing.T) (w *world, a, b string) {
	t.Helper()
	w = newWorld(t, map[string]string{"f": numbered("line", 20)})
	a, b = w.branch("a"), w.branch("b")
	editBoth("f", 5, 5)(w, a, b)
	return w, a, b
}

func (w *world) expect(report radar.Report, want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, summary(report.Conflicts)); diff != "" {
		w.t.Errorf("conflicts (-want +got):\n%s", diff)
	}
}

func TestReport(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20), "g": numbered("line", 20)})
	a, b := w.branch("a"), w.branch("b")
	editBoth("f", 5, 5)(w, a, b)
	editBoth("g", 5, 15)(w, a, b)
	w.edit(b, "f", 1, "one\nmore")
	w.Git(b, "switch", "-q", "--detach")

	want := radar.Report{
		Version: 1,
		Trunk:   radar.Trunk{Branch: "main", Name: "main", Commit: conflict.Commit(w.Git(w.main, "rev-parse", "HEAD"))},
		Checkouts: []radar.Checkout{
			{Root: w.main, Name: "main", Trunk: true, Branch: "main"},
			{Root: a, Name: "a", Branch: "a", Changed: []string{"f", "g"}},
			{Root: b, Name: "app-b", Changed: []string{"f", "g"}},
		},
		Conflicts: []conflict.Conflict{{File: "f", Kind: conflict.Content, Sides: [2]conflict.Side{
			{
				Checkout: a,
				Name:     "a",
				Path:     "f",
				Hunks:    []conflict.Hunk{{Start: 5, End: 5, Lines: []string{"by a"}, Base: []string{"line 5"}}},
			},
			{
				Checkout: b,
				Name:     "app-b",
				Path:     "f",
				Hunks:    []conflict.Hunk{{Start: 6, End: 6, Lines: []string{"by b"}, Base: []string{"line 5"}}},
			},
		}, Regions: []conflict.Region{{Start: 4, End: 5, Severity: conflict.Hard}}}},
		Shared: []conflict.Shared{{File: "g", Checkouts: []string{a, b}}},
	}
	for i := range want.Checkouts {
		want.Checkouts[i].Head = want.Trunk.Commit
		want.Checkouts[i].Fork = want.Trunk.Commit
	}
	modified := func(root, path string) fs.FileInfo {
		info, err := os.Stat(filepath.Join(root, path))
		w.must(err)
		return info
	}
	want.Checkouts[1].LastChange, want.Checkouts[2].LastChange = modified(a, "g").ModTime(), modified(b, "f").ModTime()
	want.Conflicts[0].Sides[0].Changed = modified(a, "f").ModTime()
	want.Conflicts[0].Sides[1].Changed = modified(b, "f").ModTime()
	anyID := cmpopts.IgnoreFields(radar.Checkout{}, "ID")
	if diff := cmp.Diff(want, w.scan(), cmpopts.EquateEmpty(), anyID); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}
}

func TestRepositoryLayouts(t *testing.T) {
	clashIn := func(w *world, repository string) {
		for _, name := range []string{"a", "b"} {
			root := filepath.Join(w.Home, "trees", name)
			w.Git(repository, "worktree", "add", "-q", "-b", name, root)
			w.edit(root, "f", 1, name)
		}
	}
	tests := map[string]func(w *world, dir string){
		"bare": func(w *world, dir string) { w.Git(w.Home, "clone", "-q", "--bare", w.main, dir) },
		"bare behind a .git file": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", "--bare", w.main, filepath.Join(dir, ".bare"))
			w.write(dir, ".git", "gitdir: .bare\n")
		},
		"separate git folder": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", "--separate-git-dir", dir+".git", w.main, dir)
		},
		"shallow": func(w *world, dir string) {
			w.commit(w.main, "Second")
			w.Git(w.Home, "clone", "-q", "--depth=1", "file://"+w.main, dir)
		},
		"SHA-256": func(w *world, dir string) {
			w.Git(w.Home, "init", "-q", "--object-format=sha256", "--initial-branch=stem", dir)
			w.write(dir, "f", "x\n")
			w.commit(dir, "Start")
		},
		"nested worktree": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", w.main, dir)
			w.Git(dir, "worktree", "add", "-q", "inner")
		},
		"worktree deleted and pruned": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", w.main, dir)
			w.remove(w.Worktree(dir, "gone"), "")
			w.Git(dir, "worktree", "prune")
		},
		"unrelated history": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", w.main, dir)
			pages := w.Worktree(dir, "scratch")
			w.Git(pages, "checkout", "-q", "--orphan", "pages")
			w.edit(pages, "f", 1, "pages")
			w.commit(pages, "Pages")
		},
		"sparse": func(w *world, dir string) {
			w.Git(w.Home, "clone", "-q", w.main, dir)
			w.Git(dir, "sparse-checkout", "set", "--no-cone", "/nothing")
			w.Git(dir, "config", "--worktree", "core.sparseCheckout", "false")
		},
	}
	for name, create := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"f": "x\n"})
			dir := filepath.Join(w.Home, "layout")
			create(w, dir)
			clashIn(w, dir)
			w.main = dir
			report := w.scan()
			w.expect(report, "f: content, a and b")
			for _, c := range report.Checkouts {
				if c.Unsettled {
					t.Errorf("%s is unsettled: %s", c.Root, c.Problem)
				}
			}
		})
	}
}

func TestNoCommit(t *testing.T) {
	w := newWorld(t, nil)
	w.main = filepath.Join(w.Home, "empty")
	w.Git(w.Home, "init", "-q", w.main)
	w.write(w.main, "f", "x\n")
	if got := w.scan().Checkouts; len(got) != 1 || !cmp.Equal(got[0].Changed, []string{"f"}) {
		t.Errorf("checkouts = %+v; want one that has changed f", got)
	}
}

func TestNoRepository(t *testing.T) {
	w := newWorld(t, nil)
	if _, err := radar.Scan(t.Context(), w.Bin, radar.Options{}); fault.KindOf(err) != fault.NotFound {
		t.Errorf("Scan outside a repository = %v; want not found", err)
	}
}

func TestTrunkChoice(t *testing.T) {
	w := newWorld(t, map[string]string{"f": "x\n"})
	origin := w.main
	w.Git(origin, "branch", "-m", "stem")
	w.main = filepath.Join(w.Home, "clone")
	w.Git(w.Home, "clone", "-q", origin, w.main)
	expect := func(want string) {
		t.Helper()
		if got := w.scan().Trunk.Name; got != want {
			t.Errorf("trunk = %q; want %q", got, want)
		}
	}
	w.Git(w.main, "branch", "main")
	expect("stem")
	w.commit(origin, "Remote")
	w.Git(w.main, "fetch", "-q")
	expect("origin/stem")
	w.Git(w.main, "merge", "-q")
	w.commit(w.main, "Local")
	expect("stem")
	for _, w.opts.Trunk = range []string{"main", "origin/stem"} {
		expect(w.opts.Trunk)
	}
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("line", 20)})
	origin := w.main
	w.Git(origin, "config", "uploadpack.allowFilter", "true")
	w.main = filepath.Join(w.Home, "clone")
	w.Git(w.Home, "clone", "-q", "--filter=blob:none", "file://"+origin, w.main)
	w.edit(origin, "f", 1, "landed")
	w.commit(origin, "Land")
	w.Git(w.main, "fetch", "-q")
	w.edit(w.main, "f", 15, "mine")
	before := digest(w, w.main)
	w.expect(w.scan())
	if diff := cmp.Diff(before, digest(w, w.main)); diff != "" {
		t.Errorf("files (-before +after):\n%s", diff)
	}
}

func TestIgnoreOptions(t *testing.T) {
	w, a, b := newClash(t)
	writeBoth("docs/deep/x", "a\n", "docs/deep/x", "b\n")(w, a, b)
	for _, glob := range []string{"docs", "docs/", "docs/**", "**/x"} {
		w.opts = radar.Options{IgnorePaths: []string{glob}}
		w.expect(w.scan(), "f: content, a and b")
	}
	for _, glob := range []string{"b", "*-b", filepath.ToSlash(b)} {
		w.opts = radar.Options{IgnoreCheckouts: []string{glob}}
		w.expect(w.scan())
	}
	badPattern := radar.Options{IgnorePaths: []string{"["}}
	if _, err := radar.Scan(t.Context(), a, badPattern); fault.KindOf(err) != fault.Invalid {
		t.Errorf("Scan with a bad glob = %v; want an invalid request", err)
	}
}

func TestUnsettled(t *testing.T) {
	for _, operation := range [][]string{
		{"rebase", "b"}, {"merge", "b"}, {"cherry-pick", "b"}, {"merge", "--squash", "b"},
	} {
		t.Run(fmt.Sprint(operation), func(t *testing.T) {
			w, a, b := newClash(t)
			w.commit(a, "A")
			w.commit(b, "B")
			w.stop(a, operation...)
			report := w.scan()
			w.expect(report)
			if got := report.Checkouts[1]; !got.Unsettled || got.Name != "a" {
				t.Errorf("checkout = %+v; want a, unsettled", got)
			}
		})
	}
}

func TestUnreadableCheckout(t *testing.T) {
	w, _, _ := newClash(t)
	w.branch("c")
	w.write(w.main, ".git/worktrees/app-c/index", "corrupt")
	report := w.scan()
	w.expect(report, "f: content, a and b")
	if got := report.Checkouts[3]; !got.Unsettled || got.Problem == "" {
		t.Errorf("checkout = %+v; want it unsettled, with its problem", got)
	}
}

func TestUnreadableFileIsUncompared(t *testing.T) {
	w, a, _ := newClash(t)
	w.must(os.Chmod(filepath.Join(a, "f"), 0))
	if _, err := os.ReadFile(filepath.Join(a, "f")); err == nil {
		t.Skip("this user can read any file")
	}
	got := w.scan().Uncompared
	if len(got) != 1 || got[0].File != "f" || got[0].Reason != conflict.Unreadable {
		t.Errorf("uncompared = %+v; want f, as unreadable", got)
	}
}

// TestLeavesNoTrace also has git set up to run programs that would leave one.
func TestLeavesNoTrace(t *testing.T) {
	w, a, b := newClash(t)
	w.write(w.main, ".git/info/attributes", "f filter=lfs\n")
	trace := "echo >>" + filepath.Join(w.Home, "trace")
	for _, setting := range []string{"core.fsmonitor", "filter.lfs.clean", "filter.lfs.process"} {
		w.Git(a, "config", setting, trace)
	}
	before := digest(w, w.Home)
	w.expect(w.scan(), "f: binary, a and b")
	r, _ := w.follow()
	w.must(r.Look(t.Context(), a))
	_, err := r.Try(t.Context(), b, "f", []byte("x\n"), false)
	w.must(err)
	r.Close()
	after, scratch := digest(w, w.Home), filepath.Join(w.Home, "tmp")
	after[scratch] = before[scratch] // temporary files may come and go
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("files (-before +after):\n%s", diff)
	}
}

func TestAnLFSFileThatIsCommittedCountsAsSuch(t *testing.T) {
	w, a, _ := newClash(t)
	w.write(a, "big", fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize 3\n",
		sha256.Sum256([]byte("big"))))
	w.commit(a, "Add a pointer")
	w.write(w.main, ".git/info/attributes", "big filter=lfs\n")
	w.Git(a, "config", "filter.lfs.clean", "git-lfs clean")
	w.write(a, "big", "big")
	if c, _ := w.scan().Checkout(a); !slices.Contains(c.Committed, "big") {
		t.Errorf("of %q, only %q are committed", c.Changed, c.Committed)
	}
}

// digest describes all under dir. A lock that came and went changes its folder's time.
func digest(w *world, dir string) map[string]string {
	files := map[string]string{}
	w.must(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files[path] = info.ModTime().String()
		}
		if err == nil && info.Mode().IsRegular() {
			files[path] += fmt.Sprintf(" %x", sha256.Sum256([]byte(w.read(path, ""))))
		}
		return err
	}))
	return files
}
