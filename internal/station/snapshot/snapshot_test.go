package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/config"
	"huddle/internal/repo"
	"huddle/internal/station/checkout"
	"huddle/internal/station/radar/history"
	"huddle/internal/testbed"
)

type fixture struct {
	*testbed.Bed
	*Catalog
	t        testing.TB
	root     string
	recorder *Recorder
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	if runtime.GOOS == "windows" {
		tb.Skip("the tests use a shell, modes and symbolic links")
	}
	bed := testbed.New(tb)
	bed.Link("chmod", "ln", "mkdir", "rm", "touch")
	bed.Enter()
	root := bed.Repo("shop", map[string]string{"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n"})
	c, _ := repo.Find(root)
	store := Open(config.Home(tb.TempDir()), "key")
	commits := history.New(c.CommonDir)
	tb.Cleanup(commits.Close)
	return &fixture{
		Bed: bed, Catalog: NewCatalog(store, c, "team"), t: tb, root: root, recorder: NewRecorder(store, c, commits),
	}
}

func (f *fixture) sh(script string) { f.Run(f.root, "sh", "-c", script) }

func (f *fixture) take(req Request) Result {
	f.t.Helper()
	var err error
	if req.Changes, err = checkout.ListChanges(f.t.Context(), f.Checkout); err != nil {
		f.t.Fatal(err)
	}
	req.Team = "team"
	req.Boundaries = []time.Time{time.Now()}
	result, err := f.recorder.Take(f.t.Context(), req)
	if err != nil {
		f.t.Fatal(err)
	}
	return result
}

func (f *fixture) save() Snapshot {
	f.t.Helper()
	f.take(Request{Force: true})
	return f.recorder.last
}

func (f *fixture) restore(id string) Restored {
	f.t.Helper()
	restored, err := f.Restore(f.t.Context(), id, nil, false)
	if err != nil {
		f.t.Fatal(err)
	}
	return restored
}

// contents describes the files below a folder of the checkout, by mode and content. It leaves out a .git
// that is inside that folder.
func (f *fixture) contents(dir string) map[string]string {
	f.t.Helper()
	found := map[string]string{}
	top := filepath.Join(f.root, dir)
	err := filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.Name() == ".git" && path != top {
			return fs.SkipDir
		}
		if err != nil || e.IsDir() {
			return err
		}
		info, _ := e.Info()
		content, _, err := newDisk(top).read(path[len(top):], info)
		found[path[len(top)+1:]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return err
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return found
}

func TestASnapshotHoldsExactFilesAndNeedsNoRepositoryObject(t *testing.T) {
	f := newFixture(t)
	f.sh(`git config core.autocrlf true; echo '*.txt filter=mark' > .git/info/attributes
		printf 'one\r\ntwo\n' > a.txt; chmod 750 a.txt
		echo staged > s.md; git add s.md 2>&1; echo working > s.md
		rm b.txt; rm -r dir; echo file > dir; ln -s a.txt link
		echo secret > key; chmod 600 key; touch empty 'odd
name'
		git config filter.mark.clean "touch $HOME/ran; cat"; git config filter.mark.required true`)
	want, gitBefore := f.contents("."), f.contents(".git")
	saved := f.save()
	if diff := cmp.Diff(gitBefore, f.contents(".git")); diff != "" {
		t.Errorf(".git has changed:\n%s", diff)
	}
	if _, err := os.Stat(filepath.Join(f.Home, "ran")); err == nil {
		t.Error("the repository's filter was run")
	}
	f.sh("git config --remove-section filter.mark; git reset -q --hard; git clean -qfd; git gc -q --prune=now")
	clean := f.contents(".")

	restored := f.restore(saved.ID)
	if diff := cmp.Diff(want, f.contents(".")); diff != "" || len(restored.Skipped) > 0 {
		t.Errorf("restored %+v:\n%s", restored, diff)
	}
	f.restore(restored.Undo)
	if diff := cmp.Diff(clean, f.contents(".")); diff != "" {
		t.Errorf("after undoing:\n%s", diff)
	}
	if _, err := f.Restore(t.Context(), saved.ID, nil, true); err != nil ||
		!strings.Contains(f.contents(".")["s.md"], "staged") {
		t.Errorf("the staged version is not back: %v", err)
	}
	objects := filepath.Join(f.store.dir, objectsDir)
	show := "GIT_OBJECT_DIRECTORY=" + objects + " git show " + string(saved.Tree) + ":files/key"
	if got := f.Run(f.root, "sh", "-c", show); got != "secret" {
		t.Errorf("git reads %q from the store", got)
	}
}

func TestRandomChangesAreRestoredExactly(t *testing.T) {
	f := newFixture(t)
	rng := rand.New(rand.NewPCG(1, 6))
	paths := []string{"a.txt", "b.txt", "dir", "dir/c.txt", "new", "new/deep/file"}
	steps := []string{
		"echo %[2]d > %[1]s",
		"rm -rf %s #%d",
		"chmod 7%[2]d0 %[1]s",
		"ln -s %[2]d %[1]s",
		"git add -A #%s%d",
	}
	const reset = "git reset -q --hard; git clean -qfd; rm -rf *; git checkout -q ."
	f.sh(reset) // so that unchanged files have the modes that git gives them
	states := map[string]map[string]string{}
	for range 30 {
		path := paths[rng.IntN(len(paths))]
		step := fmt.Sprintf(steps[rng.IntN(len(steps))], path, rng.IntN(8))
		f.sh("exec 2>&1; mkdir -p " + filepath.Dir(path) + "; " + step + "\ntrue") // a step may not apply
		if saved := f.save(); saved.ID != "" {
			states[saved.ID] = f.contents(".")
		}
	}
	for id, want := range states {
		f.sh(reset)
		f.restore(id)
		if diff := cmp.Diff(want, f.contents(".")); diff != "" {
			t.Errorf("snapshot %s:\n%s", id, diff)
		}
	}
}

func TestRestoreNeverWritesThroughALink(t *testing.T) {
	f := newFixture(t)
	f.sh("echo new > a.txt; echo new > dir/c.txt; mkdir ../outside; echo kept > ../outside/c.txt")
	saved := f.save()
	want := f.contents("../outside")
	f.sh("rm -r dir a.txt; ln -s ../outside dir; ln -s ../outside/c.txt a.txt")
	restored := f.restore(saved.ID)
	if diff := cmp.Diff(want, f.contents("../outside")); diff != "" {
		t.Errorf("files outside have changed:\n%s", diff)
	}
	if len(restored.Files) != 1 || len(restored.Skipped) != 1 || restored.Skipped[0].Path != "dir/c.txt" {
		t.Errorf("restored %+v", restored)
	}
}

func TestWhatCountsAsALoss(t *testing.T) {
	const (
		work    = "echo some fine new words >> a.txt"
		commit1 = "echo 1 > a.txt; git commit -qam 1; "
		commit2 = "echo 2 > a.txt; git commit -qam 2; "
	)
	for i, c := range []struct{ before, after, want string }{
		{work, "git checkout -q .", "lost"},
		{work, "rm a.txt", "lost"},
		{work, "git stash -q", "stashed"},
		{work, "git commit -qam x", ""},
		{work, "git switch -qc side; echo more >> a.txt; git commit -qam x; git switch -q -", ""},
		{work, "echo more >> a.txt", ""},
		{commit1 + commit2 + work, "git reset -q --hard @~2", "lost"},
		{work + "; git add a.txt; git restore -qs HEAD a.txt", "git reset -q", "lost"},
		{"rm a.txt", "git checkout -q .", "lost"},
		{"rm a.txt", "git commit -qam x", ""},
		{"git switch -qc side; " + commit1 + "git switch -q -; " + commit2 +
			"git merge side; echo resolved > a.txt", "git merge --abort", "lost"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			f := newFixture(t)
			f.sh(c.before)
			f.save()
			f.sh(c.after)
			got := ""
			if loss := f.take(Request{Force: true}).Loss; loss != nil {
				got = map[bool]string{false: "lost", true: "stashed"}[loss.Files[0].Stashed]
			}
			if got != c.want {
				t.Errorf("%s, then %s: %q, want %q", c.before, c.after, got, c.want)
			}
		})
	}
}

func TestRestoringALossKeepsLaterChanges(t *testing.T) {
	const (
		base  = "1\n2\n3\n"
		work  = base + "some fine words\n"
		reset = "git checkout -q ."
		top   = `printf 'top\n1\n2\n3\n' > a.txt`
	)
	for name, c := range map[string]struct {
		loss, later, want string
		unmerged          bool
	}{
		"nothing since":       {loss: reset, later: "true", want: work},
		"an edit":             {loss: reset, later: top, want: "top\n" + work},
		"an edit at the end":  {loss: reset, later: "echo end >> a.txt", want: work + "end\n"},
		"a commit":            {loss: "git stash -q", later: top + "; git commit -qam x", want: "top\n" + work},
		"a commit right away": {loss: top + "; git commit -qam x", later: "true", want: "top\n" + work},
		"an overwrite":        {loss: "echo 1 > a.txt", later: "true", want: work, unmerged: true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			file := filepath.Join(f.root, "a.txt")
			f.Write(file, base)
			f.sh("git commit -qam base")
			f.Write(file, work)
			f.take(Request{Edited: map[string]bool{"a.txt": true}})
			f.sh(c.loss)
			f.save()
			f.sh(c.later)
			if restored := f.restore(LastID); len(restored.Unmerged) > 0 != c.unmerged {
				t.Errorf("restored %+v", restored)
			}
			if got, _ := os.ReadFile(file); string(got) != c.want {
				t.Errorf("the file has %q, want %q", got, c.want)
			}
			if again := f.restore(LastID); len(again.Files) > 0 {
				t.Errorf("a second time, restored %+v", again)
			}
		})
	}
}

func TestATemporaryFileDoesNotHideTheLastLoss(t *testing.T) {
	f := newFixture(t)
	for _, step := range []string{"echo work > a.txt", "git checkout -q .", "echo x > .a.swp", "rm .a.swp"} {
		f.sh(step)
		f.save()
	}
	restored := f.restore(LastID)
	if !slices.ContainsFunc(restored.Files, func(f RestoredFile) bool { return f.Path == "a.txt" }) {
		t.Errorf("restored %+v", restored)
	}
}

func TestClutterIsSkippedAndNamed(t *testing.T) {
	f := newFixture(t)
	for n := range maxUntracked + 2 {
		f.Write(filepath.Join(f.root, fmt.Sprintf("dir/out/%d/%d", n%7, n)), "")
	}
	f.sh("echo ignored > .git/info/exclude; touch ignored huge dir/new")
	if err := os.Truncate(filepath.Join(f.root, "huge"), maxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	f.take(Request{Edited: map[string]bool{"dir/out/0/0": false}})
	if diff := cmp.Diff([]string{"dir/new", "dir/out/0/0"}, f.recorder.tree.paths()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Skip{{"dir/out/", tooCrowded}, {"huge", tooLarge}}, f.recorder.last.Skipped); diff != "" {
		t.Error(diff)
	}
}

func TestAGrowingLogIsPutOffButAnEditIsNot(t *testing.T) {
	f := newFixture(t)
	log := strings.Repeat("a line of the log\n", 1<<19)
	f.Write(filepath.Join(f.root, "log"), log)
	f.take(Request{})
	f.sh("echo more >> log")
	if saved := f.take(Request{}).Saved; len(saved) > 0 {
		t.Errorf("saved %+v", saved)
	}
	if _, next := f.recorder.Due(); next.IsZero() {
		t.Error("the log is never due")
	}
	if saved := f.take(Request{Edited: map[string]bool{"log": true}}).Saved; len(saved) != 1 {
		t.Errorf("saved %+v", saved)
	}
}

func TestAHalfMadeOrHalfRemovedCheckoutIsNotSaved(t *testing.T) {
	f := newFixture(t)
	for n := range massDeletion + 1 {
		f.Write(filepath.Join(f.root, "dir", fmt.Sprint(n)), "")
	}
	f.sh("git add -A; git commit -qm many; echo work > dir/new")
	saved := f.save()
	f.sh("rm -r dir")
	if result := f.take(Request{}); result.Loss != nil || f.recorder.last.ID != saved.ID {
		t.Errorf("saved %+v", result)
	}
	f.recorder.removalEnds = time.Now() // the checkout is still there when its time is up
	if result := f.take(Request{}); result.Loss == nil {
		t.Error("the loss was never recorded")
	}
	f.sh("rm .git/index")
	if err := f.SaveNow(t.Context()); !errors.Is(err, checkout.ErrNoIndex) {
		t.Errorf("with no index: %v", err)
	}
}

func TestPruningKeepsALossAheadOfNoise(t *testing.T) {
	f := newFixture(t)
	f.sh("echo work > a.txt")
	f.save()
	f.sh("git checkout -q .")
	noise := make([]byte, 100_000)
	source := rand.NewChaCha8([32]byte{})
	for range 10 {
		_, _ = source.Read(noise)
		f.Write(filepath.Join(f.root, "noise"), string(noise))
		f.save()
	}
	bounds := Bounds{Now: time.Now(), MaxBytes: 300_000, Followed: func(string) bool { return true }}
	prune := func() []Listed {
		t.Helper()
		if err := f.store.Prune(t.Context(), bounds); err != nil {
			t.Fatal(err)
		}
		listed, _ := f.List()
		return listed
	}
	for _, s := range prune() {
		f.restore(s.ID)
	}
	if objects := f.contents(strings.Repeat("../", 20) + f.store.dir); len(objects) > 40 {
		t.Errorf("%d objects are left", len(objects))
	}
	f.sh("git checkout -q .")
	if restored := f.restore(LastID); len(restored.Files) != 1 || restored.Files[0].Path != "a.txt" {
		t.Errorf("restored %+v", restored)
	}

	bounds.Now = bounds.Now.Add(MaxAge + time.Minute)
	if listed := prune(); len(listed) != 1 || listed[0].ID != f.recorder.last.ID {
		t.Errorf("a week later, %+v are left; want only the checkout's current work", listed)
	}
	bounds.Followed = nil
	prune()
	if _, err := os.Stat(f.store.dir); err == nil {
		t.Error("the store is left")
	}
}

func TestALineCutShortHidesNoOtherSnapshot(t *testing.T) {
	f := newFixture(t)
	for _, content := range []string{"1", "2"} {
		f.sh("echo " + content + " > a.txt")
		f.save()
		f.sh(`printf '\n{"id":"cut' >> ` + filepath.Join(f.store.dir, logFile))
	}
	if listed, err := f.List(); len(listed) != 2 || err != nil {
		t.Errorf("listed %+v, %v", listed, err)
	}
}
