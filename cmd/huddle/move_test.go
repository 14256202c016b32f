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

// wantConflictKept checks that the conflict of [yard.collide] has neither cleared nor been
// told again, that bob still yields, and that both hear of its real end.
func (y *yard) wantConflictKept() {
	y.t.Helper()
	wantSilence(y.t, pulse(y.alice))
	wantSilence(y.t, pulse(y.bob))
	y.conflicting("f.txt")
	if log := y.Run(y.root, "huddle", "log"); strings.Contains(log, "no longer conflict") {
		y.t.Fatalf("the conflict was cleared:\n%s", log)
	}
	got := y.bob.Send("SessionStart", huddletest.Fields{"source": "compact"})
	if !got.Told("[conflict]", "You should yield") {
		y.t.Fatalf("when he has forgotten it, bob hears %+v", got)
	}
	wantOnly(y.t, y.bob.Edit("f.txt", "bob's five", "line 05"), "[cleared]")
	wantOnly(y.t, pulse(y.alice), "[cleared]")
}

func TestMovedWorktreeKeepsItsConflict(t *testing.T) {
	// Each new path sorts after bob's, so the conflict's sides change places.
	for name, move := range map[string]func(y *yard) string{
		"by git": func(y *yard) string {
			to := filepath.Join(y.Home, "tmp", "z")
			y.Git(y.root, "worktree", "move", y.alice.Dir, to)
			return to
		},
		"while no hub runs": func(y *yard) string {
			y.Run(y.root, "huddle", "stop")
			y.Git(y.root, "worktree", "move", y.alice.Dir, y.root+"-z")
			return y.root + "-z"
		},
		"by mv": func(y *yard) string { return rename(y.t, y.Machine, y.alice.Dir, "app-z") },
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			y.collide()
			to := move(y)
			wantSilence(t, pulse(y.bob))
			y.alice.Dir = to
			y.wantConflictKept()
		})
	}
}

func TestMovedWorktreeStaysPaused(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 05", "alice's five")
	y.Run(y.alice.Dir, "huddle", "pause")
	y.Git(y.root, "worktree", "move", y.alice.Dir, y.root+"-z")
	wantSilence(t, y.bob.Edit("f.txt", "line 05", "bob's five"))
	y.Run(y.root+"-z", "huddle", "resume")
	y.hears(y.bob, "[conflict]")
}

func TestMovedRepositoryGoesOnWorking(t *testing.T) {
	for name, to := range map[string]string{"renamed": "shop", "moved away": "archive/2026/shop"} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			y.collide()
			old, teamName := y.root, y.Git(y.root, "config", "huddle.team")
			y.root = rename(t, y.Machine, old, to)
			testbed.Eventually(t, "the hub says that it cannot compare the worktrees", func() bool {
				return strings.Contains(y.Run(y.Home, "huddle", "status", "--team", teamName), "cannot read")
			})
			wantPrinted(t, y.Huddle(y.root, "doctor"), 1, "git worktree repair")

			if got := pulse(y.alice); !strings.Contains(got.Notice, "git worktree repair") {
				t.Errorf("in a worktree whose link is broken, the hook said %+v", got)
			}

			y.Git(y.Home, "clone", "-q", y.root, old)
			if got := y.Session(claude.Name, "carol", old).Start(); got != (huddletest.Said{}) {
				t.Errorf("in another clone at the old path, the hook said %+v", got)
			}
			y.Git(y.root, "worktree", "repair")
			y.wantConflictKept()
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
