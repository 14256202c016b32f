package station_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"huddle/internal/fault"
	"huddle/internal/repo"
	"huddle/internal/station"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/hook"
	"huddle/internal/team"
	"huddle/internal/testbed"
)

func TestOnlyAConflictingEditIsHeld(t *testing.T) {
	f := newFixture(t)
	alice := f.agent("alice")
	bob := f.agent("bob")
	alice.write("prices.txt", pricesWith("apple 1", "apple 10"))

	if hold := bob.write("prices.txt", pricesWith("eggs 5", "eggs 50")).Hold; hold != "" {
		t.Errorf("an edit that merges was held: %s", hold)
	}
	conflicting := pricesWith("apple 1", "apple 20")
	wantText(t, "the hold", bob.write("prices.txt", conflicting).Hold, "prices.txt", "alice", "apple 10")
	if hold := bob.write("prices.txt", conflicting).Hold; hold != "" {
		t.Errorf("the same edit was held twice: %s", hold)
	}
}

func TestShellCommandIsToldOfItsConflictAtOnce(t *testing.T) {
	f := newFixture(t)
	alice := f.agent("alice")
	bob := f.agent("bob")
	alice.write("prices.txt", pricesWith("apple 1", "apple 10"))

	answer := bob.writeInShell("prices.txt", pricesWith("apple 1", "apple 20"))
	wantText(t, "the answer", answer.Context, "[conflict]", "prices.txt", "alice")
}

func TestIgnoredFilesNeverConflict(t *testing.T) {
	f := newFixture(t)
	alice := f.agent("alice")
	bob := f.agent("bob")
	alice.write("build.log", "one\n")

	if answer := bob.write("build.log", "two\n"); strings.Contains(answer.Context+answer.Hold, "build.log") {
		t.Errorf("bob was told of an ignored file: %+v", answer)
	}
}

func TestChangeSinceAReadIsToldUnlessASubagentMadeIt(t *testing.T) {
	f := newFixture(t)
	alice := f.agentIn(f.root, "alice")
	bob := f.agentIn(f.root, "bob")
	alice.read("prices.txt")
	alice.startSubagent("helper").write("prices.txt", pricesWith("apple 1", "apple 10"))
	if answer := alice.write("a.txt", "a\n"); strings.Contains(answer.Context, "[stale]") {
		t.Errorf("alice was told of her subagent's edit: %s", answer.Context)
	}

	bob.write("prices.txt", pricesWith("apple 1", "apple 10")+"figs 6\n")
	wantText(t, "the answer", alice.write("b.txt", "b\n").Context, "[stale]", "prices.txt", "figs 6")
}

func TestFirstEventAsksForMoreTime(t *testing.T) {
	f := newFixture(t)
	c, _ := repo.Find(f.root)
	alice := agent{fixture: f, name: "alice", session: "one", checkout: c}
	req := alice.request(hook.Event{Phase: hook.Start})
	for i, step := range []struct{ allowed, asked bool }{{false, true}, {true, false}, {false, false}} {
		req.Cold = step.allowed
		resp, err := f.station.Hook(t.Context(), req)
		if err != nil || resp.Cold != step.asked {
			t.Errorf("event %d: cold is %t, with error %v; want %t", i, resp.Cold, err, step.asked)
		}
	}
}

func TestEventOutsideAnEnrolledRepositoryIsRefused(t *testing.T) {
	f := newFixture(t)
	c, _ := repo.Find(f.Repo("other", map[string]string{"a.txt": "a\n"}))
	stranger := agent{fixture: f, name: "stranger", session: "one", checkout: c}

	_, err := f.station.Hook(t.Context(), stranger.request(hook.Event{Phase: hook.Start}))
	if fault.KindOf(err) != fault.Invalid {
		t.Errorf("got %v, want an invalid request", err)
	}
}

func TestHintsLeadToTheCaller(t *testing.T) {
	f := newFixture(t)
	alice := f.agentIn(f.root, "alice")
	alice.startSubagent("helper").send(hook.Event{Phase: hook.BeforeTool, OwnTool: true, CallID: "call-1"})

	byCall := f.station.Resolve(station.Hint{Client: claude.Name, CallID: "call-1", Process: "process-of-alice"})
	if byCall.Suggested != "alice" || byCall.Subagent != "helper" {
		t.Errorf("the call leads to %+v, want alice's subagent", byCall)
	}
	byProcess := f.station.Resolve(station.Hint{Client: claude.Name, Process: "process-of-alice"})
	if byProcess.Suggested != "alice" || byProcess.Subagent != "" {
		t.Errorf("the process leads to %+v, want alice", byProcess)
	}
	if who := f.station.Resolve(station.Hint{Client: claude.Name, Process: "another"}); len(who.Keys) > 0 {
		t.Errorf("an unknown process leads to %+v", who)
	}
}

func TestAgentOutlastsAClearAndARestart(t *testing.T) {
	f := newFixture(t)
	alice := f.agentIn(f.root, "alice")
	alice.send(hook.Event{Phase: hook.End, Source: "clear"})
	alice.session = "after-the-clear"
	alice.send(hook.Event{Phase: hook.Start, Source: "clear"})
	f.station.Close()
	f.start()

	f.message("alice", "Still there?")
	wantText(t, "the answer", alice.send(hook.Event{Phase: hook.Prompt}).Context, "Still there?")
}

func TestMessageWakesAnIdleAgent(t *testing.T) {
	f := newFixture(t)
	alice := f.agentIn(f.root, "alice")
	turnEnd := hook.Event{Phase: hook.TurnEnd}
	alice.send(turnEnd)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Timeout)
	defer cancel()

	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() {
		resp, err := f.station.Wait(ctx, alice.request(turnEnd), false)
		if err != nil {
			t.Error(err)
		}
		wantText(t, "the wake-up", resp.Answer.Context, "Please rebase.")
	})
	f.message("alice", "Please rebase.")
}

// Agents and their subagents work at once, while the station is refreshed and asked about them. Each
// must be known to the hub, and no edit may be lost: a later edit to any of the files is held.
func TestConcurrentAgentsAndSubagents(t *testing.T) {
	const agents, subagents = 3, 2
	f := newFixture(t)
	var workers []agent
	for i := range agents {
		parent := f.agent(team.Name(fmt.Sprint("agent-", i)))
		workers = append(workers, parent)
		for j := range subagents {
			workers = append(workers, parent.startSubagent(fmt.Sprint("helper-", j)))
		}
	}
	fileOf := func(a agent) string { return fmt.Sprintf("%s.%s.txt", a.name, a.subagent) }

	var working sync.WaitGroup
	for _, a := range workers {
		working.Go(func() {
			a.read("prices.txt")
			if hold := a.write(fileOf(a), "draft\n").Hold; hold != "" {
				t.Errorf("an edit to a file of its own was held: %s", hold)
			}
			a.writeInShell(fileOf(a), "final\n")
			who := f.station.Resolve(station.Hint{Client: claude.Name, Session: a.session})
			if !slices.Equal(who.Keys, []string{"claude:" + a.session}) {
				t.Errorf("the session of %s leads to %+v", a.name, who)
			}
		})
	}
	working.Go(func() {
		if err := f.station.Refresh(t.Context()); err != nil {
			t.Error(err)
		}
	})
	working.Wait()

	if _, got := f.hub.Totals(); got != len(workers) {
		t.Errorf("the hub has %d agents, want %d", got, len(workers))
	}
	late := f.agent("late")
	for _, a := range workers {
		wantText(t, "the hold", late.write(fileOf(a), "other\n").Hold, fileOf(a), string(a.name))
	}
}
