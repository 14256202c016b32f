package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/testbed"
)

// statusSays waits until huddle status prints some text.
func (y *yard) statusSays(part string) {
	y.t.Helper()
	testbed.Eventually(y.t, "the status says "+part, func() bool {
		return strings.Contains(y.Run(y.root, "huddle", "status"), part)
	})
}

func TestLostWorktreeKeepsItsConflict(t *testing.T) {
	for name, lose := range map[string]func(y *yard){
		"moved into another folder": func(y *yard) { y.alice.Dir = rename(y.t, y.Machine, y.alice.Dir, "wts/z") },
		"with a broken .git file":   func(y *yard) { y.put(y.alice.Dir, ".git", "gitdir: /nowhere\n") },
		"with no .git file":         func(y *yard) { check(y.t, os.Remove(filepath.Join(y.alice.Dir, ".git"))) },
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t)
			y.collide()
			lose(y)
			y.statusSays("git worktree repair")
			wantSilence(t, pulse(y.bob))
			wantUncompared(t, y.Huddle(y.root, "conflicts"), "Skipped a: ", "git worktree repair")
			if _, err := os.Stat(filepath.Join(y.Home, "wts")); err != nil { // an agent's hook finds a moved one
				y.Git(y.root, "worktree", "repair")
			}
			y.wantConflictKept()
		})
	}
}

func TestDeletedWorktreeClearsOncePruned(t *testing.T) {
	y := newYard(t)
	y.collide()
	check(t, os.RemoveAll(y.alice.Dir))
	wantUncompared(t, y.Huddle(y.root, "conflicts"), "git worktree prune")
	y.Git(y.root, "worktree", "prune")
	y.hears(y.bob, "[cleared]")
	wantOutcome(t, y.Huddle(y.root, "conflicts"), 0, "No conflicts")
}

func TestFileHiddenFromGitKeepsItsConflict(t *testing.T) {
	for _, mark := range []string{"assume-unchanged", "skip-worktree"} {
		t.Run(mark, func(t *testing.T) {
			y := newYard(t)
			y.collide()
			y.bob.Edit("g.txt", "line 01", "bob's one")
			y.Git(y.alice.Dir, "update-index", "--"+mark, "f.txt", "g.txt") // she has not changed g.txt
			y.statusSays("git update-index")
			wantSilence(t, pulse(y.bob))
			wantUncompared(t, y.Huddle(y.root, "conflicts"), "Not compared: ", "f.txt, between a and b", "--no-"+mark)
			y.Git(y.alice.Dir, "update-index", "--no-"+mark, "f.txt")
			y.wantConflictKept()
		})
	}
}

// The hub's last survey may still show a worktree as half made, or in the middle of a merge.
func TestFirstEditInASettledWorktreeIsHeld(t *testing.T) {
	y := newYard(t)
	y.alice.Edit("f.txt", "line 05", "alice's five")
	marker := y.Git(y.bob.Dir, "rev-parse", "--path-format=absolute", "--git-path", "MERGE_HEAD")
	y.Write(marker, y.Git(y.bob.Dir, "rev-parse", "HEAD"))
	y.statusSays("in the middle of a merge")
	check(t, os.Remove(marker))
	wantHold(t, y.bob.Edit("f.txt", "line 05", "bob's five"), "alice")
}
