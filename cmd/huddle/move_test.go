package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
)

// rename moves a folder without git's knowledge, to a path from the home.
func rename(t *testing.T, m *huddletest.Machine, from, to string) string {
	t.Helper()
	to = filepath.Join(m.Home, to)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(from, to); err != nil {
		t.Fatal(err)
	}
	return to
}

// wantConflictKept checks that the conflict of [agentPair.collide] has neither cleared nor been
// told again, that bob still yields, and that both hear of its real end.
func (p *agentPair) wantConflictKept() {
	p.t.Helper()
	wantSilence(p.t, pulse(p.alice))
	wantSilence(p.t, pulse(p.bob))
	p.conflicting("f.txt")
	if log := p.Run(p.root, "huddle", "log"); strings.Contains(log, "no longer conflict") {
		p.t.Fatalf("the conflict was cleared:\n%s", log)
	}
	got := p.bob.Send("SessionStart", huddletest.Fields{"source": "compact"})
	if !got.Told("[conflict]", "You should yield") {
		p.t.Fatalf("when he has forgotten it, bob hears %+v", got)
	}
	wantOnly(p.t, p.bob.Edit("f.txt", "bob's five", "line 05"), "[cleared]")
	wantOnly(p.t, pulse(p.alice), "[cleared]")
}

func TestMovedWorktreeKeepsItsConflict(t *testing.T) {
	// Each new path sorts after bob's, so the conflict's sides change places.
	for name, move := range map[string]func(p *agentPair) string{
		"by git": func(p *agentPair) string {
			to := filepath.Join(p.Home, "tmp", "z")
			p.Git(p.root, "worktree", "move", p.alice.Dir, to)
			return to
		},
		"while no hub runs": func(p *agentPair) string {
			p.Run(p.root, "huddle", "stop")
			p.Git(p.root, "worktree", "move", p.alice.Dir, p.root+"-z")
			return p.root + "-z"
		},
		"by mv": func(p *agentPair) string { return rename(p.t, p.Machine, p.alice.Dir, "app-z") },
	} {
		t.Run(name, func(t *testing.T) {
			p := newAgentPair(t)
			p.collide()
			to := move(p)
			wantSilence(t, pulse(p.bob))
			p.alice.Dir = to
			p.wantConflictKept()
		})
	}
}

func TestMovedWorktreeStaysPaused(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	p.Run(p.alice.Dir, "huddle", "pause")
	p.Git(p.root, "worktree", "move", p.alice.Dir, p.root+"-z")
	wantSilence(t, p.bob.Edit("f.txt", "line 05", "bob's five"))
	p.Run(p.root+"-z", "huddle", "resume")
	p.hears(p.bob, "[conflict]")
}

func TestMovedRepositoryGoesOnWorking(t *testing.T) {
	for name, to := range map[string]string{"renamed": "shop", "moved away": "archive/2026/shop"} {
		t.Run(name, func(t *testing.T) {
			p := newAgentPair(t)
			p.collide()
			old, teamName := p.root, p.Git(p.root, "config", "huddle.team")
			p.root = rename(t, p.Machine, old, to)
			testbed.Eventually(t, "the hub says that it cannot compare the worktrees", func() bool {
				return strings.Contains(p.Run(p.Home, "huddle", "status", "--team", teamName), "cannot read")
			})
			wantPrinted(t, p.Huddle(p.root, "doctor"), 1, "git worktree repair")

			if got := pulse(p.alice); !strings.Contains(got.Notice, "git worktree repair") {
				t.Errorf("in a worktree whose link is broken, the hook said %+v", got)
			}

			p.Git(p.Home, "clone", "-q", p.root, old)
			if got := p.Session(claude.Name, "carol", old).Start(); got != (huddletest.Said{}) {
				t.Errorf("in another clone at the old path, the hook said %+v", got)
			}
			p.Git(p.root, "worktree", "repair")
			p.wantConflictKept()
		})
	}
}

func TestMovedRepositoryStaysJoined(t *testing.T) {
	t.Parallel()
	remote := huddletest.NewRemote(t, map[string]string{"f.txt": numbered(), "g.txt": numbered()})
	ana, ben := remote.Member("ana"), remote.Member("ben")
	alice, bob := ana.Session(claude.Name, "alice", ana.Root), ben.Session(claude.Name, "bob", ben.Root)
	alice.Start()
	bob.Start()
	collide := func(file string) {
		ana.Write(filepath.Join(alice.Dir, file), "alice's\n")
		ben.Write(filepath.Join(bob.Dir, file), "bob's\n")
		testbed.Eventually(t, "alice hears of "+file, func() bool { return pulse(alice).Told("[conflict]", file) })
	}
	collide("f.txt")
	count := func(kind team.EventKind) int {
		return len(slices.DeleteFunc(remote.Log(), func(e team.Event) bool { return e.Kind != kind }))
	}

	alice.Dir = rename(t, ana.Machine, ana.Root, "elsewhere/shop")
	collide("g.txt")
	if conflicts, cleared := count(team.Conflicted), count(team.Resolved); conflicts != 2 || cleared != 0 {
		t.Errorf("the log has %d conflicts, and %d cleared", conflicts, cleared)
	}
}

func TestRepositoryThatMayBeACopyIsToldOnce(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root, copied := m.Repo("app", nil), filepath.Join(m.Home, "disk", "app")
	m.Run(root, "huddle", "init")
	if err := os.CopyFS(copied, os.DirFS(root)); err != nil {
		t.Fatal(err)
	}
	s := m.Session(claude.Name, "alice", copied)
	wantSilence(t, s.Start())
	if err := os.RemoveAll(root); err != nil {
		t.Fatal(err)
	}
	if got := s.Prompt("ok"); !strings.Contains(got.Notice, root) || !strings.Contains(got.Notice, "huddle init") {
		t.Errorf("the hook said %+v", got)
	}
	wantSilence(t, s.Prompt("ok"))
	wantPrinted(t, m.Huddle(copied, "doctor"), 1, "was enrolled at "+root)
	wantOutcome(t, m.Huddle(copied, "init"), 0, "Enrolled")
}
