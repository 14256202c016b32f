package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

const (
	cartSource   = "def total(items):\n    return sum(items)\n"
	reportSource = "import cart\n\n\ndef report(items):\n    pass\n"
	newUse       = "print(cart.total(items))"
)

func cartFiles() map[string]string {
	return map[string]string{"cart.py": cartSource, "report.py": reportSource}
}

// newCartPair is [newAgentPair], with cartFiles on the trunk.
func newCartPair(t *testing.T) *agentPair {
	t.Helper()
	t.Parallel()
	p := &agentPair{Machine: huddletest.New(t), t: t}
	p.root = p.Repo("app", cartFiles())
	p.Run(p.root, "huddle", "init")
	p.alice, p.bob = p.join("alice", p.Worktree(p.root, "a")), p.join("bob", p.Worktree(p.root, "b"))
	return p
}

func renameTotal(s *huddletest.Session) huddletest.Said {
	return s.Edit("cart.py", "total", "subtotal")
}
func useTotal(s *huddletest.Session) huddletest.Said { return s.Edit("report.py", "pass", newUse) }

func TestAUseOfWhatWasRenamedIsToldInTheSameCallAndClears(t *testing.T) {
	p := newCartPair(t)
	wantSilence(t, renameTotal(p.alice), p.bob.Edit("report.py", "pass", "pass  # cart.total(items)"))
	wantOnly(t, useTotal(p.bob), `[broken] alice (on a) renamed "total" to "subtotal" in cart.py`,
		"your work adds a use of it at report.py:5", "To mend it")
	wantOnly(t, pulse(p.alice), `[broken] Your work renamed "total" to "subtotal"`, "bob (on b) added a use",
		newUse, "bob should mend it")
	wantSilence(t, p.bob.Edit("report.py", "import cart\n", "import cart\nimport os\n"), pulse(p.alice))
	wantOutcome(t, p.Huddle(p.root, "status"), 0, "report.py  BROKEN")

	p.Run(p.root, "huddle", "stop")
	wantSilence(t, p.bob.Shell("true"), p.alice.Shell("true"))

	alias := p.alice.Edit("cart.py", "sum(items)\n", "sum(items)\n\n\ntotal = subtotal\n")
	wantOnly(t, alias, "[cleared] Your work no longer breaks with bob in report.py.")
	wantOnly(t, pulse(p.bob), "[cleared] Your work no longer breaks with alice in report.py.")
}

func TestABreakFollowsItsBranchOutOfItsWorktreeAndOntoTheTrunk(t *testing.T) {
	p := newCartPair(t)
	wantSilence(t, useTotal(p.bob))
	wantOnly(t, p.alice.Edit("cart.py", "total(items", "total(items, tax"),
		`[broken] Your work changed the parameters of "total" in cart.py`, "passes 1 argument where it now needs 2",
		"keep the old form working")
	wantOnly(t, pulse(p.bob), "[broken] alice", `"def total(items, tax):"`, "alice should mend it")

	p.alice.Shell("git commit -qam Tax")
	p.Git(p.root, "worktree", "remove", p.alice.Dir)
	wantSilence(t, p.bob.Shell("true"))
	p.lists("b uses total at line 5, which a changed in cart.py to take 2 arguments, not 1")

	p.Git(p.root, "merge", "-q", "--squash", "a")
	p.Git(p.root, "commit", "-qm", "Tax")
	told := p.bob.Shell("true")
	wantOnly(t, told, "[broken] Work that has landed on main changed the parameters", "`git rebase --autostash main`")
	wantOutcome(t, p.Huddle(p.root, "status"), 0, "breaks with main in report.py")
	wantOnly(t, p.bob.Shell("git rebase -q --autostash main"),
		"[cleared] Your work no longer breaks with main in report.py.", "make sure that the use is updated")
}

func TestTwoAgentsInOneCheckoutAreToldButOneAloneIsNot(t *testing.T) {
	p := newCartPair(t)
	wantSilence(t, useTotal(p.bob), renameTotal(p.bob))
	p.bob.Shell("git checkout -q .")

	carol := p.join("carol", p.alice.Dir)
	wantSilence(t, renameTotal(p.alice))
	wantOnly(t, useTotal(carol), `[broken] alice (on a) renamed "total" to "subtotal"`, "You share this checkout")
	wantOnly(t, pulse(p.alice), "[broken] Your work renamed", "carol (on a) added a use of it at report.py:5")
	wantOnly(t, carol.Edit("report.py", ".total", ".subtotal"), "[cleared] Your work no longer breaks with alice")
}

func TestConflictsListsBreaksWithNoHub(t *testing.T) {
	t.Parallel()
	p := &agentPair{Machine: huddletest.New(t), t: t}
	p.root = p.Repo("app", cartFiles())
	api, other := p.Worktree(p.root, "api"), p.Worktree(p.root, "other")
	p.put(api, "report.py", strings.Replace(reportSource, "pass", newUse, 1))
	p.Git(api, "commit", "-qam", "Report")

	// A child that renames the function, and updates its parent's use, breaks nothing.
	child := p.Worktree(api, "child")
	p.put(child, "cart.py", strings.Replace(cartSource, "total", "subtotal", 1))
	p.put(child, "report.py", strings.Replace(reportSource, "pass", "cart.subtotal(items)", 1))
	p.Git(child, "commit", "-qam", "Rename")
	wantOutcome(t, p.Huddle(p.root, "conflicts"), 0, "No conflicts")
	p.Git(child, "reset", "-q", "--hard", "api")

	// What the child has only from its parent is the parent's.
	p.put(other, "cart.py", "")
	p.lists("1 conflict in 1 file")
	p.lists("report.py (broken)\n  api uses total at line 5, which other removed from cart.py")
	p.lists("    - def total(items):", "--diff")
	type entry struct {
		File, Kind string
		Between    []string
		Definition struct{ Name string }
	}
	want := []entry{{"report.py", "broken", []string{"api", "other"}, struct{ Name string }{"total"}}}
	got := decodeJSON[struct{ Conflicts []entry }](t, p.Huddle(p.root, "conflicts", "--json").Stdout)
	if diff := cmp.Diff(want, got.Conflicts); diff != "" {
		t.Errorf("huddle conflicts --json (-want +got):\n%s", diff)
	}

	p.put(other, "prices.py", cartSource) // it was a move
	wantOutcome(t, p.Huddle(p.root, "conflicts"), 0, "No conflicts")
}

func TestABreakCrossesMachinesWithoutTheLinesOfAnUntrackedFile(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, cartFiles())
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	wantSilence(t, renameTotal(ana.agent))
	testbed.Eventually(t, "the rename has crossed", func() bool { return slices.Contains(ben.others(), 1) })

	ben.put("new.py", "import cart\ncanary = cart.total([])\n")
	ben.hears(`[broken] ana/dev (on main) renamed "total" to "subtotal" in cart.py`, "at new.py:2")
	ana.hears(`[broken] Your work renamed "total"`, "added a use of it at new.py:2. Git")

	// Ana's station cannot see the use, which is no reason to end the break.
	wantSilence(t, ana.agent.Edit("report.py", "pass", "return 0"))
	ben.sees(2)
	wantOneRecord(t, r, 0)

	ana.put("cart.py", cartSource)
	ben.hears("[cleared] Your work no longer breaks with ana/dev in new.py.")
	wantUnsent(t, sentBy(ben.Laptop), "canary")
}

func TestABreakIsToldWithoutItsNamesWhereOnlyPathsAreShared(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, cartFiles())
	ana := startAgent(t, r.Member("ana", "--share", "paths"))
	other := agentClone{ana.Laptop, ana.Session(claude.Name, "other", ana.Worktree(ana.Root, "other")), t}
	other.agent.Start()
	ana.put("cart.py", strings.Replace(cartSource, "total", "canary", 1))
	other.Write(filepath.Join(other.agent.Dir, "report.py"), strings.Replace(reportSource, "pass", newUse, 1))

	other.hears("[broken] ", "changed a definition in cart.py", "at report.py:5", "`huddle conflicts` has the details")
	wantPrinted(t, ana.Huddle(ana.Root, "conflicts"), 3, "renamed to canary")
	wantUnsent(t, sentBy(ana.Laptop), "canary", "total")
}
