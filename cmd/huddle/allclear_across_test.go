package main

import (
	"path/filepath"
	"strings"
	"testing"

	"huddle/internal/conflict"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
)

// startOwnerAgent puts the repository on the hub's own machine in the team, with an agent in it.
func startOwnerAgent(t *testing.T, r *huddletest.Remote) agentClone {
	t.Helper()
	r.Run(r.Origin, "huddle", "init", "--yes", "--team", huddletest.RemoteTeam)
	return startAgent(t, &huddletest.Laptop{Machine: r.Machine, Root: r.Origin})
}

func TestOwnerGetsNoAllClearWithoutTheHub(t *testing.T) {
	r := newRemoteTeam(t)
	ana := startAgent(t, r.Member("ana"))
	owner := startOwnerAgent(t, r)
	owner.sees(0)
	clashAcross(owner, ana, "dev", "ana/dev")
	ana.says(3, "owner:main")
	r.Run(r.Home, "huddle", "stop")
	wantUncompared(t, owner.Huddle(owner.Root, "conflicts"), "other clones (ana:main): no hub is running")
}

func TestLoneUserNeedsNoHubForAnAllClear(t *testing.T) {
	p := newAgentPair(t)
	p.alice.Edit("f.txt", "line 05", "alice's five")
	p.Run(p.root, "huddle", "stop")
	want := huddletest.Outcome{Stdout: "No conflicts among 3 checkouts.\n"}
	if got := p.Huddle(p.root, "conflicts"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOfflineTeammateIsNamedAfterARestart(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	owner := startOwnerAgent(t, r)
	ana.put("f.txt", numbered("line 05", "ana's five"))
	owner.sees(0, 1)
	ben.sees(0, 1)
	ana.Run(ana.Root, "huddle", "stop")
	ben.Run(ben.Root, "huddle", "stop")
	r.Hub.Kill()
	r.Hub = r.Serve()
	ben.Cable.Retarget(r.Hub.Addr)
	ben.agent.Prompt("ok")

	ben.put("g.txt", numbered("line 05", "ben's five"))
	owner.put("f.txt", numbered("line 05", "the owner's five"))
	ben.says(1, "Skipped ana:main: offline")
	owner.says(1, "Skipped ana:main: offline")
	wantUncomparedStatus(t, r, conflict.Offline)

	r.Run(r.Home, "huddle", "token", "revoke", "ana")
	ben.says(0, "No conflicts")
	owner.says(0, "No conflicts")
}

func TestOfflineTeammateIsNamedToOneWhoNeverSawHer(t *testing.T) {
	r := newRemoteTeam(t)
	ana := startAgent(t, r.Member("ana"))
	ana.put("f.txt", numbered("line 05", "ana's five"))
	testbed.Eventually(t, "her work is on the board", func() bool {
		return strings.Contains(r.Run(r.Home, "huddle", "status", "--json", "--team", "shop"), `"changed":["f.txt"]`)
	})
	ana.Run(ana.Root, "huddle", "stop")
	r.Hub.Kill()
	r.Hub = r.Serve()

	ben := startAgent(t, r.Member("ben"))
	ben.put("f.txt", numbered("line 05", "ben's five"))
	ben.says(1, "(ana:main): offline")
	wantUncomparedStatus(t, r, conflict.Offline)

	r.Run(r.Home, "huddle", "token", "revoke", "ana")
	ben.says(0, "No conflicts")
}

func TestPausedTeammateIsNamed(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")
	ana.Run(ana.Root, "huddle", "pause")
	ben.says(1, "Skipped ana:main: it is paused")
	wantUncomparedStatus(t, r, conflict.Paused)
	ben.Git(ben.Root, "config", "huddle.ignoreCheckout", "ana:*")
	ben.says(0, "No conflicts")
	ana.Run(ana.Root, "huddle", "resume")
	ben.says(3, "1 conflict")
	wantOneRecord(t, r, 0)
}

func TestSilentHubGivesNoAllClear(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	ana.Cable.Set(cable.BlackHole)
	ana.put("f.txt", numbered("line 05", "ana's five"))
	ben.put("f.txt", numbered("line 05", "ben's five"))
	wantUncompared(t, ana.Huddle(ana.Root, "conflicts"), "other clones (ben:main): the team's hub does not answer")
}

func TestClonesWithAnotherHistoryAreNamed(t *testing.T) {
	r := newRemoteTeam(t)
	startAgent(t, r.Member("ana"))
	join := func(member, folder string) agentClone {
		l := r.Laptop()
		l.Root = l.Repo(folder, map[string]string{"f.txt": member + "\n"})
		return agentClone{Laptop: l.Join(r.Token(member)), t: t}
	}
	join("ben", "other").says(0, "Left out, as checkouts of another repository: ana:main")
	// One that has the same name is meant to be the same repository.
	join("cy", filepath.Base(r.Origin)).says(1, "Skipped ana:main: they have no common ancestor")
}

func TestLeavingIsNotCalledAResolution(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")
	ana.Run(ana.Root, "huddle", "leave")
	ben.hears("has left the team", "f.txt", "may still conflict")
	ben.says(0, "No conflicts among 1 checkout")
}

func TestIgnoringAPathClearsNothingAcrossMachines(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")
	ana.Git(ana.Root, "config", "huddle.ignorePath", "f.txt")
	ana.agent.Prompt("ok")
	ben.sees(0)
	awaitConflictCount(t, r, 0)
	wantSilence(t, ana.agent.Prompt("ok"), ben.agent.Prompt("ok"))
}
