package playbook_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

func (f *fixture) handOff(action string) {
	f.Helper()
	_, err := f.pb().AddHandoff(f.Context(), rules.NewHandoff{From: "qa", To: "builder", Action: action})
	f.check(err)
}

func (f *fixture) board() *rules.Board {
	f.Helper()
	b, err := f.pb().Board(f.Context())
	f.check(err)
	return b
}

// expectHandoffs checks the actions of all the board's handoffs.
func (f *fixture) expectHandoffs(want string) {
	f.Helper()
	var actions []string
	for _, h := range f.board().Handoffs {
		actions = append(actions, h.Action)
	}
	if got := strings.Join(actions, " "); got != want {
		f.Fatalf("the handoffs are %q, want %q", got, want)
	}
}

func (f *fixture) typeHandoff(action string) {
	f.write(rules.GeneralFile, f.read(rules.GeneralFile)+"| today | qa | builder | "+action+" | PENDING |\n")
}

// startConflict leaves a merge or a rebase of main under way.
func (f *fixture) startConflict(command string) {
	f.Helper()
	for _, branch := range []string{"theirs", "main"} {
		f.git("switch", "-C", branch, "main")
		f.write("code.txt", branch+"\n")
		f.git("commit", "-am", "Edit on "+branch)
	}
	if f.bed.Command(f.dir, "git", command, "theirs").Run() == nil {
		f.Fatal("there is no conflict")
	}
}

func TestEveryWorktreeSeesOneBoard(t *testing.T) {
	f := building(t)
	side := *f
	side.dir = filepath.Join(f.bed.Home, "side")
	f.git("worktree", "add", "-b", "side", side.dir)
	side.handOff("one")
	f.typeHandoff("two")
	side.expectHandoffs("one two")
	if permissions, err := side.pb().Permissions(t.Context()); err != nil || len(permissions.Pending) > 0 {
		t.Errorf("got %+v, %v", permissions, err)
	}
	side.expectTidy()
}

func TestEditsOnAnotherBranchCountOnce(t *testing.T) {
	f := building(t)
	f.git("branch", "feature")
	f.handOff("one")
	f.git("switch", "feature")
	f.write(".claude/agents/untracked.md", "")
	f.typeHandoff("two")
	f.expectHandoffs("one two")
	f.handOff("three")
	f.typeHandoff("four")
	f.expectHandoffs("one two three four")
	if n := len(f.board().Agents); n != 3 {
		t.Errorf("there are %d agents", n)
	}

	f.write(rules.HaltFile, "Current: ACTIVE\n")
	f.board()
	f.git("add", rules.HaltFile)
	f.git("commit", "-m", "Halt, on the wrong branch")
	if len(f.board().Halts) != 1 {
		t.Error("the halt has ended")
	}
	_, err := f.pb().Resume(t.Context(), rules.All)
	f.check(err)
	if halts := f.board().Halts; len(halts) > 0 {
		t.Errorf("after resume, got %v", halts)
	}
}

func TestChangesWaitForTheBranchAndThenJoinIt(t *testing.T) {
	resolve := func(f *fixture) {
		f.write("code.txt", "both\n")
		f.git("add", "code.txt")
	}
	lock := filepath.Join(".git", "index.lock")
	message := filepath.Join(".git", "COMMIT_EDITMSG")
	for name, c := range map[string]struct{ begin, end func(*fixture) }{
		"merge": {func(f *fixture) { f.startConflict("merge") }, func(f *fixture) {
			resolve(f)
			f.git("commit", "--no-edit")
		}},
		"abort": {func(f *fixture) { f.startConflict("merge") }, func(f *fixture) { f.git("merge", "--abort") }},
		"rebase": {func(f *fixture) { f.startConflict("rebase") }, func(f *fixture) {
			resolve(f)
			f.git("checkout", "--", ".") // git goes on only without other edits
			f.git("-c", "core.editor=:", "rebase", "--continue")
		}},
		"editor": {func(f *fixture) {
			f.write(message, "\n# Please enter the commit message\n")
			earlier := time.Now().Add(-time.Minute) // the file system's clock is coarse
			f.check(os.Chtimes(filepath.Join(f.dir, ".git/logs/HEAD"), earlier, earlier))
		}, func(f *fixture) { f.git("commit", "--allow-empty", "-m", "Mine") }},
		"lock": {func(f *fixture) { f.write(lock, "") }, func(f *fixture) {
			f.check(os.Remove(filepath.Join(f.dir, lock)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := building(t)
			c.begin(f)
			before := f.git("rev-parse", "main")
			f.typeHandoff("one")
			f.handOff("two")
			if f.git("rev-parse", "main") != before {
				t.Error("the branch has moved")
			}
			c.end(f)
			f.expectHandoffs("one two")
			f.contains(f.read(rules.GeneralFile), "one", "two")
			if n := strings.Count(f.git("log", "--format=%s"), "Edit on main"); n > 1 {
				t.Errorf("the person's commit is there %d times", n)
			}
			f.expectTidy()
		})
	}
}

func TestThePersonHearsOfABranchThatCannotJoin(t *testing.T) {
	f := building(t)
	f.startConflict("merge")
	f.build("ok", func(tree *fixture) { tree.write("code.txt", "built\n") })
	f.git("commit", "-am", "Merge, carelessly")
	f.handOff("one")
	needs, err := f.pb().Needs(t.Context())
	f.check(err)
	f.contains(
		needs[0].Text+needs[0].Command,
		"conflicts with main in code.txt",
		"git merge",
	)
	f.git("merge", "-X", "theirs", "--no-edit", "huddle-playbook/pending/main")
	f.expectHandoffs("one")
	f.expectTidy()
}

func TestAPlaybookThatWasSetUpOnABranchFollowsItsMerge(t *testing.T) {
	f := newFixture(t, map[string]string{"code.txt": "one\n"})
	for _, branch := range []string{"abandoned", "setup"} {
		f.git("switch", "-c", branch)
		made, err := playbook.Init(t.Context(), f.dir, rules.Person, f.opts)
		if err != nil || len(made) < 2 {
			t.Fatalf("on %s, made %q: %v", branch, made, err)
		}
		f.git("switch", "main")
		f.handOff("one")
		if branch == "abandoned" {
			f.git("branch", "-D", branch)
		}
	}
	f.git("merge", "setup")
	f.handOff("two")
	f.contains(f.read(rules.GeneralFile), "one", "two")
}
