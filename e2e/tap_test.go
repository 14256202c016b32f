//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/e2e/agent"
	"huddle/e2e/model"
	"huddle/internal/station/client"
	"huddle/internal/station/client/claude"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/client/gemini"
	"huddle/internal/station/hook"
	"huddle/internal/testbed"
)

// A tap takes the place of Huddle in a client's configuration, so that a test
// sees each hook event and chooses the answer.
type tap struct {
	t      *testing.T
	client client.Client
	answer func(hook.Event) []byte
	events chan hook.Event // every event, once it has its answer
}

// installTap subscribes answer to the client's hooks, and gives the client an
// MCP server under Huddle's name with one tool, ping.
func installTap(t *testing.T, bed *testbed.Bed, name hook.ClientName, answer func(hook.Event) []byte) *tap {
	t.Helper()
	r := &tap{t: t, client: clientNamed(name), answer: answer, events: make(chan hook.Event, 1000)}

	tools := mcp.NewServer(&mcp.Implementation{Name: hook.Server}, nil)
	mcp.AddTool(
		tools,
		&mcp.Tool{Name: "ping"},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "pong"}}}, nil, nil
		},
	)
	mux := http.NewServeMux()
	mux.Handle(
		"/mcp",
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
			&mcp.StreamableHTTPOptions{Stateless: true}),
	)
	mux.HandleFunc("POST /hook", r.serveHook)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	script, err := filepath.Abs("testdata/tap.mjs")
	if err != nil {
		t.Fatal(err)
	}
	r.configure(bed, fmt.Sprintf("node '%s' %s/hook", script, server.URL), server.URL+"/mcp")
	return r
}

func clientNamed(name hook.ClientName) client.Client {
	c, err := clients.Find(name)
	if err != nil {
		panic(err)
	}
	return c
}

// render returns what a hook prints to answer an event.
func render(e hook.Event, a hook.Answer) []byte { return client.Render(clientNamed(e.Client), e, a) }

func (r *tap) configure(bed *testbed.Bed, command, mcpURL string) {
	hooks := model.Object{}
	for _, s := range r.client.Subscriptions() {
		hooks[s.Event] = []model.Object{
			{"matcher": s.Matcher, "hooks": []model.Object{{"type": "command", "command": command}}},
		}
	}
	set := func(file, key string, value any) {
		path, config := filepath.Join(bed.Home, file), model.Object{}
		if data, err := os.ReadFile(path); err == nil {
			r.check(json.Unmarshal(data, &config))
		}
		config[key] = value
		data, err := json.Marshal(config)
		r.check(err)
		bed.Write(path, string(data))
	}
	switch r.client.Name() {
	case claude.Name:
		set(".claude/settings.json", "hooks", hooks)
		set(".claude/settings.json", "permissions",
			model.Object{"allow": []string{"Write", "Edit", "Bash", "mcp__" + hook.Server}})
		set(".claude.json", "mcpServers", model.Object{hook.Server: model.Object{"type": "http", "url": mcpURL}})
	case gemini.Name:
		set(".gemini/settings.json", "hooks", hooks)
		set(".gemini/settings.json", "mcpServers",
			model.Object{hook.Server: model.Object{"type": "http", "url": mcpURL, "trust": true}})
	default:
		set(".codex/hooks.json", "hooks", hooks)
		path := filepath.Join(agent.CodexHome(bed), "config.toml")
		config, err := os.ReadFile(path)
		r.check(err)
		bed.Write(
			path,
			fmt.Sprintf("%s\n[mcp_servers.%s]\nurl = %q\ndefault_tools_approval_mode = \"approve\"\n", config,
				hook.Server, mcpURL),
		)
	}
}

func (r *tap) serveHook(w http.ResponseWriter, req *http.Request) {
	var call struct {
		Payload json.RawMessage
		Env     map[string]string
	}
	if err := json.NewDecoder(req.Body).Decode(&call); err != nil {
		return // the hook was killed
	}
	e, err := client.Parse(r.client, call.Payload, func(name string) string { return call.Env[name] })
	if err != nil || e.Phase == "" {
		r.t.Errorf("a subscribed event has no phase (error %v): %s", err, call.Payload)
	}
	_, _ = w.Write(r.answer(e)) // a lost answer shows in what the model is sent
	r.events <- e
}

// await passes over events until one is in any of the phases.
func (r *tap) await(phases ...hook.Phase) hook.Event {
	r.t.Helper()
	for timeout := time.After(model.Timeout); ; {
		select {
		case e := <-r.events:
			if slices.Contains(phases, e.Phase) {
				return e
			}
		case <-timeout:
			r.t.Fatalf("no event came in phase %v", phases)
		}
	}
}

// drain returns the events that have come since the last look.
func (r *tap) drain() []hook.Event {
	var events []hook.Event
	for len(r.events) > 0 {
		events = append(events, <-r.events)
	}
	return events
}

func (r *tap) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
