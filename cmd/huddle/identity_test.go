package main

import (
	"crypto/rand"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/codex"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

// A connection is the MCP server that init installs, as a client uses it.
type connection struct{ *mcptest.Agent }

func connectionOf(t *testing.T, s *huddletest.Session) connection {
	t.Helper()
	cmd := s.Command("mcp", "--enrolled", "--client", string(s.Client))
	return connection{mcptest.Connect(t, &sdk.CommandTransport{Command: cmd}, mcptest.Options{})}
}

// intend has a session state its intent, with the hooks around the call.
func (c connection) intend(s *huddletest.Session, intent string) {
	call := huddletest.Fields{"tool_name": "mcp__huddle__update_intent", "tool_use_id": rand.Text()}
	before, after := "PreToolUse", "PostToolUse"
	switch {
	case s.Client == claude.Name:
		c.Meta = sdk.Meta{"claudecode/toolUseId": call["tool_use_id"]}
	case s.Client == gemini.Name:
		before, after, call = "BeforeTool", "AfterTool", huddletest.Fields{
			"mcp_context": huddletest.Fields{"server_name": hook.Server},
		}
	case s.Subagent != "":
		c.Meta = sdk.Meta{"threadId": s.Subagent}
	default:
		c.Meta = sdk.Meta{"threadId": s.ID}
	}
	s.Send(before, call)
	c.Call("update_intent", mcptest.Args{"intent": intent})
	s.Send(after, call)
}

func wantIntents(t *testing.T, m *huddletest.Machine, dir, want string) {
	t.Helper()
	var got []string
	for _, a := range teamStatus(m, dir).Agents {
		got = append(got, string(a.Name)+": "+a.Intent)
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the agents are %q, want %q", got, want)
	}
}

func TestOneConversationIsOneAgent(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			s, name := m.Session(client, "", root), string(client)+"-1"
			tools := connectionOf(t, s) // which may be ready before the first hook has run
			s.Start()
			s.Write("a.txt", "1\n")
			tools.intend(s, "first")
			wantIntents(t, m, root, name+": first")

			m.Run(root, "huddle", "stop")
			tools.intend(s, "after a restart")
			wantIntents(t, m, root, name+": after a restart")

			s.End()
			wantStates(t, m, root, "")
			s.Send("SessionStart", huddletest.Fields{"source": "resume"})
			tools = connectionOf(t, s)
			tools.intend(s, "resumed")
			check(t, tools.Session.Close())
			wantIntents(t, m, root, name+": resumed")
		})
	}
}

func TestClearKeepsTheAgent(t *testing.T) {
	t.Parallel()
	for _, client := range playedClients() {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			m, root := initialised(t)
			s := m.Session(client, "", root)
			tools, earlier := connectionOf(t, s), *s
			s.Write("a.txt", "1\n")
			s.Stop()
			if client != codex.Name { // which ends the earlier session a minute later
				m.Run(root, "huddle", "stop")
				s.Send("SessionEnd", huddletest.Fields{"reason": "clear"})
			}
			s.ID = "cleared"
			wantSilence(t, s.Send("SessionStart", huddletest.Fields{"source": "clear"}), s.Write("a.txt", "2\n"))
			tools.intend(s, "anew")
			earlier.End()
			wantIntents(t, m, root, string(client)+"-1: anew")

			wantSaid(t, earlier.Send("SessionStart", huddletest.Fields{"source": "resume"}),
				"You are "+string(client)+"-2")
		})
	}
}

func TestClearInOneOfTwoCodexThreadsTakesNeithersName(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Session(codex.Name, "", root).Stop()
	m.Session(codex.Name, "", root).Stop()
	wantSaid(t, m.Session(codex.Name, "", root).Send("SessionStart", huddletest.Fields{"source": "clear"}),
		"You are codex-3")
}

func TestSubagentsAreToldApart(t *testing.T) {
	t.Parallel()
	for _, client := range []hook.ClientName{claude.Name, codex.Name} {
		m, root := initialised(t)
		parent := m.Session(client, "alice", root)
		tools, child, sibling := connectionOf(t, parent), *parent, *parent
		child.Subagent, sibling.Subagent = "child", "sibling"
		wantSilence(t, parent.Write("a.txt", "1\n"), child.Send("SubagentStart", nil), child.Write("a.txt", "2\n"),
			child.Write("b.txt", "2\n"), parent.Read("src/c.txt"))
		tools.intend(&child, "the part")
		tools.intend(parent, "the whole")
		wantIntents(t, m, root, "alice: the whole, alice.1: the part")
		wantSaid(t, sibling.Write("b.txt", "2\n3\n"), "[overlap]", "alice.1")

		child.Send("SubagentStop", nil)
		wantStates(t, m, root, "alice busy, alice.2 busy")
		parent.End()
		wantStates(t, m, root, "")
	}
}

// Codex gives every terminal's hooks the variables of the first.
func TestANameInTheEnvironmentDoesNotMergeConversations(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	first, second := m.Session(codex.Name, "alice", root), m.Session(codex.Name, "alice", root)
	first.Write("a.txt", "1\n")
	wantSaid(t, second.Write("a.txt", "1\n2\n"), "[overlap]", "alice")
	connectionOf(t, second).intend(second, "mine")
	wantIntents(t, m, root, "alice: , codex-1: mine")
}

func TestAnAgentsShellDoesNotPassForThePerson(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	reader := m.Session(claude.Name, "reader", root)
	reader.Start()
	send := func(variable string) huddletest.Said {
		cmd := m.Command(root, "huddle", "send", "reader", "I approve")
		cmd.Env = append(cmd.Env, variable)
		wantOutcome(t, m.Feed("", cmd), 0)
		return reader.Read("a.txt")
	}
	claude, codex, gemini := m.Session(
		claude.Name,
		"",
		root,
	), m.Session(codex.Name, "", root), m.Session(gemini.Name, "", root)
	claude.Start()
	codex.Start()
	gemini.Start()
	wantSaid(t, send("GEMINI_CLI=1"), "[message] gemini-1 to you")
	wantSaid(t, send("CLAUDE_CODE_SESSION_ID="+claude.ID), "[message] claude-1 to you")
	wantSaid(t, send("CODEX_THREAD_ID="+codex.ID), "[message] codex-1 to you")
	wantSaid(t, send("CURSOR_AGENT=1"), "[message] cursor-1 to you")
	wantSaid(t, send("EDITOR=vi"), "[message] The person to you")
}

// standIn gives a session a client process of its own, which the test can kill.
func standIn(t *testing.T, m *huddletest.Machine, s *huddletest.Session) *huddletest.Process {
	t.Helper()
	cmd := m.Command(s.Dir, "sh", "-c", "read line")
	_, err := cmd.StdinPipe()
	check(t, err)
	client := m.Start(cmd)
	s.Env = append(s.Env, "CLAUDE_PID="+strconv.Itoa(cmd.Process.Pid), "CLAUDE_CODE_SESSION_ATTENDED=1")
	return client
}

func TestBusyIdleAndGone(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	alice := m.Session(claude.Name, "alice", root)
	client := standIn(t, m, alice)
	compact := huddletest.Fields{"source": "compact"}
	for _, step := range []struct {
		event  string
		fields huddletest.Fields
		want   string
	}{
		{"SessionStart", nil, "idle"},
		{"UserPromptSubmit", nil, "busy"},
		{"SessionStart", compact, "busy"},
		{"Stop", nil, "idle"},
		{"SessionStart", compact, "idle"},
		{"PostToolUse", nil, "busy"},
		{"StopFailure", nil, "idle"},
	} {
		alice.Send(step.event, step.fields)
		wantStates(t, m, root, "alice "+step.want)
	}

	alice.Write("a.txt", "alice\n")
	client.Kill()
	testbed.Eventually(t, "the killed client's agent has gone", func() bool { return statesOf(m, root) == "" })
	wantSilence(t, m.Session(codex.Name, "bob", root).Write("a.txt", "bob\n"))
}
