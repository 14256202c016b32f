package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// busyTeam returns a machine whose default team has two agents, a note and a ticket.
func busyTeam(t *testing.T) (*huddletest.Machine, *huddletest.Hub) {
	t.Helper()
	m := huddletest.New(t)
	h := m.Serve()
	alice := h.Agent("alice")
	alice.Call("update_intent", mcptest.Args{"intent": "refactor the payment flow"})
	alice.Edit("src/checkout.py")
	alice.Call("share_context", mcptest.Args{"content": "the vault opens with swordfish"})
	alice.Call("ticket", mcptest.Args{"action": "open", "text": "approve the refund", "to": "person"})
	h.Agent("bob").Collect()
	h.AgentOf("blog", "carol").Collect()
	return m, h
}

// Each step is run as text on one machine, and with --json on another.
func TestCommands(t *testing.T) {
	t.Parallel()
	plain, _ := busyTeam(t)
	structured, _ := busyTeam(t)
	for _, step := range []struct{ args, text, json string }{
		{"version", "huddle ", `{"version":"`},
		{"status", "refactor the payment flow", `"changed":["src/checkout.py"]`},
		{"status", "blog", `"other_teams":[{"name":"blog","agents":1}]`},
		{"status --team blog", "carol", `"name":"carol"`},
		{"log", "alice edit src/checkout.py", `"kind":"touch"`},
		{"send all freeze at noon", "Sent to ", `"to":["`},
		{"send bob lunch?", "Sent to bob.", `"to":["bob"]`},
		{"log --all", `person to all: "freeze at noon"`, `"text":"freeze at noon"`},
		{"tickets", "approve the refund", `"status":"open"`},
		{"tickets take t1", "Took t1.", `"id":"t1"`},
		{"tickets close t1 approved", "Closed t1.", `"id":"t1"`},
		{"tickets", "No ticket is open.", `{"tickets":[]}`},
		{"tickets --all", "approved", `"outcome":"approved"`},
		{"tickets list --all", "approved", `"outcome":"approved"`},
		{"tickets open --to bob --urgent rotate the keys", "Opened t2 for bob.", `"id":"t2"`},
		{"forget n1", "Forgot n1.", `{"forgot":"n1"}`},
		{"forget --team blog --yes", "Forgot team blog.", `{"forgot":"blog"}`},
		{"status --team blog", "0 agents", `"agents":[]`},
		{"stop", "Stopped the hub.", `{"stopped":true}`},
		{"stop", "No hub is running.", `{"stopped":false}`},
	} {
		args := strings.Fields(step.args)
		wantOutcome(t, plain.Huddle(plain.Home, args...), 0, step.text)
		var objects []byte
		for _, object := range huddletest.JSON[json.RawMessage](structured, structured.Home, args...) {
			objects = append(objects, object...)
		}
		if !bytes.HasPrefix(objects, []byte("{")) || !bytes.Contains(objects, []byte(step.json)) {
			t.Errorf("huddle %s --json printed %s; want %s", step.args, objects, step.json)
		}
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	m, h := busyTeam(t)
	h.Agent("bob").Call("ticket", mcptest.Args{"action": "take", "id": "t1"})
	for _, tc := range []struct {
		args string
		code int
		says string
	}{
		{"--help", 0, "status"},
		{"help log", 0, "--follow"},
		{"send nobody hello", 1, "here are"},
		{"send bob " + strings.Repeat("x", team.MaxMessage+1), 1, "limit"},
		{"tickets take t99", 1, "no ticket"},
		{"forget n99", 1, "no note"},
		{"forget --team nothing --yes", 1, "no team"},
		{"stauts", 2, "status"},
		{"status --loud", 2, "--help"},
		{"status --team a;b", 2, "may hold only"},
		{"send", 2, "Usage: huddle send TO [TEXT...]"},
		{"send bob", 2, "blank"},
		{"tickets grab t1", 2, "--help"},
		{"forget", 2, "name what to forget"},
		{"forget --team blog", 2, "--yes"},
		{"serve --addr 7477", 2, "HOST:PORT"},
		{"tickets take t1", 3, "already taken by bob"},
	} {
		wantOutcome(t, m.Huddle(m.Home, strings.Fields(tc.args)...), tc.code, tc.says)
	}
}

func TestLookingStartsNoHub(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	wantOutcome(t, m.Huddle(m.Home, "status"), 1, "huddle serve")
	wantOutcome(t, m.Huddle(m.Home, "__complete", "send", ""), 0, "all")
	if info, running := m.Info(); running {
		t.Errorf("a hub was started: %+v", info)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	m, _ := busyTeam(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		wantOutcome(t, m.Huddle(m.Home, "completion", shell), 0, "__complete")
	}
	wantOutcome(t, m.Huddle(m.Home, "__complete", "st"), 0, "status", "stop")
	wantOutcome(t, m.Huddle(m.Home, "__complete", "send", ""), 0, "all\n", "alice\n", "bob\n")
	wantOutcome(t, m.Huddle(m.Home, "__complete", "send", "--team", "blog", ""), 0, "carol\n")
	wantOutcome(t, m.Huddle(m.Home, "__complete", "tickets", "take", ""), 0, "t1\n")
}

func TestThePersonReachesAgents(t *testing.T) {
	t.Parallel()
	m, h := busyTeam(t)
	wantOutcome(t, m.Feed("\ufeffstop for lunch\r\n", m.Command(m.Home, "huddle", "send", "alice")), 0)
	m.Run(m.Home, "huddle", "tickets", "close", "t1", "approved")
	r := h.Agent("alice").Collect()
	if !r.Told("[message] The person", `"stop for lunch"`) || !r.Told("[ticket] The person closed t1", "approved") {
		t.Errorf("alice is told %q", r.Alerts)
	}
}

func TestLogFollows(t *testing.T) {
	t.Parallel()
	m, h := busyTeam(t)
	p := m.Start(m.Command(m.Home, "huddle", "log", "--follow"))
	p.Await("approve the refund")
	h.Agent("bob").Edit("docs/faq.md")
	p.Await("bob edit docs/faq.md")
	m.Run(m.Home, "huddle", "stop")
	wantOutcome(t, p.Wait(), 1, "hub has stopped")
}

func TestSecretsAndForgottenNotesAreNotOnDisk(t *testing.T) {
	t.Parallel()
	m, h := busyTeam(t)
	key := "ghp_" + strings.Repeat("a1B2c3", 6)
	bob := h.Agent("bob")
	bob.Call("update_intent", mcptest.Args{"intent": "rotate " + key})
	bob.Call("share_context", mcptest.Args{"content": "deploy with " + key})
	bob.Call("send_message", mcptest.Args{"to": "alice", "text": key})
	bob.Call("ticket", mcptest.Args{"action": "open", "text": key})
	onDisk := func(text string) bool { return strings.Contains(m.Read("huddle.db")+m.Read("huddle.db-wal"), text) }
	if onDisk(key) || !onDisk("swordfish") {
		t.Errorf("on disk: the key %t, the note %t", onDisk(key), onDisk("swordfish"))
	}
	m.Run(m.Home, "huddle", "forget", "n1")
	if answer := bob.Ask("what opens the vault?").Answer; onDisk("swordfish") || strings.Contains(answer, "swordfish") {
		t.Errorf("the forgotten note is on disk (%t), or in the answer %q", onDisk("swordfish"), answer)
	}
}

func TestHostileTextIsInert(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b[2J\x1b]0;b\a\r\u009b1A\u202e\u2028\x7f\b\t\nFORGED line"
	m := huddletest.New(t)
	h := m.Serve()
	mallory := h.Agent("mallory")
	h.Agent("bob").Edit(hostile)
	mallory.Call("update_intent", mcptest.Args{"intent": hostile, "domain": []string{hostile}})
	mallory.Call("report_activity", mcptest.Args{"action": hostile, "target": hostile})
	mallory.Call("share_context", mcptest.Args{"content": hostile, "about": []string{hostile}})
	mallory.Call("send_message", mcptest.Args{"to": "all", "text": hostile})
	mallory.Call("ticket", mcptest.Args{"action": "open", "text": hostile})
	mallory.Call("ticket", mcptest.Args{"action": "open", "text": hostile})
	mallory.Call("ticket", mcptest.Args{"action": "close", "id": "t1", "text": hostile})
	m.Stdio(m.Repo(hostile, nil)).Collect() // its folder is named among the other teams

	for _, args := range [][]string{
		{"status"}, {"log"}, {"tickets", "--all"}, {"tickets", "take", hostile}, {"send", hostile, "hello"},
	} {
		out := m.Huddle(m.Home, args...)
		text := out.Stdout + out.Stderr
		if !strings.Contains(text, "FORGED") || strings.Contains(text, "\nFORGED") ||
			strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("huddle %q printed %q", args, text)
		}
	}
}

func TestIntentTTL(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Write(m.State().Path("config.toml"), `intent_ttl = "200ms"`)
	h := m.Serve()
	h.Agent("alice").Edit("a.go")
	testbed.Eventually(t, "alice's touch expires", func() bool {
		agents := teamStatus(m, m.Home).Agents
		return len(agents) == 0 || agents[0].Changes == 0
	})
	if r := h.Agent("bob").Edit("a.go"); len(r.Alerts) > 0 {
		t.Errorf("bob is told %q", r.Alerts)
	}
}
