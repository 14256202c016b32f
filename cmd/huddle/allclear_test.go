package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
)

// statusSays waits until huddle status prints some text.
func (p *agentPair) statusSays(part string) {
	p.t.Helper()
	testbed.Eventually(p.t, "the status says "+part, func() bool {
		return strings.Contains(p.Run(p.root, "huddle", "status"), part)
	})
}

func TestLostWorktreeKeepsItsConflict(t *testing.T) {
	for name, lose := range map[string]func(p *agentPair){
		"moved into another folder": func(p *agentPair) { p.alice.Dir = rename(p.t, p.Machine, p.alice.Dir, "wts/z") },
		"with a broken .git file":   func(p *agentPair) { p.put(p.alice.Dir, ".git", "gitdir: /nowhere\n") },
		"with no .git file":         func(p *agentPair) { check(p.t, os.Remove(filepath.Join(p.alice.Dir, ".git"))) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newAgentPair(t)
			p.collide()
			lose(p)
			p.statusSays("git worktree repair")
			wantSilence(t, pulse(p.bob))
			wantUncompared(t, p.Huddle(p.root, "conflicts"), "Skipped a: ", "git worktree repair")
			if _, err := os.Stat(filepath.Join(p.Home, "wts")); err != nil { // an agent's hook finds a moved one
				p.Git(p.root, "worktree", "repair")
			}
			p.wantConflictKept()
		})
	}
}

func TestDeletedWorktreeClearsOncePruned(t *testing.T) {
	p := newAgentPair(t)
	p.collide()
	check(t, os.RemoveAll(p.alice.Dir))
	wantUncompared(t, p.Huddle(p.root, "conflicts"), "git worktree prune")
	p.Git(p.root, "worktree", "prune")
	p.hears(p.bob, "[cleared]")
	wantOutcome(t, p.Huddle(p.root, "conflicts"), 0, "No conflicts")
}

func TestFileHiddenFromGitKeepsItsConflict(t *testing.T) {
	for _, mark := range []string{"assume-unchanged", "skip-worktree"} {
		t.Run(mark, func(t *testing.T) {
			p := newAgentPair(t)
			p.collide()
			p.bob.Edit("g.txt", "line 01", "bob's one")
			p.Git(p.alice.Dir, "update-index", "--"+mark, "f.txt", "g.txt") // she has not changed g.txt
			p.statusSays("git update-index")
			wantSilence(t, pulse(p.bob))
			wantUncompared(t, p.Huddle(p.root, "conflicts"), "Not compared: ", "f.txt, between a and b", "--no-"+mark)
			p.Git(p.alice.Dir, "update-index", "--no-"+mark, "f.txt")
			p.wantConflictKept()
		})
	}
}

// The hub's last survey may still show a worktree as half made, or in the middle of a merge.
func TestFirstEditInASettledWorktreeIsHeld(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	marker := p.Git(p.bob.Dir, "rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD")
	p.Write(marker, p.Git(p.bob.Dir, "rev-parse", "HEAD"))
	p.statusSays("in the middle of a merge")
	check(t, os.Remove(marker))
	wantHold(t, p.bob.Edit("f.txt", "line 05", "bob's five"), "alice")
}
