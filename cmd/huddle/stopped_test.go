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
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	carol := p.join("carol", p.alice.Dir)
	p.bob.Edit("f.txt", "line 05", "bob's five")
	p.bob.Edit("f.txt", "line 05", "bob's five")
	wantSilence(t, pulse(carol)) // it is alice's while she works
	p.alice.Stop()
	wantOnly(t, pulse(carol), "[conflict] bob", "f.txt")
	wantSilence(t, pulse(carol))
	p.bob.Edit("f.txt", "bob's five", "line 05")
	wantOnly(t, pulse(carol), "[cleared]", "f.txt")
}

func TestNobodyIsAskedToNegotiateWithAStoppedAgent(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	p.alice.Write("new.txt", "alice's\n")
	p.bob.Edit("g.txt", "line 05", "bob's five")
	p.alice.Edit("g.txt", "line 05", "alice's five")
	p.alice.Edit("g.txt", "line 05", "alice's five")
	p.alice.Stop()

	wantNoNegotiation(t, pulse(p.bob), "[conflict] alice", "g.txt", "alice has stopped")
	wantNoNegotiation(t, p.bob.Edit("f.txt", "line 05", "bob's five"), "[conflict] alice", "f.txt")
	wantNoNegotiation(t, p.bob.Write("new.txt", "bob's\n"), "[conflict] alice", "new.txt")
	carol := p.join("carol", p.alice.Dir)
	wantNoNegotiation(t, carol.Edit("f.txt", "line 20", "twenty"), "[overlap] alice has uncommitted changes in f.txt")
	dave := p.join("dave", p.Worktree(p.root, "d"))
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
	p := newAgentPair(t)
	carol := p.join("carol", p.alice.Dir)
	wantSilence(t, p.alice.Edit("f.txt", "line 05", "five"), p.alice.Shell("git commit -qam Five"))
	wantSilence(t, carol.Edit("f.txt", "line 20", "twenty"), pulse(p.alice))
	wantOnly(t, p.alice.Edit("f.txt", "line 10", "ten"), "[overlap] carol is editing f.txt")
}

func TestEditInAnotherCheckoutIsToldOnce(t *testing.T) {
	p := newAgentPair(t)
	wantSilence(t, p.alice.Read(filepath.Join(p.root, "f.txt")))
	wantOnly(t, p.alice.Edit(filepath.Join(p.root, "f.txt"), "line 05", "five"),
		"[overlap] Your edit of f.txt", p.root, "(on main)", "not in your own", p.alice.Dir)
	wantSilence(t, p.alice.Edit(filepath.Join(p.root, "g.txt"), "line 05", "five"), p.alice.Write("own.txt", "1\n"))

	above := p.join("carol", filepath.Dir(p.root))
	for _, dir := range []string{p.bob.Dir, p.root, p.alice.Dir} {
		if got := above.Write(filepath.Join(dir, filepath.Base(dir)+".txt"), "1\n"); got.Told("not in your own") {
			t.Errorf("an agent that was started above the repository heard %+v", got)
		}
	}
}

// yieldInTwoFiles has bob yield to alice in f.txt and g.txt, and alice commit.
func (p *agentPair) yieldInTwoFiles() {
	p.t.Helper()
	for _, file := range []string{"f.txt", "g.txt"} {
		p.bob.Read(file)
		p.alice.Edit(file, "line 05", "alice's five")
		wantHold(p.t, p.bob.Edit(file, "line 05", "bob's five"), "alice")
	}
	p.alice.Shell("git commit -qam Five")
}

func TestRebaseToBuildOnItIsSaidOnce(t *testing.T) {
	p := newAgentPair(t)
	p.yieldInTwoFiles()
	p.Git(p.root, "merge", "-q", "a")
	pulse(p.alice)
	p.hears(p.bob, "[cleared] alice's work on f.txt, g.txt has reached main", "Rebase")
	wantSilence(t, p.bob.Edit("f.txt", "line 20", "twenty"), pulse(p.bob))
}

func TestRebaseToBuildOnItIsNotSaidAfterARebase(t *testing.T) {
	p := newAgentPair(t)
	p.yieldInTwoFiles()
	p.Git(p.root, "merge", "-q", "a")
	pulse(p.alice)
	p.Git(p.bob.Dir, "rebase", "-q", "main")
	wantSilence(t, p.bob.Stop(), pulse(p.bob))
}
