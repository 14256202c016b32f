// Package mcptest calls the coordination tools through the official Go client.
package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/testbed"
)

// Versions lists the versions of the protocol, newest first.
func Versions() []string {
	return []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// Args are a tool's arguments.
type Args = map[string]any

// A Result is the object that every tool returns.
type Result struct {
	OK      bool     `json:"ok"`
	Error   string   `json:"error"`
	Answer  string   `json:"answer"`
	ID      string   `json:"id"`
	To      []string `json:"to"`
	Queued  bool     `json:"queued"`
	Context string   `json:"context"`
	State   string   `json:"state"`
	Next    string   `json:"next"`
	Alerts  []string `json:"alerts"`
	Waiting int      `json:"waiting"`
}

// Told reports whether one of the alerts holds all of the parts.
func (r Result) Told(parts ...string) bool {
	for _, alert := range r.Alerts {
		all := true
		for _, part := range parts {
			all = all && strings.Contains(alert, part)
		}
		if all {
			return true
		}
	}
	return false
}

// Options say how a client introduces itself. The zero value is usable.
type Options struct {
	Client  string // "" means "test"
	Version string // of the protocol; "" means the newest

	// Elicit, if set, answers for the client's user.
	Elicit func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error)
}

// An Agent is one connected client. It is closed when the test ends.
type Agent struct {
	Session *sdk.ClientSession
	Meta    sdk.Meta // sent with each call

	tb testing.TB
}

// Connect returns an agent on any transport.
func Connect(tb testing.TB, transport sdk.Transport, opts Options) *Agent {
	tb.Helper()
	a, err := TryConnect(tb, transport, opts)
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

// TryConnect is [Connect] for other goroutines, and for tests that expect failure.
func TryConnect(tb testing.TB, transport sdk.Transport, opts Options) (*Agent, error) {
	tb.Helper()
	if opts.Client == "" {
		opts.Client = "test"
	}
	client := sdk.NewClient(&sdk.Implementation{Name: opts.Client, Version: "1"},
		&sdk.ClientOptions{ElicitationHandler: opts.Elicit})
	session, err := client.Connect(tb.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: opts.Version})
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	tb.Cleanup(func() { session.Close() })
	return &Agent{Session: session, tb: tb}, nil
}

// HTTP returns a transport that adds the headers to each request.
func HTTP(url string, headers map[string]string) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:   url,
		MaxRetries: -1,
		HTTPClient: &http.Client{Transport: withHeaders(headers)},
	}
}

// SSE is like [HTTP], for the older transport.
func SSE(url string, headers map[string]string) sdk.Transport {
	return &sdk.SSEClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: withHeaders(headers)}}
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Try calls a tool, and may be used from any goroutine. A refusal is a result,
// not an error. A reply whose text, structured content and error flag disagree
// is an error.
func (a *Agent) Try(tool string, args any) (r Result, err error) {
	ctx, cancel := context.WithTimeout(a.tb.Context(), testbed.Timeout)
	defer cancel()
	reply, err := a.Session.CallTool(ctx, &sdk.CallToolParams{Meta: maps.Clone(a.Meta), Name: tool, Arguments: args})
	if err != nil {
		return r, fmt.Errorf("%s: %w", tool, err)
	}
	var (
		text   []byte
		object any
	)
	if len(reply.Content) == 1 {
		if content, ok := reply.Content[0].(*sdk.TextContent); ok {
			text = []byte(content.Text)
		}
	}
	if json.Unmarshal(text, &object) != nil || json.Unmarshal(text, &r) != nil ||
		!reflect.DeepEqual(object, reply.StructuredContent) || r.OK == reply.IsError || r.Alerts == nil {
		return r, fmt.Errorf("%s: malformed result: text %s, structured %v, isError %t", tool, text,
			reply.StructuredContent, reply.IsError)
	}
	return r, nil
}

// Call calls a tool that must succeed.
func (a *Agent) Call(tool string, args any) Result {
	a.tb.Helper()
	r, err := a.Try(tool, args)
	if err != nil || !r.OK {
		a.tb.Fatalf("%s(%.200v) = %+v, %v", tool, args, r, err)
	}
	return r
}

// Refused calls a tool that must answer with an error.
func (a *Agent) Refused(tool string, args any) Result {
	a.tb.Helper()
	r, err := a.Try(tool, args)
	if err != nil || r.OK {
		a.tb.Fatalf("%s(%.200v) = %+v, %v; want a refusal", tool, args, r, err)
	}
	return r
}

// Tool returns the definition of a tool, or nil if it is not listed.
func (a *Agent) Tool(name string) *sdk.Tool {
	a.tb.Helper()
	list, err := a.Session.ListTools(a.tb.Context(), nil)
	if err != nil {
		a.tb.Fatal(err)
	}
	for _, tool := range list.Tools {
		if tool.Name == name {
			return tool
		}
	}
	return nil
}

// Edit reports that the agent changes a target.
func (a *Agent) Edit(target string) Result {
	a.tb.Helper()
	return a.Call("report_activity", Args{"action": "edit", "target": target})
}

// Ask puts a question.
func (a *Agent) Ask(question string) Result {
	a.tb.Helper()
	return a.Call("query", Args{"question": question})
}

// Collect makes a call whose only effect is to carry the agent's alerts.
func (a *Agent) Collect() Result {
	a.tb.Helper()
	return a.Call("ticket", Args{"action": "list"})
}

// Await collects alerts until one holds all of the parts.
func (a *Agent) Await(parts ...string) {
	a.tb.Helper()
	testbed.Eventually(a.tb, fmt.Sprintf("an alert holds %q", parts), func() bool { return a.Collect().Told(parts...) })
}
