package playbook_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"huddle/internal/playbook"
	"huddle/internal/playbook/rules"
)

const keptBranch = "huddle-playbook/kept/builder/shop"

// building returns a playbook whose builder always has work, and whose product moves on when QA approves.
func building(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t, map[string]string{
		rules.PlanFile: "[[phase]]\nname = 'ONE'\nagents = ['builder', 'qa']\ngates = [{ approval = 'qa' }]\n" +
			"[[phase]]\nname = 'TWO'\n",
		state:                       "phase: ONE\nremaining: all\n",
		rules.GeneralFile:           "| Date | From | To | Action | Status |\n|-|-|-|-|-|\n",
		".claude/agents/builder.md": "",
		".claude/agents/qa.md":      "",
		"code.txt":                  "one\n",
	})
	f.accept()
	return f
}

// runAs runs an agent, which works in a fixture for its own worktree. It returns the run and the prompt.
func (f *fixture) runAs(agent string, work func(tree *fixture) error) (run rules.Run, prompt string) {
	f.Helper()
	f.wait(time.Second)
	f.opts.RunAgent = func(_ context.Context, job playbook.Job) (playbook.Reply, error) {
		prompt = job.Prompt
		tree := *f
		tree.dir = job.Dir
		tree.opts.Person = false
		return playbook.Reply{Tokens: new(int64(1))}, work(&tree)
	}
	f.check(f.pb().RunAgentNow(f.Context(), agent, "shop", func(e playbook.Event) { run = *e.Run }))
	return run, prompt
}

// build runs the builder, and checks its outcome and note.
func (f *fixture) build(want string, work func(tree *fixture)) (prompt string) {
	f.Helper()
	run, prompt := f.runAs("builder", func(tree *fixture) error {
		work(tree)
		return nil
	})
	f.contains(string(run.Outcome)+": "+run.Note, want)
	return prompt
}

func (f *fixture) git(args ...string) string {
	f.Helper()
	return f.bed.Git(f.dir, args...)
}

func (f *fixture) contains(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Fatalf("got %q, want %q in it", got, want)
		}
	}
}

// expectTidy checks that the checkout has no changes, and that the playbook has left no branch.
func (f *fixture) expectTidy() {
	f.Helper()
	if got := f.git("status", "--porcelain") + f.git("branch", "--list", "huddle-playbook/*"); got != "" {
		f.Fatalf("left over: %q", got)
	}
}

func TestAllOfARunsWorkLandsBesideItsVerbs(t *testing.T) {
	f := building(t)
	f.write("mine.txt", "the person's\n")
	f.build("ok", func(tree *fixture) {
		tree.write("committed.txt", "a\n")
		tree.git("add", ".")
		tree.git("commit", "-m", "Its own commit")
		tree.write("app/main.txt", "b\n")
		tree.git("init", "-q", "app")
		tree.check(os.Remove(filepath.Join(tree.dir, "code.txt")))
		tree.write(state, "phase: ONE\nremaining: half\n")
		tree.write(rules.GeneralFile, tree.read(rules.GeneralFile)+"| today | builder | qa | Typed | PENDING |\n")
		_, err := tree.pb().AddHandoff(f.Context(), rules.NewHandoff{From: "builder", To: "qa", Action: "By verb"})
		f.check(err)
		f.contains(f.read(rules.GeneralFile), "By verb")
	})
	f.contains(f.read("committed.txt")+f.read("app/main.txt")+f.read("code.txt")+f.read(state), "a\nb\nphase", "half")
	f.contains(f.read(rules.GeneralFile), "By verb", "Typed")
	f.contains(f.git("log", "--format=%s"), "Its own commit")
	f.check(os.Remove(filepath.Join(f.dir, "mine.txt")))
	f.expectTidy()
}

func TestWorkThatConflictsIsKeptAndPutBack(t *testing.T) {
	f := building(t)
	f.build("failed: Its work did not land: it conflicts with main in code.txt", func(tree *fixture) {
		tree.write("code.txt", "the builder's\n")
		tree.write(state, "phase: TWO\nremaining: all\n")
		f.write("code.txt", "the person's\n")
		f.git("commit", "-am", "Mine")
	})
	f.contains(f.read(state), "ONE") // the phase was not earned

	_, prompt := f.runAs("builder", func(*fixture) error { return errors.New("rate limit") })
	f.contains(prompt, "conflicts with main", `markers in: ["code.txt"]`)
	f.contains(f.git("log", "-1", keptBranch), "conflicts with main") // a run that did nothing changes nothing
	f.build("conflict markers", func(*fixture) {})
	f.build("ok", func(tree *fixture) {
		f.contains(tree.read("code.txt"), "the builder's", "the person's")
		tree.write("code.txt", "both\n")
	})
	f.contains(f.read("code.txt"), "both")
	f.expectTidy()
}

func TestWorkWaitsForThePersonsEditAndSurvivesTheirRebase(t *testing.T) {
	f := building(t)
	f.write("secret.txt", "oops\n")
	f.git("add", ".")
	f.git("commit", "-m", "A mistake")
	f.write("code.txt", "typing\n")
	f.build("would overwrite uncommitted changes to code.txt", func(tree *fixture) { tree.write("code.txt", "two\n") })
	f.contains(f.read("code.txt"), "typing")
	f.wait(time.Hour)
	f.contains(f.runRound(""), "until you commit or undo your changes to code.txt")

	f.git("checkout", "code.txt")
	mistake := f.git("log", "--format=%H", "--", "secret.txt")
	f.git("rebase", "--onto", mistake+"^", mistake)
	f.build("ok", func(tree *fixture) {
		tree.write("more.txt", "three\n")
		f.git("commit", "--amend", "-m", "Reworded")
	})
	f.contains(f.read("code.txt")+f.read("more.txt"), "two\nthree")
	if got := f.git("log", "--full-history", "--format=%s", "--", "secret.txt"); got != "" {
		t.Errorf("the dropped commit is back: %q", got)
	}
	f.expectTidy()
}

func TestWhatCannotBeTakenFromARunIsNotLost(t *testing.T) {
	f := building(t)
	f.build("were not taken", func(tree *fixture) { tree.write(state, "phase: ONE\nphase: TWO\n") })
	f.contains(f.git("show", keptBranch+":"+state), "TWO")
	f.build("ok", func(tree *fixture) { tree.write(state, "phase: ONE\nremaining: none\n") })
	f.contains(f.read(state), "none")

	var root string
	f.build("cannot land", func(tree *fixture) {
		root = tree.dir
		tree.write("code.txt", "orphaned\n")
		tree.check(os.Remove(filepath.Join(tree.dir, ".git")))
	})
	if found, _ := filepath.Glob(filepath.Join(root, "../set-aside-*/work/code.txt")); len(found) != 1 {
		t.Errorf("the files are in %q", found)
	}
	f.build("ok", func(*fixture) {})
	f.expectTidy()
}

func TestIgnoredFilesThatARunWritesAreKept(t *testing.T) {
	f := building(t)
	f.write(".gitignore", "*.env\ndata/\nnode_modules/\n")
	f.git("add", ".")
	f.git("commit", "-m", "Ignore")
	f.write("mine.env", "the person's\n")
	f.write("shared.env", "A=1\n")
	var root string
	f.build("ok", func(tree *fixture) {
		root = tree.dir
		tree.write("app/new.env", "B=2\n")
		tree.write("shared.env", "A=1\nC=3\n")
		tree.write("data/shop.db", "rows\n")
		for i := range 600 {
			tree.write(fmt.Sprintf("node_modules/%d.js", i), "")
		}
	})
	f.build("ok", func(tree *fixture) { tree.contains(tree.read("shared.env"), "A=1\n") })

	dirs, _ := filepath.Glob(filepath.Join(root, "../../ignored/*"))
	if len(dirs) != 1 {
		t.Fatalf("the files are in %q", dirs)
	}
	kept := *f
	kept.dir = dirs[0]
	f.contains(kept.read("app/new.env")+kept.read("shared.env")+kept.read("data/shop.db"), "B=2\nA=1\nC=3\nrows\n")
	for _, name := range []string{"mine.env", "node_modules"} {
		if _, err := os.Stat(filepath.Join(kept.dir, name)); err == nil {
			t.Errorf("%s is kept", name)
		}
	}
	f.expectTidy()
}

func TestARunCannotEditItsWayPastAGate(t *testing.T) {
	f := building(t)
	f.build("ok: Its edit to the phase of shop was left out", func(tree *fixture) {
		tree.write(state, "phase: TWO\nremaining: none\n")
	})
	f.contains(f.read(state), "phase: ONE\nremaining: none")

	plan := f.read(rules.PlanFile)
	f.build("only the person may", func(tree *fixture) {
		tree.write("code.txt", "two\n")
		tree.write(rules.PlanFile, strings.Replace(plan, "gates =", "# gates =", 1))
	})
	f.build("ok", func(tree *fixture) { tree.write(rules.PlanFile, plan) })
	f.contains(f.read("code.txt")+f.read(rules.PlanFile), "two\n"+plan)
	f.expectTidy()
}

func TestAWorktreeHasTheSubmodules(t *testing.T) {
	f := building(t)
	lib := f.bed.Repo("lib", map[string]string{"lib.txt": "library\n"})
	f.git("clone", lib, "lib")
	f.write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ../lib\n")
	f.git("add", ".")
	f.git("commit", "-m", "Add the library")
	f.build("submodule", func(tree *fixture) { tree.write("lib/lib.txt", "patched\n") })
	f.build("ok", func(tree *fixture) { tree.write("code.txt", tree.read("lib/lib.txt")) })
	f.contains(f.read("code.txt"), "library")
	f.expectTidy()
}

func TestAnApprovalHoldsOnlyForTheTreeThatLands(t *testing.T) {
	f := building(t)
	f.build("ok", func(*fixture) {})
	review := func(before, after func(tree *fixture)) {
		f.runAs("qa", func(tree *fixture) error {
			before(tree)
			tree.decide("qa", true)
			after(tree)
			return nil
		})
	}
	nothing := func(*fixture) {}
	review(func(*fixture) {
		f.write("code.txt", "landed meanwhile\n")
		f.git("commit", "-am", "Mine")
	}, nothing)
	f.expectMissing("have changed")
	review(nothing, func(tree *fixture) { tree.write("code.txt", "edited afterwards\n") })
	f.expectMissing("have changed")
	review(func(tree *fixture) { tree.write("report.txt", "fine\n") }, nothing)
	f.write("code.txt", "the person's draft is no part of it\n")
	f.expectMissing()
}

func TestGatesJudgeLandedWorkOnceAgentsRun(t *testing.T) {
	f := newFixture(
		t,
		gated(`{ approval = "person" }, { command = "read v <products/shop/spec.md; [ $v = v2 ] && : >made" }`),
	)
	f.write(rules.RunsFile, "# Runs\n")
	f.accept()
	f.write(spec, "v2\n")
	f.write("notes.txt", "mine\n")
	_, err := f.pb().Decide(t.Context(), rules.Person, "shop", true, "")
	f.refused(err, "your changes to "+spec)
	step, err := f.pb().Advance(t.Context(), rules.Person, "shop")
	f.check(err)
	f.contains(step.String(), "exit status 1", "lacks your changes to notes.txt, "+spec)

	f.git("commit", "-am", "The second version")
	shown := f.overview(nil)
	record, err := f.asShown(shown).Decide(t.Context(), rules.Person, "shop", true, "")
	f.check(err)
	if files := shown.Needs[0].Files; len(files) != 2 || files[0].Modified.IsZero() || len(record.Without) != 1 {
		t.Errorf("shown %+v, and recorded %+v", files, record)
	}
	f.expectMissing()
	if _, err := os.Stat(filepath.Join(f.dir, "made")); err == nil {
		t.Error("the command ran in the person's checkout")
	}
}

func TestAPhaseIsNotPublishedBeforeItsWork(t *testing.T) {
	f := newFixture(t, gated(`{ exists = ["plan.md"] }`))
	remote := filepath.Join(f.bed.Home, "remote.git")
	f.git("init", "--bare", remote)
	f.git("remote", "add", "origin", remote)
	f.git("push", "-u", "origin", "main")
	synced := *f
	synced.opts.Sync = true
	f.write("plan.md", "A plan\n")
	synced.expectMissing("no such file")
	f.expectMissing() // here, where the file is

	for _, step := range [][]string{{"add", "plan.md"}, {"commit", "-m", "The plan"}, {"push"}} {
		_, err := synced.pb().AddProduct(t.Context(), rules.Person, "web", "")
		if err == nil || !strings.Contains(err.Error(), "work that the upstream lacks, such as plan.md") {
			t.Fatalf("before git %s, got %v", step[0], err)
		}
		f.git(step...)
	}
	_, err := synced.pb().AddProduct(t.Context(), rules.Person, "web", "")
	f.check(err)
}

func TestKeptWorkReachesAnotherClone(t *testing.T) {
	f := building(t)
	remote := filepath.Join(f.bed.Home, "remote.git")
	f.git("clone", "--bare", f.dir, remote)
	clone := func(name string) *fixture {
		c := *f
		c.dir = filepath.Join(f.bed.Home, name)
		c.opts.Sync = true
		f.git("clone", remote, c.dir)
		c.accept()
		return &c
	}
	clone("first").runAs("builder", func(tree *fixture) error {
		tree.write("code.txt", "half\n")
		return errors.New("it crashed")
	})
	finish := func(tree *fixture) { tree.write("code.txt", tree.read("code.txt")+"rest\n") }
	prompt := clone("second").build("ok", finish)
	f.contains(prompt, "it crashed")
	f.contains(f.bed.Git(remote, "show", "main:code.txt")+f.bed.Git(remote, "branch"), "half\nrest* main")
	if got := f.bed.Git(remote, "branch"); got != "* main" {
		t.Errorf("the remote has the branches %q", got)
	}
}

func TestAnIdleWorktreeHoldsNoBranch(t *testing.T) {
	f := building(t)
	f.git("switch", "-c", "feature")
	f.build("ok", func(tree *fixture) { tree.git("switch", "main") })
	f.git("switch", "main")
	f.expectTidy()
}
