package radar_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/conflict"
	"huddle/internal/hub/worksync"
	"huddle/internal/station/radar"
	"huddle/internal/station/radar/oracle"
)

// A clone is one of a world's repository, with a radar of its own.
type clone struct {
	*radar.Radar
	name, root string
}

func (w *world) clone(name string, flags ...string) clone {
	w.t.Helper()
	root := filepath.Join(w.Home, name)
	w.Git(
		w.Home,
		slices.Concat([]string{"clone", "-q"}, flags, []string{"file://" + filepath.ToSlash(w.main), root})...)
	r, err := radar.Unmonitored(w.t.Context(), filepath.Join(root, ".git"))
	w.must(err)
	w.t.Cleanup(r.Close)
	w.must(r.Share(w.t.Context(), nil))
	return clone{r, name, root}
}

// swap passes the clones' work through a worksync.Store.
func (w *world) swap(clones ...clone) {
	w.t.Helper()
	var e worksync.Store
	for _, c := range clones {
		w.must(c.Look(w.t.Context(), c.root))
		own, _ := c.Report().Checkout(c.root)
		p := worksync.Publisher{
			Source: worksync.Source{Member: c.name, Repository: "clone"},
			Send:   func(u worksync.Update) ([]conflict.ID, error) { return e.Publish("team", u) },
		}
		w.must(p.Publish([]worksync.SharedWork{own.SharedWork}))
	}
	for _, c := range clones {
		var mirror worksync.Mirror
		storeSnapshot, err := e.Subscribe(
			"team",
			mirror.Subscribe(worksync.Source{Member: c.name, Repository: "clone"}),
		)
		w.must(err)
		round, _ := storeSnapshot.Round()
		for _, news := range round {
			w.must(mirror.Apply(news))
		}
		w.must(c.Share(w.t.Context(), mirror.Works()))
	}
}

// sees returns another clone's checkout as c has it, and the files in which they conflict.
func (c clone) sees(other clone) (remote radar.Remote, files []string) {
	report := c.Report()
	for _, r := range report.Remotes {
		if r.Key.Member == other.name {
			return r, oracle.Files(report.Conflicts, c.root, r.Root)
		}
	}
	return radar.Remote{}, nil
}

func TestClonesAgreeOnTheirConflicts(t *testing.T) {
	type scene struct {
		*world
		a, b clone
	}
	advance := func(s scene, line int) { // the trunk, at the origin
		s.edit(s.main, "f", line, "the trunk's")
		s.commit(s.main, "Advance")
	}
	pull := func(s scene, c clone) { s.Git(c.root, "pull", "-q") }
	both := func(s scene, lineA, lineB int) {
		s.edit(s.a.root, "f", lineA, "a's")
		s.edit(s.b.root, "f", lineB, "b's")
	}
	onOneBranch := func(s scene) {
		s.Git(s.a.root, "switch", "-qc", "feature")
		s.edit(s.a.root, "f", 5, "the branch's")
		s.commit(s.a.root, "Begin")
		s.Git(s.a.root, "push", "-q", "origin", "feature")
		s.Git(s.b.root, "fetch", "-q")
		s.Git(s.b.root, "switch", "-q", "feature")
	}
	for _, tt := range []struct {
		name     string
		play     func(*scene)
		conflict bool
	}{
		{"uncommitted edits", func(s *scene) { both(*s, 5, 5) }, true},
		{"edits apart", func(s *scene) { both(*s, 5, 15) }, false},
		{"a commit on the trunk that is not pushed", func(s *scene) {
			both(*s, 5, 5)
			s.commit(s.a.root, "Mine")
		}, true},
		{"one trunk ahead", func(s *scene) { advance(*s, 10); pull(*s, s.a); both(*s, 5, 5) }, true},
		{"one trunk ahead, in the other's lines", func(s *scene) {
			advance(*s, 10)
			pull(*s, s.a)
			both(*s, 5, 10)
		}, false},
		{"one branch on both", func(s *scene) { onOneBranch(*s) }, false},
		{"one branch, further on one", func(s *scene) {
			onOneBranch(*s)
			s.edit(s.a.root, "f", 5, "further")
			s.commit(s.a.root, "Go on")
			s.edit(s.b.root, "f", 15, "b's")
		}, false},
		{"one branch, merged with the trunk on one", func(s *scene) {
			onOneBranch(*s)
			advance(*s, 10)
			s.Git(s.a.root, "pull", "-q", "--no-rebase", "origin", "main")
			s.Git(s.b.root, "fetch", "-q")
			s.edit(s.b.root, "f", 5, "b's")
		}, false},
		{"work that has landed", func(s *scene) {
			s.edit(s.a.root, "f", 5, "the trunk's")
			advance(*s, 5)
			s.Git(s.a.root, "fetch", "-q")
			pull(*s, s.b)
			s.edit(s.b.root, "f", 5, "b's")
		}, false},
		{"a shallow clone that lacks the other's fork", func(s *scene) {
			advance(*s, 10)
			s.b = s.clone("shallow", "--depth=1")
			both(*s, 5, 5)
		}, true},
		{"a shallow clone that builds on the trunk's change", func(s *scene) {
			advance(*s, 10)
			s.b = s.clone("shallow", "--depth=1")
			both(*s, 5, 10)
		}, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, map[string]string{"f": numbered("f", 20)})
			s := &scene{w, w.clone("a"), w.clone("b")}
			tt.play(s)
			w.swap(s.a, s.b)
			for _, pair := range [][2]clone{{s.a, s.b}, {s.b, s.a}} {
				if remote, files := pair[0].sees(pair[1]); remote.Root == "" || (len(files) > 0) != tt.conflict {
					t.Errorf("%s sees %+v, with conflicts in %q", pair[0].name, remote, files)
				}
			}
		})
	}
}

func TestAnotherRepositoryIsNotMerged(t *testing.T) {
	w := newWorld(t, map[string]string{"README": "app\n"})
	a := w.clone("a")
	w.main = w.Repo("site", map[string]string{"README": "site\n"})
	b := w.clone("b")
	w.write(a.root, "README", "a's\n")
	w.write(b.root, "README", "b's\n")
	if w.swap(a, b); len(a.Report().Remotes)+len(a.Report().Conflicts) > 0 {
		t.Errorf("got %+v, want nothing of the other repository", a.Report())
	}
}

// uncompared returns why c could not compare each file with other clones.
func (c clone) uncompared() map[string]conflict.Reason {
	reasons := map[string]conflict.Reason{}
	for _, u := range c.Report().Uncompared {
		if u.File != "" {
			reasons[u.File] = u.Reason
		}
	}
	return reasons
}

func TestSharedWorkWithholdsWhatMayNotLeave(t *testing.T) {
	const key = "AKIA" + "CANARYCANARYCANA"
	files := map[string]string{
		".gitignore": "ignored\n", "f": numbered("f", 20), "was-secret.go": "key = " + key + "\n",
		"secret.yaml": "old", "key.go": "old", "binary": "old", "large": "old",
	}
	w := newWorld(t, files)
	a, b := w.clone("a"), w.clone("b")
	large := strings.Repeat("canary\n", worksync.MaxContent/6)
	for path, content := range map[string]string{
		"ignored": "canary", "secret.yaml": "canary", "was-secret.go": "fine", "key.go": "canary " + key,
		"untracked": "canary", "binary": "canary\x00", "large": large,
	} {
		w.write(a.root, path, content)
		w.write(b.root, path, "b's")
	}
	w.write(b.root, "large", large+"b's")
	w.edit(b.root, "f", 5, "b's")
	w.swap(a, b)
	own, _ := a.Report().Checkout(a.root)
	sent := strings.ToLower(fmt.Sprintf("%+v %s", own.SharedWork.Manifest.Paths(), own.SharedWork.Contents))
	if strings.Contains(sent, "canary") || strings.Contains(sent, "secret.yaml") || !strings.Contains(sent, "fine") {
		t.Errorf("the shared work has %s", sent)
	}
	for _, pair := range [][2]clone{{a, b}, {b, a}} {
		_, files := pair[0].sees(pair[1])
		if diff := cmp.Diff([]string{"binary", "key.go", "untracked", "was-secret.go"}, files); diff != "" {
			t.Errorf("%s's conflicts (-want +got):\n%s", pair[0].name, diff)
		}
		want := map[string]conflict.Reason{"large": conflict.TooLarge, "secret.yaml": conflict.Withheld}
		if diff := cmp.Diff(want, pair[0].uncompared()); diff != "" {
			t.Errorf("what %s has not compared (-want +got):\n%s", pair[0].name, diff)
		}
	}
	for _, text := range []string{"a's", key} {
		created, err := a.Try(t.Context(), a.root, "f", []byte(w.edited(a.root, "f", 5, text)), false)
		if len(created) != 1 || err != nil || strings.Contains(fmt.Sprint(created), key) {
			t.Errorf("writing %q would create %v, %v; want a conflict that quotes no key", text, created, err)
		}
	}
}

func TestEqualFilesNeedNoContents(t *testing.T) {
	w := newWorld(t, map[string]string{"large": "old", "binary": "old"})
	a, b := w.clone("a"), w.clone("b")
	for _, c := range []clone{a, b} {
		w.write(c.root, "large", strings.Repeat("text\n", worksync.MaxContent/4))
		w.write(c.root, "binary", "new\x00")
		w.write(c.root, "new.py", "url = 'postgres://app:app@localhost'\n")
	}
	for _, step := range []func(){
		func() {}, func() { w.Git(a.root, "add", "-A") }, func() { w.commit(a.root, "All") },
	} {
		step()
		w.swap(a, b)
		for _, c := range []clone{a, b} {
			if conflicts := c.Report().Conflicts; len(conflicts)+len(c.uncompared()) > 0 {
				t.Errorf("%s has the conflicts %v, and has not compared %v", c.name, conflicts, c.uncompared())
			}
		}
	}
}

func TestContestedFilesAreSentFirst(t *testing.T) {
	files := map[string]string{}
	for i := range 6 {
		filler := strings.Repeat(fmt.Sprintln("the filler of file", i), worksync.MaxContent/22)
		files[fmt.Sprint("f", i)] = numbered("f", 20) + filler
	}
	w := newWorld(t, files)
	a, b := w.clone("a"), w.clone("b")
	for file := range files {
		w.edit(a.root, file, 5, "a's")
	}
	w.commit(a.root, "More than fits")
	w.swap(a, b)
	remote, _ := b.sees(a)
	if len(remote.Withheld) == 0 {
		t.Fatal("all files fit")
	}
	file := remote.Withheld[0]
	w.edit(b.root, file, 5, "b's")
	if w.swap(a, b); b.uncompared()[file] != conflict.NoRoom {
		t.Errorf("before the file has come, b has not compared %v", b.uncompared())
	}
	w.swap(a, b)
	if _, conflicts := b.sees(a); !slices.Equal(conflicts, []string{file}) || len(b.uncompared()) > 0 {
		t.Errorf("b finds conflicts in %q, and has not compared %v; want a conflict in %s",
			conflicts, b.uncompared(), file)
	}
}

func TestMoveToAnUntrackedFileIsJudgedByItsOwnStation(t *testing.T) {
	w := newWorld(t, map[string]string{"f": numbered("f", 20)})
	a, b := w.clone("a"), w.clone("b")
	w.write(a.root, "g", w.edited(a.root, "f", 5, "a's"))
	w.remove(a.root, "f")
	w.edit(b.root, "f", 5, "b's")
	w.swap(a, b)
	if _, conflicts := a.sees(b); !slices.Equal(conflicts, []string{"g"}) {
		t.Errorf("a finds conflicts in %q, want g", conflicts)
	}
	if _, conflicts := b.sees(a); len(conflicts) > 0 || b.uncompared()["f"] != conflict.Untracked {
		t.Errorf("b finds conflicts in %q, and has not compared %v", conflicts, b.uncompared())
	}
}

var cloneSeeds = flag.Uint64("clone-seeds", 4, "how many random histories TestRandomClones tries")

// TestRandomClones has three clones commit, push, fetch and edit at random. A station
// that has the other's commits of the trunk must find what git finds when it merges the
// two, less what the one behind has against the trunk. One that lacks them must agree
// with that on the conflicts of content in files that nobody has moved.
func TestRandomClones(t *testing.T) {
	for seed := range *cloneSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files := map[string]string{}
			for i := range 6 {
				name := fmt.Sprintf("d%d/f%d", i%4, i)
				files[name] = numbered(name, 10)
			}
			rw := generator{world: newWorld(t, files), rng: rand.New(rand.NewPCG(seed, 1))}
			clones := rw.growClones()
			for step := range 18 {
				if rw.change(clones[rw.rng.IntN(len(clones))].root); step%9 == 8 {
					rw.trackAll(clones)
					rw.swap(clones...)
				}
			}
			commits := map[string]string{}
			for _, c := range clones {
				commit, err := oracle.Snapshot(t.Context(), c.root)
				rw.must(err)
				rw.Git(c.root, "push", "-q", "origin", commit+":refs/snapshots/"+c.name)
				commits[c.name] = commit
			}
			for i, a := range clones {
				for _, b := range clones[:i] {
					want, err := oracle.Merge(t.Context(), rw.main, commits[a.name], commits[b.name])
					rw.must(err)
					rw.compareClones(a, b, want)
				}
			}
		})
	}
}

// trackAll adds every file to its clone's index, since only the lines of tracked files cross.
func (rw *generator) trackAll(clones []clone) {
	for _, c := range clones {
		rw.Git(c.root, "add", "-A")
	}
}

// growClones makes clones at different commits of the trunk, some on another's branch.
func (rw *generator) growClones() (clones []clone) {
	for i := range 3 {
		c := rw.clone(fmt.Sprint("c", i))
		branch := fmt.Sprint("b", i)
		switch rw.rng.IntN(4) {
		case 0: // it works on the trunk
		case 1:
			if i > 0 {
				rw.Git(c.root, "switch", "-qc", branch, fmt.Sprint("origin/pushed", i-1))
				break
			}
			fallthrough
		default:
			rw.Git(c.root, "switch", "-qc", branch)
		}
		for j, root := range []string{c.root, c.root, rw.main} {
			if rw.rng.IntN(2) == 0 {
				rw.change(root)
				rw.commit(root, "Work")
				rw.log = append(rw.log, filepath.Base(root)+" commits")
			}
			if j == 0 {
				rw.Git(c.root, "push", "-q", "origin", fmt.Sprint("HEAD:refs/heads/pushed", i))
			}
		}
		clones = append(clones, c)
	}
	return clones
}

func (rw *generator) compareClones(a, b clone, want []string) {
	remote, got := a.sees(b)
	back, guessed := b.sees(a)
	if remote.Root == "" || back.Root == "" || remote.Guessed {
		rw.t.Fatalf("%s, which is never behind, sees %+v, and is seen as %+v", a.name, remote, back)
	}
	against := append(slices.Clone(got), remote.Behind...)
	missed := slices.ContainsFunc(want, func(file string) bool { return !slices.Contains(against, file) })
	invented := slices.ContainsFunc(got, func(file string) bool { return !slices.Contains(want, file) })
	history := strings.Join(rw.log, "\n")
	if missed || invented {
		rw.t.Errorf("%s and %s conflict in %q; git says %q. History:\n%s", a.name, b.name, got, want, history)
	}
	if !slices.Equal(got, guessed) && (!back.Guessed || !strings.Contains(history, "app moves")) {
		rw.t.Errorf("%s finds %q, and %s %q. History:\n%s", a.name, got, b.name, guessed, history)
	}
}
