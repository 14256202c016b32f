package main

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// wantNoNegotiation checks that an agent was told the parts, and was not asked to write to anyone.
func wantNoNegotiation(t *testing.T, got huddletest.Said, parts ...string) {
	t.Helper()
	if !got.Told(parts...) || strings.Contains(got.Context+got.Hold, "send_message") {
		t.Errorf("the hook said %+v\nwant %q, and no send_message", got, parts)
	}
}

func TestWhoeverNowWorksInACheckoutHearsOfItsConflicts(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 05", "alice's five")
	carol := y.join("carol", y.alice.Dir)
	y.bob.Edit("f.txt", "line 05", "bob's five")
	y.bob.Edit("f.txt", "line 05", "bob's five")
	wantSilence(t, pulse(carol)) // it is alice's while she works
	y.alice.Stop()
	wantOnly(t, pulse(carol), "[conflict] bob", "f.txt")
	wantSilence(t, pulse(carol))
	y.bob.Edit("f.txt", "bob's five", "line 05")
	wantOnly(t, pulse(carol), "[cleared]", "f.txt")
}

func TestNobodyIsAskedToNegotiateWithAStoppedAgent(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 05", "alice's five")
	y.alice.Write("new.txt", "alice's\n")
	y.bob.Edit("g.txt", "line 05", "bob's five")
	y.alice.Edit("g.txt", "line 05", "alice's five")
	y.alice.Edit("g.txt", "line 05", "alice's five")
	y.alice.Stop()

	wantNoNegotiation(t, pulse(y.bob), "[conflict] alice", "g.txt", "alice has stopped")
	wantNoNegotiation(t, y.bob.Edit("f.txt", "line 05", "bob's five"), "[conflict] alice", "f.txt")
	wantNoNegotiation(t, y.bob.Write("new.txt", "bob's\n"), "[conflict] alice", "new.txt")
	carol := y.join("carol", y.alice.Dir)
	wantNoNegotiation(t, carol.Edit("f.txt", "line 20", "twenty"), "[overlap] alice has uncommitted changes in f.txt")
	dave := y.join("dave", y.Worktree(y.root, "d"))
	wantNoNegotiation(t, dave.Prompt("Raise the upload limit"), "alice")
}

func TestTouchLastsWhileItsChangeIsUncommitted(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Write(m.State().Path("config.toml"), `intent_ttl = "2s"`)
	root := m.Repo("app", map[string]string{"f.txt": numbered(), "g.txt": numbered()})
	m.Run(root, "huddle", "init")
	alice, bob := m.Session(claude.Name, "alice", root), m.Session(claude.Name, "bob", root)
	alice.Prompt("Raise the upload limit")
	alice.Edit("f.txt", "line 05", "five")
	alice.Stop()
	testbed.Eventually(t, "alice's intent has expired", func() bool {
		return teamStatus(m, root).Agents[0].Intent == ""
	})
	wantOutcome(t, m.Huddle(root, "status"), 0, "f.txt")
	wantOnly(t, bob.Edit("f.txt", "line 20", "twenty"), "[overlap] alice has uncommitted changes in f.txt")
}

func TestTouchEndsInItsCheckoutWhenItIsCommitted(t *testing.T) {
	y := newYard(t)
	carol := y.join("carol", y.alice.Dir)
	wantSilence(t, y.alice.Edit("f.txt", "line 05", "five"), y.alice.Shell("git commit -qam Five"))
	wantSilence(t, carol.Edit("f.txt", "line 20", "twenty"), pulse(y.alice))
	wantOnly(t, y.alice.Edit("f.txt", "line 10", "ten"), "[overlap] carol is editing f.txt")
}

func TestEditInAnotherCheckoutIsToldOnce(t *testing.T) {
	y := newYard(t)
	wantSilence(t, y.alice.Read(filepath.Join(y.root, "f.txt")))
	wantOnly(t, y.alice.Edit(filepath.Join(y.root, "f.txt"), "line 05", "five"),
		"[overlap] Your edit of f.txt", y.root, "(on main)", "not in your own", y.alice.Dir)
	wantSilence(t, y.alice.Edit(filepath.Join(y.root, "g.txt"), "line 05", "five"), y.alice.Write("own.txt", "1\n"))

	above := y.join("carol", filepath.Dir(y.root))
	for _, dir := range []string{y.bob.Dir, y.root, y.alice.Dir} {
		if got := above.Write(filepath.Join(dir, filepath.Base(dir)+".txt"), "1\n"); got.Told("not in your own") {
			t.Errorf("an agent that was started above the repository heard %+v", got)
		}
	}
}

// yieldInTwoFiles has bob yield to alice in f.txt and g.txt, and alice commit.
func (y *yard) yieldInTwoFiles() {
	y.t.Helper()
	for _, file := range []string{"f.txt", "g.txt"} {
		y.bob.Read(file)
		y.alice.Edit(file, "line 05", "alice's five")
		wantHold(y.t, y.bob.Edit(file, "line 05", "bob's five"), "alice")
	}
	y.alice.Shell("git commit -qam Five")
}

func TestRebaseToBuildOnItIsSaidOnce(t *testing.T) {
	y := newYard(t)
	y.yieldInTwoFiles()
	y.Git(y.root, "merge", "-q", "a")
	pulse(y.alice)
	y.hears(y.bob, "[cleared] alice's work on f.txt, g.txt has reached main", "Rebase")
	wantSilence(t, y.bob.Edit("f.txt", "line 20", "twenty"), pulse(y.bob))
}

func TestRebaseToBuildOnItIsNotSaidAfterARebase(t *testing.T) {
	y := newYard(t)
	y.yieldInTwoFiles()
	y.Git(y.root, "merge", "-q", "a")
	pulse(y.alice)
	y.Git(y.bob.Dir, "rebase", "-q", "main")
	wantSilence(t, y.bob.Stop(), pulse(y.bob))
}
