package land_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"huddle/internal/fault"
	"huddle/internal/land"
)

func TestEditsInTheCheckoutStay(t *testing.T) {
	p := newProject(t, files{
		"edited":      "1\n",
		"staged":      "1\n",
		"touched":     "1\n",
		"hidden":      "1\n",
		"folder/file": "1\n",
		".gitignore":  ".env\n",
	})
	p.branch("edit", files{"edited": "2\n"})
	p.branch("hide", files{"hidden": "2\n"})
	p.branch("untracked", files{"notes/today": "2\n"})
	p.branch("ignored", files{".env": "2\n"})
	p.branch("deep", files{"drafts/old/one": "2\n"})
	p.Write(filepath.Join(p.root, "drafts", "old", "one"), "mine\n")
	p.branch("fine", files{"touched": "2\n", "folder/file": "", "folder": "now a file\n"})
	mine := files{"edited": "mine\n", "staged": "mine\n", "hidden": "mine\n", "notes": "mine\n", ".env": "mine\n"}
	for path, content := range mine {
		p.Write(filepath.Join(p.root, path), content)
	}
	p.Git(p.root, "add", "staged")
	p.Git(p.root, "update-index", "--skip-worktree", "hidden")
	p.Write(filepath.Join(p.root, "touched"), "1\n")

	p.land(p.request("", "edit", "hide", "untracked", "ignored", "deep", "fine"), "edit in_the_way in edited",
		"hide in_the_way in hidden", "untracked in_the_way in notes", "ignored in_the_way in .env",
		"deep in_the_way in drafts/old/one", "fine landed")
	p.wantFiles(mine)
	p.wantFiles(files{"touched": "2\n", "folder": "now a file\n"})
	p.wantStatus("M edited\nM  staged\n?? drafts/\n?? notes")
	p.wantGit("", "stash", "list")
}

func TestChangesWhileTheTestsRunAreKept(t *testing.T) {
	t.Run("a commit to the target", func(t *testing.T) {
		p := newProject(t, nil)
		p.branch("a", files{"a": "1\n"})
		test := p.once(`cd "$HOME/app"; echo 1 >mine; git add mine; git commit -qm Mine`)
		if report := p.land(p.request(test, "a"), "a landed"); report.TestRuns != 2 {
			t.Errorf("%d runs, want one for each tree", report.TestRuns)
		}
		p.wantGit("a\nmine", "ls-tree", "--name-only", "main")
		p.wantStatus("")
	})
	t.Run("a commit to the branch", func(t *testing.T) {
		p := newProject(t, nil)
		p.branch("a", files{"a": "1\n"})
		p.land(p.request(`cd "$HOME/side"; echo 2 >a; git commit -qam Later`, "a"), "a landed")
		p.wantFiles(files{"a": "1\n"})
	})
	t.Run("an edit", func(t *testing.T) {
		p := newProject(t, nil)
		p.branch("a", files{"a": "1\n"})
		p.branch("b", files{"b": "1\n"})
		p.land(p.request(`echo mine >"$HOME/app/a"`, "a", "b"), "a in_the_way in a", "b landed")
		p.wantFiles(files{"a": "mine\n", "b": "1\n"})
	})
	t.Run("an edit of a tracked file", func(t *testing.T) {
		p := newProject(t, files{"a": "0\n"})
		p.branch("a", files{"a": "1\n"})
		p.land(p.request(`echo mine >"$HOME/app/a"`, "a"), "a in_the_way in a")
		p.wantFiles(files{"a": "mine\n"})
	})
	t.Run("a switch of branch", func(t *testing.T) {
		p := newProject(t, nil)
		p.branch("a", files{"a": "1\n"})
		p.land(p.request(p.once(`git -C "$HOME/app" switch -qc other`), "a"), "a landed")
		p.wantFiles(files{"a": ""})
		p.wantStatus("")
	})
}

func TestTwoLandersBothLand(t *testing.T) {
	p := newProject(t, nil)
	names := []string{"a", "b", "c"}
	for _, name := range names {
		p.branch(name, files{name: "1\n"})
	}
	var landers errgroup.Group
	for _, name := range names {
		landers.Go(func() error {
			report, err := land.Run(t.Context(), p.request("", name))
			if err == nil && !report.AllLanded() {
				return errors.New(describe(report.Results[0]))
			}
			return err
		})
	}
	if err := landers.Wait(); err != nil {
		t.Fatal(err)
	}
	p.wantGit("a\nb\nc", "ls-tree", "--name-only", "main")
	p.wantStatus("")
}

func TestFailedCheckoutIsUndone(t *testing.T) {
	p := newProject(t, files{"a": "1\n", "gone": "1\n", "mine": "1\n", "z": "1\n", ".gitattributes": "z filter=big\n"})
	p.branch("work", files{"a": "2\n", "added": "2\n", "gone": "", "z": "2\n"})
	p.Write(filepath.Join(p.root, "mine"), "2\n")
	// This fails as Git LFS does when it cannot download the new version, after git has written other files.
	p.Git(p.root, "config", "filter.big.clean", "grep ''")
	p.Git(p.root, "config", "filter.big.smudge", p.once("exit 1")+"; grep ''")
	p.Git(p.root, "config", "filter.big.required", "true")

	p.land(p.request("", "work"), "work landed")
	p.wantFiles(files{"a": "2\n", "added": "2\n", "gone": "", "z": "2\n", "mine": "2\n"})
	p.wantStatus("M mine")
}

func TestMoveThatWasKilledIsUndone(t *testing.T) {
	p := newProject(t, files{"a": "1\n", "b": "1\n"})
	p.branch("work", files{"a": "2\n", "b": "2\n", "added": "2\n"})
	commits := strings.Fields(p.Git(p.root, "rev-parse", "main", "work"))
	p.Write(filepath.Join(p.root, ".git", "HUDDLE_LAND"), strings.Join(commits, " "))
	p.Git(p.root, "read-tree", "-m", "-u", "main", "work")
	p.Write(filepath.Join(p.root, "b"), "mine\n")
	p.Git(p.root, "add", "b")

	p.land(p.request(""))
	p.wantStatus("M  b")
	p.wantFiles(files{"a": "1\n", "b": "mine\n"})
}

func TestHookMayForbidTheMove(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	p.Script(filepath.Join(p.root, ".git", "hooks", "reference-transaction"), "echo main is frozen >&2; exit 1")
	if _, err := p.try(p.request("", "a")); err == nil || !strings.Contains(err.Error(), "main is frozen") {
		t.Errorf("got %v", err)
	}
	p.wantGit("", "ls-tree", "main")
	p.wantStatus("")
}

func TestTargetInTheMiddleOfARebaseIsLeftAlone(t *testing.T) {
	p := newProject(t, files{"size": "1\n"})
	p.branch("a", files{"size": "2\n"})
	p.commit(p.root, "Mine", files{"size": "3\n"})
	p.branch("b", files{"b": "1\n"})
	if p.Command(p.root, "git", "rebase", "a").Run() == nil {
		t.Fatal("the rebase has no conflict")
	}
	if _, err := p.try(p.request("", "b")); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("got %v", err)
	}
}

func TestCheckoutThatGitCannotUpdateIsLeftAsItIs(t *testing.T) {
	p := newProject(t, files{"size": "1\n"})
	p.branch("a", files{"a": "1\n"})
	p.Write(filepath.Join(p.root, "size"), "2\n")
	p.Git(p.root, "stash")
	p.commit(p.root, "Mine", files{"size": "3\n"})
	if p.Command(p.root, "git", "stash", "pop").Run() == nil {
		t.Fatal("the stash has no conflict")
	}
	_, err := p.try(p.request("", "a"))
	if err == nil || !strings.Contains(err.Error(), "unresolved conflict in size") {
		t.Errorf("got %v", err)
	}
	p.wantStatus("UU size")
	p.Git(p.root, "reset", "--hard")

	// The person takes the work by hand after a landing that git refused to start.
	lock := filepath.Join(p.root, ".git", "index.lock")
	p.Write(lock, "")
	ctx, cancel := context.WithCancel(t.Context())
	req := p.request("", "a")
	req.Progress = cancelOnWrite(cancel)
	if _, err := land.Run(ctx, req); err == nil {
		t.Fatal("it landed although the index is locked")
	}
	if err := os.Remove(lock); err != nil {
		t.Fatal(err)
	}
	p.Git(p.root, "checkout", "a", "--", "a")
	p.land(p.request(""))
	p.wantStatus("A  a")
}

// A cancelOnWrite stops a landing at its first line of progress.
type cancelOnWrite context.CancelFunc

func (cancel cancelOnWrite) Write(line []byte) (int, error) {
	cancel()
	return len(line), nil
}

func TestLinkToThePersonsDependenciesIsNotWork(t *testing.T) {
	p := newProject(t, files{".gitignore": "node_modules/\n"})
	p.Write(filepath.Join(p.root, "node_modules", "dep", "index.js"), "1\n")
	p.branch("a", files{"a": "1\n"})
	if err := os.Symlink(filepath.Join(p.root, "node_modules"), filepath.Join(p.side, "node_modules")); err != nil {
		t.Fatal(err)
	}
	dryRun := p.request("", "a")
	dryRun.DryRun = true
	dryRun.Work[0].Checkout = p.side
	p.land(dryRun, "a landed")

	p.Git(p.side, "add", "node_modules")
	p.commit(p.side, "Add the link", nil)
	p.land(p.request("", "a"), "a in_the_way in node_modules/")
	p.Git(p.root, "switch", "-qc", "other")
	p.land(p.request("", "a"), "a in_the_way in node_modules/")
}

func TestSparseCheckoutStaysSparse(t *testing.T) {
	p := newProject(t, files{"in/file": "1\n", "out/file": "1\n"})
	p.branch("a", files{"in/file": "2\n", "out/file": "1\na\n"})
	p.branch("b", files{"out/file": "1\nb\n", "out/new": "1\n"})
	p.Git(p.root, "sparse-checkout", "set", "--cone", "in")
	p.land(p.request("grep -q b out/file", "a", "b"), "a landed", "b landed combining out/file")
	p.wantFiles(files{"in/file": "2\n", "out/file": "", "out/new": ""})
	p.wantGit("in/file\nout/file\nout/new", "ls-tree", "-r", "--name-only", "main")
	p.wantStatus("")
}

func TestSubmoduleKeepsItsFiles(t *testing.T) {
	p := newProject(t, nil)
	lib := p.Repo("lib", files{"lib": "1\n"})
	p.Git(p.root, "clone", "-q", lib)
	p.Git(p.root, "add", "lib")
	p.commit(p.root, "Add lib", files{".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = ../lib\n"})
	p.Git(p.root, "config", "submodule.lib.active", "true")
	p.commit(lib, "Change lib", files{"lib": "2\n"})
	newer := p.Git(lib, "rev-parse", "HEAD")
	p.Git(p.side, "checkout", "-q", "-b", "bump", "main")
	p.Git(p.side, "update-index", "--cacheinfo", "160000,"+newer+",lib")
	p.commit(p.side, "Bump lib", nil)
	p.Git(p.root, "config", "submodule.recurse", "true")
	p.Write(filepath.Join(p.root, "lib", "lib"), "mine\n")

	p.land(p.request("", "bump"), "bump landed")
	p.wantGit(newer, "rev-parse", "main:lib")
	p.wantFiles(files{"lib/lib": "mine\n"})
}

func TestBareRepositoryLands(t *testing.T) {
	p := newProject(t, nil)
	p.branch("a", files{"a": "1\n"})
	p.branch("b", files{"b": "1\n"})
	bare := filepath.Join(p.Home, "bare.git")
	p.Git(p.Home, "clone", "-q", "--bare", p.root, bare)
	if err := os.RemoveAll(p.root); err != nil {
		t.Fatal(err)
	}
	p.root = bare
	p.land(p.request("", "a", "b"), "a landed", "b landed")
}
