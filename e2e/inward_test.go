//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/bridge"
	"huddle/internal/config"
	"huddle/internal/testbed/huddletest"
)

// offerPeer installs a client, and declares it as the peer of that name, on a model.
func offerPeer(t *testing.T, m *huddletest.Machine, kind agent.Kind, script *model.Server, flags ...string) {
	t.Helper()
	command, env := agent.Install(t, m.Bed, kind).Peer(script)
	settings, err := toml.Marshal(map[string][]string{"command": append(command, flags...), "env": env})
	if err != nil {
		t.Fatal(err)
	}
	m.Write(m.State().Path("config.toml"), fmt.Sprintf("[peers.%s]\n%s", kind, settings))
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v); want %q", path, got, err, want)
	}
}

func TestJavaScriptClientOverA2A(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.Link("node")
	m.FakePeer("fake", "")
	card := "http://" + m.Serve().Addr + "/a2a/fake/.well-known/agent-card.json"
	m.Setenv("HUDDLE_BRIDGE_TOKEN", m.Read(config.BridgeToken))
	script, err := filepath.Abs("testdata/a2a.mjs")
	if err != nil {
		t.Fatal(err)
	}
	const want = `resubscribed: hanging
then: canceled
asked: input_required
answered: completed allowed
recalled: completed permit;recall;
unknown: true
ended: true`
	for _, version := range []string{"1.0", "0.3"} {
		for _, binding := range []string{"JSONRPC", "HTTP+JSON"} {
			if diff := cmp.Diff(want, m.Run(m.Home, "node", script, card, version, binding)); diff != "" {
				t.Errorf("%s over %s (-want +got):\n%s", version, binding, diff)
			}
		}
	}
}

func TestGeminiAsksClaudeOverA2A(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	const prompt, reply = "Why is the cart's total <wrong>?", "It rounds twice, in naïve_sum & in checkout."
	claude := model.New(t,
		model.Recite("A private musing.", []string{reply[:9], reply[9:]}, func() {}),
		model.Write("mended.txt", "once\n"), model.Say("It is mended."),
	)
	offerPeer(t, m, agent.Claude, claude)
	m.Write(filepath.Join(m.Home, ".claude", "settings.json"), "{}") // so it must ask before it writes
	root := m.Repo("shop", map[string]string{"README": "Hello\n"})
	addr := m.Serve().Addr
	defer m.Run(root, "huddle", "stop") // were the hub killed, Claude would write to its home as that is removed
	m.Run(root, "huddle", "init")

	m.Setenv("HUDDLE_BRIDGE_TOKEN", m.Read(config.BridgeToken))
	m.Write(filepath.Join(m.Home, ".gemini", "agents", "claude.md"), `---
kind: remote
name: claude
agent_card_url: http://`+addr+`/a2a/claude/.well-known/agent-card.json
auth: {type: http, scheme: Bearer, token: $HUDDLE_BRIDGE_TOKEN}
---
`)
	gemini := model.New(t, model.Invoke("claude", prompt), model.Invoke("claude", "Mend it."),
		model.Invoke("claude", "allow"))
	agent.Install(t, m.Bed, agent.Gemini).Run(root, gemini, "Ask Claude.")

	if heard := gemini.Await(reply).Text; strings.Count(heard, reply) != 1 || strings.Contains(heard, "musing") {
		t.Errorf("Gemini's model did not get the reply once and alone:\n%s", heard[len(heard)-2000:])
	}
	if !gemini.Saw("Peer claude asks permission") || !gemini.Saw("It is mended.") {
		t.Error("Gemini's model did not get the permission request, and then the reply")
	}
	if second := claude.Await("Mend it.").Text; !strings.Contains(second, prompt) || !strings.Contains(second, reply) {
		t.Error("the second turn did not continue Claude's conversation")
	}
	wantFile(t, filepath.Join(root, "mended.txt"), "once\n")
}

func TestAcpxAsksCodexOverACP(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	codex := model.New(t,
		model.Write("allowed.txt", "yes\n"), model.Recite("Weighing it.", []string{"It is ", "written."}, func() {}),
		model.Write("denied.txt", "no\n"), model.Say("It was refused."),
	)
	offerPeer(t, m, agent.Codex, codex, "--config", `sandbox_mode="read-only"`) // so it must ask before it writes
	root := m.Repo("shop", map[string]string{"README": "Hello\n"})
	acpx := func(args ...string) string {
		return m.Feed("", m.Command(root, "node", append([]string{
			agent.Module(t, ".bin/acpx"), "--agent", "huddle acp --peer codex", "--format", "json", "--ttl", "1",
		}, args...)...)).Stdout
	}

	wire := acpx("--approve-all", "--model", model.DirectModel, "exec", "Write the file.")
	for _, want := range []string{
		`"tool_call"`, "session/request_permission", `"agent_thought_chunk"`, "Weighing it.", `"It is "`, `"written."`,
		`"end_turn"`,
	} {
		if !strings.Contains(wire, want) {
			t.Errorf("acpx did not see %s in:\n%s", want, wire)
		}
	}
	wantFile(t, filepath.Join(root, "allowed.txt"), "yes\n")

	acpx("--model", "gpt-6.1-sol", "sessions", "new")
	if wire := acpx("--deny-all", "prompt", "Write another."); !strings.Contains(wire, "session/load") ||
		!strings.Contains(wire, "It was refused.") {
		t.Errorf("acpx did not load its session, and hear of the refusal:\n%s", wire)
	}
	acpx("sessions", "close")
	requests := codex.Requests()
	if first, last := requests[0].Text, requests[len(requests)-1].Text; !strings.Contains(first, model.DirectModel) ||
		!strings.Contains(last, "gpt-6.1-sol") {
		t.Error("Codex was not given the models that acpx asked for")
	}
	wantFile(t, filepath.Join(root, "denied.txt"), "")
	for _, task := range huddletest.JSON[bridge.Page](m, root, "tasks")[0].Tasks {
		if task.State != bridge.Completed || task.Dir != root || task.Usage.InputTokens == nil {
			t.Errorf("got %+v; want it completed in the editor's folder, with its tokens", task)
		}
	}
}
