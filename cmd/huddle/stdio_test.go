package main

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/testbed"
	"huddle/internal/testbed/huddletest"
	"huddle/internal/testbed/mcptest"
)

func TestStdioFindsItsTeam(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("shop", map[string]string{"src/a.go": "package a\n"})
	clone := filepath.Join(m.Home, "elsewhere")
	m.Git(m.Home, "clone", "-q", root, clone)

	first := m.Stdio(root, "--agent", "first")
	first.Edit("src/a.go")
	for _, place := range []struct{ agent, dir, target string }{
		{"worktree", m.Worktree(root, "fix"), "src/a.go"},
		{"clone", clone, filepath.Join(clone, "src", "a.go")},
		{"subfolder", filepath.Join(root, "src"), "a.go"},
	} {
		r := m.Stdio(place.dir, "--agent", place.agent).Edit(place.target)
		if !r.Told("[overlap]", "first", "src/a.go") {
			t.Errorf("the agent in the %s was told %q", place.agent, r.Alerts)
		}
	}

	other := m.Repo("blog", map[string]string{"src/a.go": "package a\n"})
	if r := m.Stdio(other).Edit("src/a.go"); len(r.Alerts) > 0 {
		t.Errorf("an agent of another repository was told %q", r.Alerts)
	}
	s := teamStatus(m, clone)
	if len(s.Agents) != 4 || len(s.OtherTeams) != 1 || s.OtherTeams[0].Checkout != other {
		t.Errorf("status = %+v, want four agents and the other repository's team", s)
	}
}

func TestTwoStdioClientsAreTwoAgents(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	root := m.Repo("shop", nil)
	a, b := m.Stdio(root), m.Stdio(root)
	a.Edit("README.md")
	second, first := b.Edit("README.md"), a.Collect()

	agents := teamStatus(m, root).Agents
	if len(agents) != 2 {
		t.Fatalf("agents = %+v, want two", agents)
	}
	if !second.Told("[overlap]", string(agents[0].Name)) || !first.Told("[overlap]", string(agents[1].Name)) {
		t.Errorf("%s was told %q and %s %q; want each told of the other", agents[0].Name, first.Alerts, agents[1].Name,
			second.Alerts)
	}

	a.Session.Close()
	testbed.Eventually(t, "the agent that closed its client has gone",
		func() bool { return len(teamStatus(m, root).Agents) == 1 })
}

func TestStdioAndHTTPAgentsMeet(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	alice, bob := m.Serve().Agent("alice"), m.Stdio(m.Home, "--agent", "bob")
	alice.Edit("src/a.go")
	if second, first := bob.Edit(
		`src\a.go`,
	), alice.Collect(); !second.Told("[overlap] alice") ||
		!first.Told("[overlap] bob") {
		t.Errorf("alice was told %q and bob %q", first.Alerts, second.Alerts)
	}
}

func TestTwentyClientsGetOneHub(t *testing.T) {
	t.Parallel()
	const clients = 20
	m := huddletest.New(t)
	var connected, called sync.WaitGroup
	connected.Add(clients)
	for range clients {
		called.Go(func() {
			a, err := mcptest.TryConnect(t, &sdk.CommandTransport{Command: m.Command(m.Home, "huddle", "mcp")},
				mcptest.Options{})
			connected.Done()
			connected.Wait()
			if err != nil {
				t.Error(err)
			} else if r, err := a.Try("report_activity",
				mcptest.Args{"action": "edit", "target": "go.mod"}); err != nil || !r.OK {
				t.Errorf("report_activity = %+v, %v", r, err)
			}
		})
	}
	called.Wait()
	if n := len(teamStatus(m, m.Home).Agents); n != clients {
		t.Errorf("the hub knows %d agents, want %d", n, clients)
	}
	if log := m.Read("hub.log"); strings.Count(log, "msg=ready") != 1 || strings.Contains(log, "already running") {
		t.Errorf("want one start in the log:\n%s", log)
	}
}

func TestStdioClientOutlivesItsHub(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	a := m.Stdio(m.Home)
	a.Call("update_intent", mcptest.Args{"intent": "rewrite the invoice parser"})
	m.Run(m.Home, "huddle", "stop")
	a.Edit("invoice.go")
	if agents := teamStatus(m, m.Home).Agents; len(agents) != 1 || agents[0].Intent == "" || agents[0].Changes != 1 {
		t.Errorf("agents = %+v, want one with both its intent and its change", agents)
	}
}

func TestStdioAnswersPipedRequestsPastBadLines(t *testing.T) {
	t.Parallel()
	m := huddletest.New(t)
	out := m.Feed(strings.Join([]string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},` +
			`"clientInfo":{"name":"pipe","version":"1"}}}`,
		"not JSON",
		"",
		`{"hello":"world"}`,
		`"` + strings.Repeat("x", 2<<20) + `"`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"share_context",` +
			`"arguments":{"content":"kept"}}}`,
	}, "\r\n"), m.Command(m.Home, "huddle", "mcp"))
	for _, want := range []string{
		"is not JSON", "not a JSON-RPC 2.0 message", "over the limit of 1048576 bytes", `"id":"n1"`,
	} {
		if out.Code != 0 || !strings.Contains(out.Stdout, want) {
			t.Errorf("huddle mcp = %+v, want %s", out, want)
		}
	}
}
