package main

import (
	"strings"
	"testing"

	"huddle/internal/station/client/claude"
)

func TestStacksAndRemovedWorktreesBetweenMachines(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	parent := ana.Session(claude.Name, "parent", ana.Worktree(ana.Root, "a"))
	parent.Edit("f.txt", "line 05", "parent's five")
	parent.Shell("git commit -qam Five")
	ana.Git(ana.Root, "worktree", "add", "-qb", "c", ana.Root+"-c", "a")
	child := ana.Session(claude.Name, "child", ana.Root+"-c")
	child.Edit("g.txt", "line 20", "child's twenty")
	ben.sees(0, 1, 2)

	held := ben.agent.Edit("f.txt", "line 05", "ben's five")
	wantHold(t, held, "ana/parent")
	if strings.Contains(held.Hold, "child") {
		t.Errorf("the child is blamed: %s", held.Hold)
	}
	wantSilence(t, ben.agent.Edit("f.txt", "line 05", "ben's five"))
	(&agentPair{t: t}).hears(parent, "[conflict] ben/dev")
	wantSilence(t, pulse(child), pulse(ben.agent), parent.End())

	ana.Git(ana.Root, "worktree", "remove", parent.Dir)
	wantSilence(t, child.Write("new.txt", "1\n"))
	child.Shell("git add new.txt")
	ben.sees(0, 1, 3)
	awaitConflictCount(t, r, 1)
	wantSilence(t, pulse(child), pulse(ben.agent))
}
