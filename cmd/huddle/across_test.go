package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/station/client/claude"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/cable"
	"huddle/internal/testbed/huddletest"
)

// An agentClone is a clone with an agent in it.
type agentClone struct {
	*huddletest.Laptop
	agent *huddletest.Session
	t     *testing.T
}

func newRemoteTeam(t *testing.T) *huddletest.Remote {
	t.Helper()
	t.Parallel()
	r := huddletest.NewRemote(t, map[string]string{"f.txt": numbered(), "g.txt": numbered(), ".gitignore": "local/\n"})
	r.Git(r.Origin, "config", "receive.denyCurrentBranch", "updateInstead")
	return r
}

func startAgent(t *testing.T, l *huddletest.Laptop) agentClone {
	t.Helper()
	d := agentClone{l, l.Session(claude.Name, "dev", l.Root), t}
	d.agent.Start()
	return d
}

// found is what huddle conflicts --json prints.
type found struct {
	Checkouts []struct {
		Remote  bool
		Changed int
	}
}

// others returns how many files each checkout of another clone has changed, as the
// station has them, in ascending order.
func (d agentClone) others() (changed []int) {
	for _, c := range decodeJSON[found](d.t, d.Huddle(d.Root, "conflicts", "--json").Stdout).Checkouts {
		if c.Remote {
			changed = append(changed, c.Changed)
		}
	}
	slices.Sort(changed)
	return changed
}

func (d agentClone) sees(changed ...int) {
	d.t.Helper()
	testbed.Eventually(d.t, fmt.Sprint("a station sees other clones with the changes ", changed),
		func() bool { return slices.Equal(d.others(), changed) })
}

func (d agentClone) hears(parts ...string) {
	d.t.Helper()
	(&agentPair{t: d.t}).hears(d.agent, parts...)
}

func (d agentClone) put(path, content string) { d.Write(filepath.Join(d.Root, path), content) }

// awaitConflictCount waits until the hub's status shows so many files in conflict.
func awaitConflictCount(t *testing.T, r *huddletest.Remote, n int) (status hub.Status) {
	t.Helper()
	testbed.Eventually(t, fmt.Sprint("the hub shows conflicts in ", n, " files"), func() bool {
		status = huddletest.JSON[hub.Status](r.Machine, r.Home, "status", "--team", huddletest.RemoteTeam)[0]
		return len(status.Conflicts) == n
	})
	return status
}

// wantOneRecord checks that the log has a single conflict, and so many ends of one.
func wantOneRecord(t *testing.T, r *huddletest.Remote, ended int) {
	t.Helper()
	if got := [2]int{len(logged(r, team.Conflicted)), len(logged(r, team.Resolved))}; got != [2]int{1, ended} {
		t.Errorf("the log has %d conflicts and %d ends, want 1 and %d", got[0], got[1], ended)
	}
}

// clashAcross has first and then second change line 5 of f.txt, and hear of it.
func clashAcross(first, second agentClone, firstName, secondName string) {
	t := first.t
	t.Helper()
	wantSilence(t, first.agent.Edit("f.txt", "line 05", "first five"))
	testbed.Eventually(t, "the first edit has crossed", func() bool { return slices.Contains(second.others(), 1) })
	wantHold(t, second.agent.Edit("f.txt", "line 05", "second five"), firstName+" (on main",
		`now "first five", was "line 05"`, "You should yield")
	wantSilence(t, second.agent.Edit("f.txt", "line 05", "second five"))
	first.hears("[conflict] "+secondName+" (on main", `now "second five"`, "You were first")
}

func TestConflictCrossesMachines(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben, cy := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben")), startAgent(t, r.Member("cy"))
	ana.sees(0, 0)
	ben.sees(0, 0)
	cy.sees(0, 0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")
	wantSilence(t, cy.agent.Edit("f.txt", "line 20", "merges cleanly"))

	want := []team.FileStatus{
		{File: "f.txt", Between: []string{"ana:main", "ben:main"}, Agents: []team.Name{"ana/dev", "ben/dev"}},
	}
	if diff := cmp.Diff(want, awaitConflictCount(t, r, 1).Conflicts); diff != "" {
		t.Errorf("status (-want +got):\n%s", diff)
	}
	if got := ana.Huddle(ana.Root, "conflicts", "--diff"); got.Code != 3 ||
		!strings.Contains(got.Stdout, "1 conflict in 1 file, among 3 checkouts") ||
		!strings.Contains(got.Stdout, "ben:main, line 5\n    - line 05\n    + second five") {
		t.Errorf("huddle conflicts ended with %+v", got)
	}

	// To commit on the trunk is not to land.
	ana.agent.Shell("git commit -qam Five")
	ben.agent.Edit("g.txt", "line 01", "elsewhere")
	ana.sees(1, 2)
	wantOneRecord(t, r, 0)

	ben.put("f.txt", numbered("line 12", "moved")) // with no hook
	ana.hears("[cleared] Your work no longer conflicts with ben/dev in f.txt.")
	ben.hears("[cleared] Your work no longer conflicts with ana/dev in f.txt.")
	wantSilence(t, ana.agent.Prompt("ok"), ben.agent.Prompt("ok"), cy.agent.Prompt("ok"))
	wantOneRecord(t, r, 1)

	ana.Git(ana.Root, "push", "-q")
	ben.Git(ben.Root, "fetch", "-q")
	ben.hears("[cleared] ana/dev's work on f.txt has reached origin/main")

	wantOutcome(t, cy.Huddle(cy.Root, "leave"), 0, "Left")
	ben.sees(0)
	for _, text := range []string{"first five", "second five", "merges cleanly"} {
		if files := holders(t, string(r.State()), text); files != nil {
			t.Errorf("the hub has written %q to %q", text, files)
		}
	}
}

func TestWorkThatIsPushedStillConflicts(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")
	ana.Git(ana.Root, "commit", "-qam", "Five")
	ana.Git(ana.Root, "push", "-q")
	ben.hears("[cleared]", "main has commits that you lack, which do conflict with it in f.txt: fetch")
	ben.says(1, "Not compared: f.txt, between main and main: a teammate's clone has commits")
	ana.says(0, "No conflicts")
	ben.Git(ben.Root, "fetch", "-q")
	ben.hears("[conflict]", "origin/main", `"first five"`)
}

func TestConflictOutlastsAPartitionAndARestart(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")

	// Ana still has ben's work, and her edits are held against it.
	wantSilence(t, ben.agent.Edit("g.txt", "line 09", "ben's nine"))
	ana.sees(2)
	ben.Cable.Set(cable.Cut)
	wantHold(t, ana.agent.Edit("g.txt", "line 09", "ana's nine"), "ben/dev", `"ben's nine"`)
	awaitConflictCount(t, r, 1)

	// The hub comes back with nothing of his, which does not clear it either.
	r.Hub.Kill()
	r.Hub = r.Serve()
	ana.Cable.Retarget(r.Hub.Addr)
	ben.Cable.Retarget(r.Hub.Addr)
	ana.sees(0)
	ana.says(1, "Skipped ben:main: offline")
	ben.Cable.Set(cable.Sound)
	ana.sees(2)
	awaitConflictCount(t, r, 1)
	wantOneRecord(t, r, 0)

	ben.put("f.txt", numbered())
	awaitConflictCount(t, r, 0)
	testbed.Eventually(t, "ana hears that it has cleared",
		func() bool { return ana.agent.Prompt("ok").Told("[cleared]", "ben/dev") })
	wantOneRecord(t, r, 1)
}

func TestMemberPublishesOnlyAsItself(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	clashAcross(ana, ben, "ana/dev", "ben/dev")

	eve, found := api.NewRemoteClient("http://"+r.Hub.Addr, nil, r.Token("eve")), errors.New("found")
	defer eve.Close()
	var bens worksync.Source
	err := rpc.Follow.DoFor(
		t.Context(),
		eve,
		huddletest.RemoteTeam,
		worksync.Subscription{Source: worksync.Source{Repository: "hers"}},
		func(n worksync.News) error {
			if bens = n.Key.Source; bens.Member == "ben" {
				return found
			}
			return nil
		},
	)
	if !errors.Is(err, found) {
		t.Fatal(err)
	}
	_, err = rpc.Publish.DoFor(t.Context(), eve, huddletest.RemoteTeam, worksync.Update{Source: bens})
	check(t, err)
	_, err = rpc.Survey.DoFor(t.Context(), eve, huddletest.RemoteTeam,
		team.Survey{Member: bens.Member, Repository: bens.Repository})
	check(t, err)
	startAgent(t, r.Member("cy")).sees(1, 1)
	wantOneRecord(t, r, 0)
}

func TestHubsOwnRepositoryTakesPart(t *testing.T) {
	r := newRemoteTeam(t)
	ana := startAgent(t, r.Member("ana"))
	r.Run(r.Origin, "huddle", "init", "--yes", "--team", huddletest.RemoteTeam)
	owner := startAgent(t, &huddletest.Laptop{Machine: r.Machine, Root: r.Origin})
	owner.sees(0)
	clashAcross(owner, ana, "dev", "ana/dev")

	// Members can read the log, which has the lines of stale files.
	owner.agent.Read("g.txt")
	owner.put("g.txt", numbered("line 01", "AKIA"+"IOSFODNN7EXAMPLE", "line 20", "canary"))
	if got := owner.agent.Edit("g.txt", "line 10", "ten"); !got.Told("[stale]", "line 20") || got.Told("canary") {
		t.Errorf("a stale file with a key in it gave %+v, want only its lines' numbers", got)
	}

	owner.Run(owner.Root, "huddle", "pause")
	ana.says(1, "Skipped owner:main: it is paused")
	wantOneRecord(t, r, 0)
}

func TestClonesOnOneMachineAreMerged(t *testing.T) {
	p := newAgentPair(t)
	clone := filepath.Join(p.Home, "clone")
	p.Git(p.Home, "clone", "-q", p.root, clone)
	p.Run(clone, "huddle", "init")
	erin := startAgent(t, &huddletest.Laptop{Machine: p.Machine, Root: clone})
	p.alice.Edit("f.txt", "line 05", "alice's five")
	erin.sees(0, 0, 1)
	wantSilence(t, erin.agent.Edit("f.txt", "line 20", "merges cleanly"))
	wantHold(t, erin.agent.Edit("f.txt", "line 05", "erin's five"), "alice (on a", `"alice's five"`)
}

func TestWhatIsWithheldIsNeverSent(t *testing.T) {
	const key = "AKIA" + "IOSFODNN7EXAMPLE"
	r := newRemoteTeam(t)
	r.Write(filepath.Join(r.Origin, "old.txt"), numbered("line 01", key))
	r.Git(r.Origin, "add", "-A")
	r.Git(r.Origin, "commit", "-qm", "Leak a key")
	ana, ben := startAgent(t, r.Member("ana")), startAgent(t, r.Member("ben"))
	ana.sees(0)
	ben.sees(0)
	other := ana.Session(claude.Name, "other", ana.Worktree(ana.Root, "other"))
	other.Start()

	other.Read("g.txt")
	ana.Write(filepath.Join(other.Dir, "g.txt"), numbered("line 01", key, "line 20", "stale"))
	for path, content := range map[string]string{
		"local/notes": "canary ignored\n", ".env": "canary by name\n",
		"old.txt": numbered("line 05", "this one may leave"),
		"g.txt":   numbered("line 20", "ana's twenty", "line 30", `url = "postgres://app:canary@localhost"`),
	} {
		ana.agent.Write(path, content)
		ana.agent.Write(path, content) // it may have been held
		other.Write(path, strings.ReplaceAll(content, "canary", "another-canary"))
	}
	ana.agent.Write("plain.txt", "canary untracked\n")
	testbed.Eventually(t, "ana's files have crossed", func() bool { return slices.Contains(ben.others(), 3) })
	ben.agent.Prompt("ok")
	wantHold(t, ben.agent.Edit("g.txt", "line 30", "ben's"), "ana/", "[masked line")
	wantHold(t, ben.agent.Edit("old.txt", "line 05", "ben's"), "ana/", `now "this one may leave"`)
	all := sentBy(ana.Laptop)
	wantUnsent(t, all, "canary", "AKIA", ".env", "local/notes")
	if !strings.Contains(all, "this one may leave") {
		t.Error("the test cannot see the contents that are sent")
	}
}

func TestSharingPathsSendsNoLine(t *testing.T) {
	r := newRemoteTeam(t)
	ana, ben := startAgent(t, r.Member("ana", "--share", "paths")), startAgent(t, r.Member("ben"))
	other := ana.Session(claude.Name, "other", ana.Worktree(ana.Root, "other"))
	other.Start()

	// Her own worktrees are still merged.
	wantSilence(t, ana.agent.Edit("f.txt", "line 05", "canary five"))
	wantHold(t, other.Edit("f.txt", "line 05", "another canary"), "ana/dev",
		"Theirs: line 5 (the hub is not given the lines).")
	wantSilence(t, other.Edit("f.txt", "line 05", "another canary"))
	ana.hears("[conflict] ana/other")
	if got := ana.Huddle(ana.Root, "conflicts", "--diff"); !strings.Contains(got.Stdout, "another canary") {
		t.Errorf("huddle conflicts ended with %+v", got)
	}

	wantOnly(t, ben.agent.Edit("f.txt", "line 05", "ben's five"), "[overlap] ana/", "f.txt")
	ben.says(1, "Not compared: f.txt")
	wantUnsent(t, sentBy(ana.Laptop), "canary", "line 0")
}

func TestOwnWorktreesAreWarnedOfInAnOutage(t *testing.T) {
	r := newRemoteTeam(t)
	ana := startAgent(t, r.Member("ana"))
	other := ana.Session(claude.Name, "other", ana.Worktree(ana.Root, "other"))
	other.Start()
	wantSilence(t, other.Edit("f.txt", "line 05", "other's five"))
	ana.Cable.Set(cable.Cut)
	testbed.Eventually(t, "the link is down", func() bool { return linkOf(t, ana.Laptop).State == api.LinkUnreachable })
	if got := ana.agent.Edit("f.txt", "line 05", "ana's five"); got.Hold != "" ||
		!got.Told("[conflict] This edit conflicts with checkout other in f.txt") {
		t.Errorf("an edit that conflicts gave %+v, want a warning and no hold", got)
	}
	wantSilence(t, ana.agent.Edit("f.txt", "ana's five", "ana's five again"),
		ana.agent.Edit("f.txt", "line 20", "merges cleanly"))
}
