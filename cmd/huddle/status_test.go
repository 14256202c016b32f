package main

import (
	"slices"
	"strings"
	"testing"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestStatusTakesABranchOrAnAgent(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice, bob := onBranch(m, root, "alice", "feat/a"), onBranch(m, root, "bob", "feat/b")
	onBranch(m, root, "carol", "feat/c")
	alice.Write("new.txt", "one\n")
	bob.Write("new.txt", "two\n")
	bob.Write("new.txt", "two\n") // in case it was held
	m.Run(root, "huddle", "tickets", "open", "--to", "carol", "Rotate the keys")
	testbed.Eventually(t, "the conflict is known", func() bool { return len(teamStatus(m, root).Conflicts) > 0 })

	for of, want := range map[string]string{
		"alice": "alice new.txt", "feat/a": "alice new.txt", "carol": "carol Rotate", "feat/c": "carol Rotate",
	} {
		got := m.Huddle(root, "status", of).Stdout
		for _, word := range []string{"alice", "bob", "carol", "new.txt", "Rotate"} {
			if strings.Contains(got, word) != strings.Contains(want, word) {
				t.Errorf("the status of %s should have only %q, and is wrong about %q:\n%s", of, want, word, got)
			}
		}
	}
	if got := m.Huddle(root, "status", "nobody"); got.Code == 0 || !strings.Contains(got.Stderr, "no agent or branch") {
		t.Errorf("the status of nobody ended with %+v", got)
	}
}

func TestAMessageToAPersonShowsInTheirStatus(t *testing.T) {
	t.Parallel()
	r := huddletest.NewRemote(t, shopFiles())
	ana, ben := r.Member("ana"), r.Member("ben")
	ana.Stdio(ana.Root, "--agent", "web").Collect()
	api := ben.Stdio(ben.Root, "--agent", "api")
	api.Call("send_message", mcptest.Args{"to": "ana/person", "text": "May I drop the table?\n\x1b[2JIt is empty."})
	hasMessage := func(l *huddletest.Laptop) bool {
		return strings.Contains(l.Huddle(l.Root, "status").Stdout, "May I")
	}

	testbed.Eventually(t, "Ana's status has the message", func() bool { return hasMessage(ana) })
	wantOutcome(t, ana.Huddle(ana.Root, "status", "api"), 0, "ben/api, ", `\x1b[2JIt is empty.`)
	wantOutcome(t, ana.Huddle(ana.Root, "log", "api"), 0, "May I")
	if hasMessage(ben) {
		t.Error("Ben's status has Ana's message")
	}
	wantOutcome(t, ana.Huddle(ana.Root, "send", "ben:main", "Yes"), 0, "Sent to ben/api.")
	testbed.Eventually(t, "the answer clears the message", func() bool { return !hasMessage(ana) })
}

func TestAMembersStatusNamesTheOwnersCheckout(t *testing.T) {
	r := newRemoteTeam(t)
	ana := startAgent(t, r.Member("ana"))
	r.Run(r.Origin, "huddle", "init", "--yes", "--team", huddletest.RemoteTeam)
	owner := startAgent(t, &huddletest.Laptop{Machine: r.Machine, Root: r.Origin})
	owner.sees(0)
	clashAcross(owner, ana, "dev", "ana/dev")

	if got := awaitConflictCount(t, r, 1).Conflicts[0].Between; !slices.Contains(got, "main") {
		t.Errorf("to the owner, the conflict is between %q", got)
	}
	wantOutcome(t, ana.Huddle(ana.Root, "status"), 0, "owner:main", "ana:main")
	wantOutcome(t, ana.Huddle(ana.Root, "status", "owner:main"), 0, "f.txt")
}
