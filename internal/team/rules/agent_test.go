package rules_test

import (
	"testing"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/view"
)

// conversation is how a station knows an agent of a client with hooks.
func (w *world) conversation(keys ...string) actor {
	return w.as(team.Who{Keys: keys, Profile: team.Profile{Client: "claude", Hooked: true}})
}

func (a actor) subagent(id string) actor {
	a.who.Subagent = id
	return a
}

func TestOneConversationIsOneAgent(t *testing.T) {
	w := newWorld(t)
	equal(t, "connection", w.conversation("process").edit("a.go").Agent, "claude-1")
	equal(t, "hook", w.conversation("session", "process").poll().Agent, "claude-1")
	equal(t, "after clearing", w.conversation("cleared", "process").poll().Agent, "claude-1")
	w.conversation("cleared").edit("a.go").silent()
	equal(t, "another", w.conversation("other").poll().Agent, "claude-2")

	w.conversation("session").become(team.Gone)
	equal(t, "a third", w.conversation("third").poll().Agent, "claude-3")
	equal(t, "resumed", w.conversation("session", "new process").poll().Agent, "claude-1")
}

func TestNamesIgnoreCaseAndAreNotShared(t *testing.T) {
	w := newWorld(t)
	w.agent("Alice").edit("a.go")
	w.agent("alice").edit("a.go").silent()
	equal(t, "name", w.as(team.Who{Suggested: "alice", Keys: []string{"k"}}).poll().Agent, "agent-1")
}

func TestSubagents(t *testing.T) {
	w := newWorld(t)
	parent := w.conversation("session")
	parent.edit("a.go")
	r := parent.subagent("x").edit("a.go")
	r.silent()
	equal(t, "name", r.Agent, "claude-1.1")
	parent.subagent("y").edit("a.go").says("[overlap] claude-1.1 ")
	parent.poll().silent()

	parent.subagent("y").become(team.Gone)
	equal(t, "agents", len(view.Status(w.team.At(w.now)).Agents), 2)
	parent.become(team.Gone)
	equal(t, "deserted", w.team.Empty(), true)
}

func TestParentLivesWhileItsSubagentWorks(t *testing.T) {
	w := newWorld(t)
	parent := w.conversation("session")
	parent.intend("Rotate keys", "src/auth")
	for range 4 {
		w.wait(30 * time.Minute)
		parent.subagent("x").read("b.go")
		w.sweep()
	}
	w.team = replay(t, w.events)
	w.agent("bob").edit("src/auth/a.go").says("[overlap] claude-1 ")
}

func TestBusyIdleAndGone(t *testing.T) {
	w := newWorld(t)
	hooked := w.as(team.Who{Name: "hooked", Profile: team.Profile{Hooked: true}})
	plain := w.join("plain", "")
	hooked.intend("Rotate keys")
	for _, a := range []actor{hooked, plain} {
		a.become(team.Disconnected)
	}
	equal(t, "hooked", hooked.status().State, team.Busy)
	equal(t, "plain", plain.status().Name, "")

	hooked.become(team.Idle)
	w.wait(2 * team.DefaultIntentTTL)
	w.sweep()
	equal(t, "state", hooked.status().State, team.Idle)
	equal(t, "intent", hooked.status().Intent, "")
	w.wait(team.MaxIdle)
	w.sweep()
	plain.become(team.Gone)
	equal(t, "deserted", w.team.Empty(), true)
}

func TestCrashedAgentHoldsNothing(t *testing.T) {
	w := newWorld(t)
	w.as(team.Who{Name: "alice", Profile: team.Profile{Process: "1"}}).edit("a.go")
	w.as(team.Who{Name: "bob", Profile: team.Profile{Process: "2"}}).edit("b.go")
	w.team.Reap(func(p team.Profile) bool { return p.Process == "1" }, w.now)
	w.agent("carol").edit("a.go").silent()
	w.agent("carol").edit("b.go").says("bob")
}

func TestBriefing(t *testing.T) {
	w := newWorld(t)
	a := w.conversation("session")
	a.subagent("x").poll()
	equal(t, "briefing when alone", a.brief(), "")

	bob := w.agent("bob")
	bob.intend("Rotate keys")
	bob.edit("keys.go")
	bob.open("claude-1", "For you")
	bob.open("all", "For anyone")
	bob.open("person", "Not yours")
	for range 2 { // again after compaction
		text := a.brief()
		contains(t, text, "You are claude-1 ", `bob…"Rotate keys"…keys.go`, "For you", "For anyone")
		lacks(t, text, "Not yours")
	}
}
