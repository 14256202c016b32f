//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/bridge/peer/live"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
)

const (
	peerPrompt = "Is \"é\" <b>&amp;</b> $HOME\n\tsk-ant-api03-notarealkey0123456789 fine?"
	peerReply  = "It is: \"é\" <i>\n\nsk-ant-api03-notarealkey9876543210"
)

// amend replaces text in a file of the user's.
func (p project) amend(t *testing.T, file, old, replacement string) {
	t.Helper()
	path := filepath.Join(p.Home, file)
	data, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(data), old) || strings.Contains(string(data), "ask_peer") {
		t.Fatalf("%s lacks %q, or grants ask_peer already: %v\n%s", file, old, err, data)
	}
	p.Write(path, strings.Replace(string(data), old, replacement, 1))
}

// TestClaudeAsksPeersOverMCP also has Codex, whose MCP server is told nothing of
// the chain, try to ask Codex.
func TestClaudeAsksPeersOverMCP(t *testing.T) {
	t.Parallel()
	p := newProject(t, agent.Claude, agent.Codex, agent.Gemini)
	p.amend(t, ".claude/settings.json", `"Read"`, `"Read", "mcp__huddle__ask_peer"`)
	p.amend(t, ".codex/config.toml", "[analytics]",
		"[mcp_servers.huddle.tools.ask_peer]\napproval_mode = 'approve'\n\n[analytics]")
	ask := func(peer string) model.Step {
		return model.Call(hook.Server, "ask_peer", model.Object{"peer": peer, "prompt": peerPrompt})
	}
	peers := []*model.Server{
		model.New(t, ask("codex"), model.Say("codex "+peerReply)),
		model.New(t, model.Say("gemini "+peerReply)),
	}
	var config strings.Builder
	for i, m := range peers {
		command, env := p.clients[i+1].Peer(m)
		commandList, _ := json.Marshal(command)
		envList, _ := json.Marshal(env)
		fmt.Fprintf(&config, "[peers.%s]\ncommand = %s\nenv = %s\n", p.clients[i+1].Kind, commandList, envList)
	}
	p.Write(p.State().Path("config.toml"), config.String())

	m := model.New(t, ask("codex"), ask("gemini"), model.Say("Both agree."))
	p.clients[0].Run(p.root, m, "Get two opinions")
	for i, name := range []string{"codex", "gemini"} {
		quoted := strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(name + " " + peerReply)
		if !peers[i].Saw(peerPrompt) || !m.Saw(`"answer":"`+quoted+`"`) {
			t.Errorf("%s saw the prompt: %t; the tasks are:\n%s", name, peers[i].Saw(peerPrompt),
				p.Run(p.root, "huddle", "tasks"))
		}
	}
	if !peers[0].Saw("this call would loop") {
		t.Errorf("Codex was not stopped from asking itself:\n%s", p.Run(p.root, "huddle", "tasks"))
	}
}

func TestALiveConversationIsAPeer(t *testing.T) {
	t.Parallel()
	for _, kind := range []agent.Kind{agent.Claude, agent.CodexCodeMode} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, kind)
			m := model.New(t, model.Say("first answer"))
			terminal := p.clients[0].Open(p.root, m, "Draft the changelog")
			terminal.Await("first answer")
			p.Run(p.root, "huddle", "offer", p.awaitIdle(t), "--as", "architect")

			long := peerPrompt + strings.Repeat(" and so on", (live.MaxPrompt-len(peerPrompt))/10)
			m.Play(model.Shell("ls"), model.Say(peerReply))
			if got := p.Huddle(p.root, "ask", "architect", long); got.Stdout != peerReply || !m.Saw(long) {
				text := latest(m).Text
				t.Fatalf("when idle, got %+v; the model was sent:\n%.1000s", got,
					text[max(strings.Index(text, "From Huddle"), 0):])
			}

			release := make(chan struct{})
			m.Play(model.Do(func(ctx context.Context) {
				select {
				case <-release:
				case <-ctx.Done():
				}
			}), model.Say("for the user"), model.Say("for the caller"))
			terminal.Type("Now the summary")
			m.Await("Now the summary")
			asking := p.Start(p.Command(p.root, "huddle", "ask", "architect", "And while busy?"))
			testbed.Eventually(t, "the task waits",
				func() bool { return strings.Contains(p.Run(p.root, "huddle", "tasks"), "working") })
			close(release)
			if got := asking.Wait(); got.Stdout != "for the caller" {
				t.Errorf("when busy, got %+v", got)
			}
			if intent := p.agents()[0].Intent; strings.Contains(intent, "Huddle") {
				t.Errorf("a peer's prompt passed for the user's: the intent is %q", intent)
			}
		})
	}
}
