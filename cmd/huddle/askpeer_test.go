package main

import (
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestAskPeerOnStdio(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.Run(root, "huddle", "stop")
	cmd := m.Command(root, "huddle", "mcp", "--agent", "alice")
	cmd.Env = append(cmd.Env, "NAMED=lent", "UNNAMED=kept")
	alice := mcptest.Connect(t, &sdk.CommandTransport{Command: cmd}, mcptest.Options{})
	if alice.Tool("ask_peer") != nil {
		t.Error("ask_peer is listed with only echo")
	}
	m.FakePeer("fake", `env = ["NAMED"]`)
	listed := alice.Tool("ask_peer") != nil
	if _, running := m.Info(); running || !listed {
		t.Errorf("listed: %t; listing started a hub: %t", listed, running)
	}
	for prompt, want := range map[string]string{
		"env NAMED": "lent", "env UNNAMED": "", "permit": "denied", "sh pwd": root + "\n",
	} {
		if r := alice.Call("ask_peer", mcptest.Args{"peer": "fake", "prompt": prompt}); r.Answer != want {
			t.Errorf("%s: got %+v, want %q", prompt, r, want)
		}
	}
	for _, file := range []string{".claude/settings.json", ".codex/config.toml"} {
		if data, _ := os.ReadFile(m.Home + "/" + file); strings.Contains(string(data), "ask_peer") {
			t.Errorf("init has granted ask_peer in %s", file)
		}
	}
}

func TestAskPeerOnHTTPNeedsTheBridgesToken(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.FakePeer("fake", "")
	m.Start(m.Command(m.Home, "huddle", "serve", "--no-auth", "--addr", "127.0.0.1:0"))
	var url string
	testbed.Eventually(t, "the hub listens", func() bool {
		info, _ := m.Info()
		url = "http://" + info.Addr
		return info.Addr != ""
	})
	for file, may := range map[string]bool{"": false, "mcp-token": false, "bridge-token": true, "token": true} {
		headers := map[string]string{"X-Huddle-Agent": "alice"}
		if file != "" {
			headers["Authorization"] = "Bearer " + m.Read(file)
		}
		for _, transport := range []sdk.Transport{mcptest.HTTP(url+"/mcp", headers), mcptest.SSE(url+"/sse", headers)} {
			a := mcptest.Connect(t, transport, mcptest.Options{})
			a.Ask("who is here?")
			r, err := a.Try("ask_peer", mcptest.Args{"peer": "echo", "prompt": "hi"})
			listed := a.Tool("ask_peer") != nil
			if err != nil || listed != may || r.OK != may || (r.Answer == "hi") != may {
				t.Errorf("%T with %q: listed %t, and got %+v, %v", transport, file, listed, r, err)
			}
		}
	}
	owners := huddletest.JSON[bridge.Task](m, m.Home, "ask", "echo", "private")[0]
	guest := mcptest.Connect(
		t,
		mcptest.HTTP(url+"/mcp",
			map[string]string{"X-Huddle-Agent": "bob", "Authorization": "Bearer " + m.Read("bridge-token")}),
		mcptest.Options{},
	)
	guest.Refused("ask_peer", mcptest.Args{"task": owners.ID})
}

func TestTheResultOfATaskOutlastsACrash(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.FakePeer("fake", "")
	alice := m.Stdio(root, "--agent", "alice")
	r := alice.Call("ask_peer", mcptest.Args{"peer": "fake", "prompt": "hang", "background": true})
	info, _ := m.Info()
	hub, err := os.FindProcess(info.PID)
	check(t, err)
	check(t, hub.Kill())
	testbed.Eventually(t, "alice is told", func() bool {
		got, _ := alice.Try("ticket", mcptest.Args{"action": "list"}) // the hub may not have died yet
		return got.Told("[message] "+r.ID, "is failed", "the hub ended before the task did")
	})
	alice.Collect() // whose commit also stores that the alert was delivered
	m.Run(root, "huddle", "stop")
	if again := alice.Call("ask_peer", mcptest.Args{"peer": "echo", "prompt": "hi"}); len(again.Alerts) > 0 {
		t.Errorf("after another restart, alice is told %q", again.Alerts)
	}
}

func TestTheResultOfATaskOutlastsItsClient(t *testing.T) {
	t.Parallel()
	m, root := initialised(t)
	m.FakePeer("fake", "")
	server := m.Command(root, "huddle", "mcp", "--agent", "alice")
	alice := mcptest.Connect(t, &sdk.CommandTransport{Command: server}, mcptest.Options{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = alice.Try("ask_peer", mcptest.Args{"peer": "fake", "prompt": "hang"}) // it is cut short
	}()
	var tasks []bridge.Task
	testbed.Eventually(t, "the task is at work", func() bool {
		tasks = huddletest.JSON[bridge.Page](m, root, "tasks", "--state", "working")[0].Tasks
		return len(tasks) == 1
	})
	check(t, server.Process.Signal(os.Interrupt))
	<-ended
	_ = alice.Session.Wait() // only its end matters
	m.Run(root, "huddle", "tasks", "cancel", tasks[0].ID)
	m.Stdio(root, "--agent", "alice").Await("[message] "+tasks[0].ID, "is canceled")
}

// TestAPeerCannotAskItself has the peer start an MCP server: with its environment,
// and then with only its name, as hooks give it to one under Codex.
func TestAPeerCannotAskItself(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	m.FakePeer("fake", "")
	m.Write(
		m.Home+"/requests",
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
			`"capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"ask_peer","arguments":{"peer":"fake","prompt":"pid"}}}
`,
	)
	for _, stripped := range []string{"HUDDLE_AGENT", "HUDDLE_CHAIN"} {
		// The input stays open until the answer has come.
		script := "sh unset " + stripped + "; : >out; { while read -r l; do echo \"$l\"; done <requests; " +
			"until { read -r a && read -r b; } <out; do :; done; } | huddle mcp >out; { read -r a; read -r b; } " +
			"<out; echo \"$b\""
		wantOutcome(t, m.Huddle(m.Home, "ask", "fake", script), 0, "this call would loop")
	}
}
