package ledger_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/playbook/ledger"
	"huddle/internal/testbed"
)

func newRepo(t *testing.T) (*testbed.Bed, string) {
	t.Helper()
	bed := testbed.New(t)
	bed.Enter()
	return bed, bed.Repo("work", map[string]string{"team/state/a.md": "a\n", "code.go": "old\n"})
}

func open(t *testing.T, dir string, sync bool) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Open(dir, sync)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func read(dir, file string) string {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	return string(data)
}

// appendTo adds a line to files. meanwhile runs once, after the first decision.
func appendTo(t *testing.T, dir string, sync bool, line string, meanwhile func(), files ...string) error {
	t.Helper()
	return open(t, dir, sync).Update(t.Context(), func(board fs.FS) (ledger.Change, error) {
		c := ledger.Change{Author: "builder", Subject: "add\n" + line}
		for _, file := range files {
			text, _ := fs.ReadFile(board, file)
			before := string(text)
			c.Files = append(
				c.Files,
				ledger.File{Path: file, Before: []byte(before), After: []byte(before + line + "\n")},
			)
		}
		if meanwhile != nil {
			meanwhile()
			meanwhile = nil
		}
		return c, nil
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACommitHoldsItsFilesAlone(t *testing.T) {
	bed, root := newRepo(t)
	bed.Write(filepath.Join(root, "code.go"), "staged\n")
	bed.Git(root, "add", "code.go")
	bed.Write(filepath.Join(root, "code.go"), "unstaged\n")
	dir := filepath.Join(root, "team")
	check(t, appendTo(t, dir, false, "b", nil, "state/a.md", "dispatch/[b].md"))

	same(t, bed.Git(root, "status", "--porcelain"), "MM code.go")
	same(t, bed.Git(root, "show", ":code.go"), "staged")
	records, err := open(t, dir, false).Log(t.Context(), 0)
	check(t, err)
	if len(records) != 2 || !records[1].ByHand {
		t.Fatalf("the log is %+v", records)
	}
	want := ledger.Record{
		Commit:  bed.Git(root, "rev-parse", "HEAD"),
		Time:    records[0].Time,
		By:      "builder",
		Subject: "add b",
		Files:   []string{"dispatch/[b].md", "state/a.md"},
	}
	if diff := cmp.Diff(want, records[0]); diff != "" {
		t.Error(diff)
	}
}

func TestTheFirstCommitNeedsNoIdentity(t *testing.T) {
	bed, _ := newRepo(t)
	bed.Write(filepath.Join(bed.Home, ".gitconfig"), "[user]\nuseConfigOnly = true\n")
	bed.Git(bed.Home, "init", "-q", "empty")
	root := filepath.Join(bed.Home, "empty")
	check(t, appendTo(t, root, false, "a", nil, "a.md"))
	same(t, bed.Git(root, "log", "--format=%an %cn"), "builder Huddle")
}

func TestWhatWouldLoseWorkIsRefused(t *testing.T) {
	for want, prepare := range map[string]func(*testbed.Bed, string){
		"partly staged": func(bed *testbed.Bed, root string) {
			bed.Write(filepath.Join(root, "team/state/a.md"), "staged\n")
			bed.Git(root, "add", ".")
			bed.Write(filepath.Join(root, "team/state/a.md"), "a\n")
		},
		"merge or rebase": func(bed *testbed.Bed, root string) { // with no branch, a change has nowhere to wait
			bed.Git(root, "branch", "-m", "other")
			bed.Git(root, "checkout", "-q", "--detach")
			bed.Write(filepath.Join(root, ".git/MERGE_HEAD"), bed.Git(root, "rev-parse", "HEAD"))
		},
	} {
		bed, root := newRepo(t)
		prepare(bed, root)
		err := appendTo(t, root, false, "b", nil, "team/state/a.md")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		same(t, read(root, "team/state/a.md")+bed.Git(root, "rev-list", "--count", "HEAD"), "a\n1")
	}
}

func TestAnEditorOrGitThatGetsInFirstLosesNothing(t *testing.T) {
	bed, root := newRepo(t)
	check(t, appendTo(t, root, false, "b", func() {
		bed.Write(filepath.Join(root, "team/state/a.md"), "typed\n")
	}, "team/state/a.md"))
	check(t, appendTo(t, root, false, "c", func() {
		bed.Git(root, "commit", "--allow-empty", "-m", "mine")
	}, "team/state/a.md"))
	same(t, read(root, "team/state/a.md"), "typed\nb\nc\n")
	same(t, bed.Git(root, "log", "-3", "--format=%s"), "add c\nmine\nadd b")
}

func TestAChangeThatWasCutShortIsFinished(t *testing.T) {
	bed, root := newRepo(t)
	// Once the branch has moved, this hook puts a file where a folder must go.
	hook := filepath.Join(root, ".git/hooks/reference-transaction")
	bed.Write(hook, "#!/bin/sh\n[ $1 != committed ] || : >new\n")
	check(t, os.Chmod(hook, 0o700))
	l := open(t, root, false)
	err := appendTo(t, root, false, "b", nil, "team/state/a.md", "new/b.md")
	if err == nil || !l.Unsettled() {
		t.Fatalf("got %v, want a change that is half written", err)
	}
	check(t, os.Remove(filepath.Join(root, "new")))
	check(t, l.Locked(t.Context(), func() error { return nil }))
	same(t, read(root, "team/state/a.md")+read(root, "new/b.md")+bed.Git(root, "status", "--porcelain"), "a\nb\nb\n")
}

func clones(bed *testbed.Bed, root string) (remote, one, two string) {
	remote = filepath.Join(bed.Home, "remote.git")
	one = filepath.Join(bed.Home, "one")
	two = filepath.Join(bed.Home, "two")
	bed.Git(bed.Home, "clone", "-q", "--bare", root, remote)
	bed.Git(bed.Home, "clone", "-q", remote, one)
	bed.Git(bed.Home, "clone", "-q", remote, two)
	return remote, one, two
}

func TestTheLoserOfAPushDecidesAgain(t *testing.T) {
	bed, root := newRepo(t)
	remote, one, two := clones(bed, root)
	bed.Write(filepath.Join(one, "own.go"), "committed\n")
	bed.Git(one, "add", ".")
	bed.Git(one, "commit", "-m", "own work")
	bed.Write(filepath.Join(one, "code.go"), "staged\n")
	bed.Git(one, "add", ".")

	check(t, appendTo(t, one, true, "one", func() {
		check(t, appendTo(t, two, true, "two", nil, "team/state/a.md"))
	}, "team/state/a.md"))
	same(t, bed.Git(remote, "show", "main:team/state/a.md"), "a\ntwo\none")
	same(t, bed.Git(remote, "log", "--format=%s", "--", "own.go")+bed.Git(remote, "show", "main:code.go"), "old")
	same(
		t,
		bed.Git(one, "status", "--porcelain")+bed.Git(one, "diff", "--name-only", "origin/main", "HEAD"),
		"M  code.goown.go",
	)

	check(t, appendTo(t, two, true, "again", nil, "team/state/a.md"))
	check(t, appendTo(t, one, true, "last", nil, "team/state/a.md"))
	same(t, bed.Git(remote, "log", "--format=%s", "--", "own.go")+bed.Git(remote, "show", "main:team/state/a.md"),
		"a\ntwo\none\nagain\nlast")
	bed.Git(one, "push") // the user publishes theirs when they choose
	same(t, bed.Git(remote, "show", "main:own.go"), "committed")
}

func TestAFailedSyncLeavesNoTrace(t *testing.T) {
	bed, root := newRepo(t)
	remote, one, two := clones(bed, root)
	check(t, appendTo(t, two, true, "two", nil, "team/state/a.md"))
	fails := func(dir, want string) {
		t.Helper()
		before := read(dir, "team/state/a.md") + bed.Git(dir, "rev-parse", "HEAD")
		err := appendTo(t, dir, true, "x", nil, "team/state/a.md")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		same(t, read(dir, "team/state/a.md")+bed.Git(dir, "rev-parse", "HEAD"), before)
	}
	fails(root, "no upstream")
	bed.Write(filepath.Join(one, "team/state/a.md"), "typed\n")
	fails(one, "commit your edits")
	bed.Git(one, "commit", "-am", "typed")
	fails(one, "git pull")
	bed.Write(filepath.Join(remote, "hooks/pre-receive"), "#!/bin/sh\necho closed today >&2; exit 1\n")
	check(t, os.Chmod(filepath.Join(remote, "hooks/pre-receive"), 0o700))
	fails(two, "closed today")
}

func TestAChangeFollowsThePersonWhoSwitchesAsItIsStored(t *testing.T) {
	bed, root := newRepo(t)
	check(t, appendTo(t, root, false, "b", nil, "state/a.md"))
	bed.Git(root, "branch", "other")
	// Once main has moved, this hook ends a switch of branch that began before that.
	switchTo := func(branch string) {
		bed.Script(filepath.Join(root, ".git/hooks/reference-transaction"),
			"[ $1 != committed ] || echo 'ref: refs/heads/"+branch+"' >.git/HEAD")
	}
	switchTo("other")
	check(t, appendTo(t, root, false, "c", nil, "state/a.md"))
	same(t, read(root, "state/a.md")+bed.Git(root, "status", "--porcelain"), "b\n")

	bed.Git(root, "-c", "core.hooksPath=none", "merge", "--ff-only", "main")
	switchTo("main")
	check(t, appendTo(t, root, false, "d", nil, "state/a.md"))
	same(t, read(root, "state/a.md")+bed.Git(root, "status", "--porcelain"), "b\nc\nd\n")
}

func TestACommitOfThePersonsCannotUndoAChange(t *testing.T) {
	bed, root := newRepo(t)
	// This hook commits when the branch has moved, and the checkout has yet to follow.
	bed.Script(filepath.Join(root, ".git/hooks/reference-transaction"),
		"[ $1 != committed ] || git -c core.hooksPath=none commit -qam mine")
	check(t, appendTo(t, root, false, "b", nil, "team/state/a.md"))
	same(t, bed.Git(root, "show", "HEAD:team/state/a.md")+bed.Git(root, "diff-index", "HEAD"), "a\nb")
}

func TestALockThatAKilledChangeLeftIsRemoved(t *testing.T) {
	bed, root := newRepo(t)
	// This hook saves the lock and the journal as they are before the branch moves.
	bed.Script(filepath.Join(root, ".git/hooks/reference-transaction"), `[ $1 = prepared ] || exit 0
		for f in index.lock huddle-playbook.journal; do read -r line <.git/$f; printf '%s\n' "$line" >.git/$f.old; done
		exit 1`)
	if appendTo(t, root, false, "b", nil, "team/state/a.md") == nil {
		t.Fatal("the hook has not stopped the change")
	}
	for _, file := range []string{".git/index.lock", ".git/huddle-playbook.journal"} {
		check(t, os.Rename(filepath.Join(root, file+".old"), filepath.Join(root, file)))
	}
	check(t, open(t, root, false).Locked(t.Context(), func() error { return nil }))
	bed.Git(root, "add", ".")
}
