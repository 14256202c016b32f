package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/bridge"
	"huddle/internal/playbook/rules"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// buildPlan has a builder and QA take turns until QA approves, and then nobody work.
const buildPlan = `peer = "fake"
[[phase]]
name = "DEVELOP"
turns = ["builder", "qa"]
gates = [{ approval = "qa" }]
[[phase]]
name = "DEPLOY"
`

// newScriptedBook returns a committed and accepted playbook with a product, shop. Its agents run shell scripts.
func newScriptedBook(t *testing.T, plan, builder, qa string) book {
	t.Helper()
	t.Parallel()
	m := huddletest.New(t)
	m.Link("cat", "cp", "ls", "rm", "sleep", "touch")
	m.FakePeer("fake", "")
	files := map[string]string{
		"main.txt":               "old\n",
		rules.PlanFile:           plan,
		"products/shop/STATE.md": "phase: DEVELOP\nlast_actor: qa\n",
	}
	for name, script := range map[string]string{"builder": builder, "qa": qa} {
		files[rules.AgentsDir+"/"+name+".md"] = "sh " + script + "\nexit\n" // the brief follows, and is not run
	}
	b := book{t, m, m.Repo("work", files)}
	b.says(0, "Accepted", "accept", "--yes")
	return b
}

// awaitFile is a shell command that waits for a file in the home folder.
func awaitFile(name string) string {
	return fmt.Sprintf(`until [ -e "$HOME/%s" ]; do sleep 0.05; done`, name)
}

func (b book) signal(name string) { b.m.Write(filepath.Join(b.m.Home, name), "") }

func (b book) await(name string) {
	b.Helper()
	testbed.Eventually(b, name, func() bool {
		_, err := os.Stat(filepath.Join(b.m.Home, name))
		return err == nil
	})
}

func (b book) wantGit(dir, want string, args ...string) {
	b.Helper()
	if got := b.m.Git(dir, args...); !strings.Contains(got, want) || want == "" && got != "" {
		b.Errorf("git %s gave %q, want %q", strings.Join(args, " "), got, want)
	}
}

func (b book) tasks(state string) int {
	return huddletest.JSON[bridge.Page](b.m, b.dir, "tasks", "--state", state)[0].Total
}

func TestPlaybookApprovalLeavesOutAnotherRunsHalfWrittenFile(t *testing.T) {
	b := newScriptedBook(t, buildPlan,
		`echo 'half(' >main.txt; touch "$HOME/writing"; `+awaitFile("finish")+`; echo whole >main.txt`,
		awaitFile("writing")+`; cat main.txt >>"$HOME/seen"; `+
			`huddle playbook approve shop --as qa || huddle playbook approve web --as qa`)
	b.write("products/shop/STATE.md", "phase: DEVELOP\nlast_actor: builder\n")
	b.write("products/web/STATE.md", "phase: DEVELOP\nlast_actor: qa\n")
	run := b.m.Start(b.m.Command(b.dir, "huddle", "playbook", "run", "--once"))
	testbed.Eventually(t, "the shop's next phase", func() bool {
		return strings.Contains(b.m.Git(b.dir, "show", "main:products/shop/STATE.md"), "DEPLOY")
	})
	b.wantGit(b.dir, "old", "show", "main:main.txt")
	b.signal("finish")
	b.expect(run.Wait(), 0, "web moved from DEVELOP to DEPLOY")
	if seen, _ := os.ReadFile(filepath.Join(b.m.Home, "seen")); string(seen) != "old\nwhole\n" {
		t.Errorf("QA was given %q", seen)
	}
	b.wantGit(b.dir, "", "status", "--porcelain")
}

func TestPlaybookPublishesAPhaseWithItsWork(t *testing.T) {
	b := newScriptedBook(
		t,
		buildPlan,
		`echo new >main.txt; ls >seen.txt`,
		`huddle playbook approve shop --as qa --sync`,
	)
	remote := filepath.Join(b.m.Home, "remote.git")
	b.m.Git(b.m.Home, "clone", "--bare", b.dir, remote)
	b.dir = filepath.Join(b.m.Home, "fresh")
	b.m.Git(b.m.Home, "clone", remote, b.dir)
	b.write("draft.txt", "the person's own\n")
	b.m.Git(b.dir, "add", ".")
	b.m.Git(b.dir, "commit", "-m", "A draft")
	b.says(0, "Accepted", "accept", "--yes")
	b.says(0, "shop moved from DEVELOP to DEPLOY", "run", "--once", "--sync")

	b.wantGit(remote, "DEPLOY", "show", "main:products/shop/STATE.md")
	published := b.m.Git(remote, "log", "-1", "--format=%H", "-SDEPLOY", "--", "products/shop/STATE.md")
	b.wantGit(remote, "new", "show", published+"^:main.txt")
	b.wantGit(remote, "", "log", "--format=%s", "-Sdraft")
	b.wantGit(remote, "", "log", "--format=%s", "--", "draft.txt")
	if got := b.m.Git(b.dir, "diff", "--name-only", "origin/main"); got != "draft.txt" {
		t.Errorf("the clone differs from its upstream in %q", got)
	}
}

func TestPlaybookHaltHoldsOnEveryBranch(t *testing.T) {
	b := newScriptedBook(t, buildPlan, `echo new >main.txt`, `true`)
	b.m.Git(b.dir, "branch", "older")
	b.says(0, "everything is halted", "halt")
	b.m.Git(b.dir, "switch", "older")
	b.says(0, "everything is halted", "run", "--once")
	b.m.Git(b.dir, "switch", "--orphan", "pages") // it has no playbook at all
	b.says(3, "everything is halted", "brief", "builder")
	b.says(0, "1 halt", "resume")

	b.m.Git(b.dir, "switch", "older")
	b.says(0, "builder ok", "run", "builder")
	b.says(0, "The playbook is on branch main", "status")
	b.wantGit(b.dir, "new", "show", "main:main.txt")
	b.wantGit(b.dir, "", "status", "--porcelain")
	b.wantGit(b.dir, "", "log", "main..older")
	b.says(0, "everything is halted", "halt")
	b.m.Git(b.dir, "switch", "main")
	b.says(3, "everything is halted", "brief", "qa")
}

func TestPlaybookGoesOnThroughThePersonsMerge(t *testing.T) {
	b := newScriptedBook(t, buildPlan, `touch "$HOME/working"; `+awaitFile("merging")+`; echo new >built.txt`,
		`test -e built.txt && huddle playbook approve shop --as qa`)
	for _, branch := range []string{"theirs", "main"} {
		b.m.Git(b.dir, "switch", "-C", branch, "main")
		b.write("main.txt", branch+"\n")
		b.m.Git(b.dir, "commit", "-am", branch)
	}
	run := b.m.Start(b.m.Command(b.dir, "huddle", "playbook", "run", "--once"))
	b.await("working")
	if got := b.m.Feed("", b.m.Command(b.dir, "git", "merge", "theirs")); got.Code == 0 {
		t.Fatal("the merge has no conflict")
	}
	head := b.m.Git(b.dir, "rev-parse", "HEAD")
	b.signal("merging")
	b.expect(run.Wait(), 0, "shop moved from DEVELOP to DEPLOY")
	if got := b.m.Git(b.dir, "rev-parse", "HEAD") + b.m.Git(b.dir, "status", "--porcelain"); got != head+"UU main.txt" {
		t.Errorf("the person's checkout is now %q", got)
	}

	b.write("main.txt", "both\n")
	b.m.Git(b.dir, "commit", "-am", "Merge theirs")
	b.says(0, "DEPLOY", "status")
	b.wantGit(b.dir, "| builder |", "grep", "-h", "| ok |", "main", "--", rules.RunsFile)
	b.wantGit(b.dir, "new\nboth", "grep", "-h", "", "--", "built.txt", "main.txt")
	b.wantGit(b.dir, "", "status", "--porcelain")
	b.wantGit(b.dir, "", "branch", "--list", "huddle-playbook/*")
}

func TestPlaybookStopsTheAgentOfAKilledScheduler(t *testing.T) {
	for name, c := range map[string]struct{ setting, verb, cause string }{
		"halt":       {"", "halt", "everything is halted"},
		"time limit": {"time_limit = '4s'\n", "status", "did not end within 4s"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newScriptedBook(
				t,
				c.setting+buildPlan,
				`echo half >main.txt; touch "$HOME/working"; sleep 600`,
				"true",
			)
			run := b.m.Start(b.m.Command(b.dir, "huddle", "playbook", "run"))
			b.await("working")
			run.Kill()
			b.says(0, "", c.verb)
			testbed.Eventually(t, "the agent's end", func() bool { return b.tasks("working") == 0 })
			task := huddletest.JSON[bridge.Page](b.m, b.dir, "tasks")[0].Tasks[0]
			if !strings.Contains(task.Cause, c.cause) && task.State != bridge.Canceled { // a slow kill comes too late
				t.Errorf("the task ended as %+v", task)
			}

			b.says(0, "halted", "halt")
			b.says(0, "halted", "run", "--once")
			b.wantGit(b.dir, "half", "show", "huddle-playbook/kept/builder/shop:main.txt")
			b.wantGit(b.dir, "old", "show", "main:main.txt")
			b.says(0, "is kept on huddle-playbook/kept/builder/shop", "status")
		})
	}
}

func TestPlaybookLandsWithThePersonsTests(t *testing.T) {
	b := newScriptedBook(t, buildPlan,
		`if [ -e bad.txt ]; then rm bad.txt; else cp cache/lib built.txt; echo oops >bad.txt; fi`, "true")
	b.write(".git/info/exclude", "cache/\n")
	b.write("cache/lib", "a dependency\n")
	b.m.Run(b.dir, "huddle", "init", "--test", "test -e cache/lib && ! cat bad.txt")
	b.says(1, "Its work did not land: it fails the tests on main", "run", "builder")
	b.wantGit(b.dir, "oops", "log", "-1", "huddle-playbook/kept/builder/shop")
	b.says(0, "fails the tests", "brief", "builder")
	b.expect(b.m.Huddle(b.dir, "land", "--test", ":"), 0, "nothing to land")
	b.says(0, "builder ok", "run", "builder")
	b.wantGit(b.dir, "a dependency", "show", "main:built.txt")
	b.wantGit(b.dir, "", "branch", "--list", "huddle-playbook/*")
	if got := b.m.Git(b.dir, "worktree", "list"); strings.Count(got, "\n") != 1 {
		t.Errorf("the worktrees are\n%s", got)
	}
}

func TestPlaybookKeepsAnIgnoredFileThatARunWrites(t *testing.T) {
	b := newScriptedBook(t, buildPlan, `echo PORT=1 >.env`, "true")
	b.write(".git/info/exclude", ".env\n")
	b.says(0, "builder ok", "run", "builder")
	b.says(0, "qa ok", "run", "qa") // in the same worktree, which is reset for it
	kept, _ := filepath.Glob(filepath.Join(b.m.Home, "huddle/playbooks/*/worktrees/ignored/*/.env"))
	if len(kept) != 1 {
		t.Fatalf("the file is in %q", kept)
	}
	if got, _ := os.ReadFile(kept[0]); string(got) != "PORT=1\n" {
		t.Errorf("the file holds %q", got)
	}
}
