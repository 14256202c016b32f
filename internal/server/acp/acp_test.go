package acp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/server/acp"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want an error that says %q", err, words)
	}
}

// An editor is the official client, with a session open.
type editor struct {
	sdk.Client // the methods that are never called
	t          *testing.T
	conn       *sdk.ClientSideConnection
	session    sdk.SessionId
	dir        string
	quit       func() // hangs up, and waits for the agent to end
	answer     func(context.Context, sdk.RequestPermissionRequest) sdk.PermissionOptionKind

	mu      sync.Mutex
	updates []sdk.SessionUpdate
}

func newEditor(t *testing.T, g *bridge.Gateway, dir string) *editor {
	t.Helper()
	in, toAgent := io.Pipe()
	fromAgent, out := io.Pipe()
	quiet := slog.New(slog.DiscardHandler)
	var agent sync.WaitGroup
	agent.Go(func() {
		local := func(context.Context, string) (bridge.Caller, error) { return bridge.Caller{Local: true}, nil }
		acp.Serve(
			context.WithoutCancel(t.Context()),
			g,
			acp.Options{Peer: bridgetest.Actor, Logger: quiet, Caller: local, ModelsDir: filepath.Join(dir, "m")},
			in,
			out,
		)
		out.Close()
	})
	e := &editor{t: t, dir: dir, quit: func() { toAgent.Close(); agent.Wait() }}
	t.Cleanup(e.quit)
	e.conn = sdk.NewClientSideConnection(e, toAgent, fromAgent)
	e.conn.SetLogger(quiet)
	hello, err := e.conn.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	check(t, err)
	want(t, "it can load", hello.AgentCapabilities.LoadSession, true)
	opened, err := e.conn.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: dir, McpServers: []sdk.McpServer{}})
	check(t, err)
	e.session = opened.SessionId
	return e
}

func start(t *testing.T) (*bridge.Gateway, *editor) {
	t.Helper()
	t.Parallel()
	g, _ := bridgetest.New(t, bridge.Config{})
	return g, newEditor(t, g, testbed.New(t).Home)
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, n.Update)
	return nil
}

func (e *editor) RequestPermission(
	ctx context.Context,
	r sdk.RequestPermissionRequest,
) (response sdk.RequestPermissionResponse, _ error) {
	kind := e.answer(ctx, r)
	response.Outcome.Cancelled = &sdk.RequestPermissionOutcomeCancelled{}
	for _, option := range r.Options {
		if option.Kind == kind {
			response.Outcome = sdk.RequestPermissionOutcome{
				Selected: &sdk.RequestPermissionOutcomeSelected{OptionId: option.OptionId},
			}
		}
	}
	return response, nil
}

func (e *editor) try(text string, more ...sdk.ContentBlock) (sdk.PromptResponse, error) {
	return e.conn.Prompt(
		e.t.Context(),
		sdk.PromptRequest{SessionId: e.session, Prompt: append([]sdk.ContentBlock{sdk.TextBlock(text)}, more...)},
	)
}

// prompt runs a turn, and returns what the editor was shown.
func (e *editor) prompt(text string, more ...sdk.ContentBlock) []string {
	e.t.Helper()
	response, err := e.try(text, more...)
	check(e.t, err)
	want(e.t, "the stop reason", response.StopReason, sdk.StopReasonEndTurn)
	return e.shown()
}

func (e *editor) load(id sdk.SessionId) error {
	e.session = id
	_, err := e.conn.LoadSession(
		e.t.Context(),
		sdk.LoadSessionRequest{SessionId: id, Cwd: e.dir, McpServers: []sdk.McpServer{}},
	)
	return err
}

// shown takes the updates so far, as a line each.
func (e *editor) shown() (lines []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	text := func(b sdk.ContentBlock) string {
		if b.Text != nil {
			return b.Text.Text
		}
		return asJSON(b)
	}
	for _, u := range e.updates {
		switch {
		case u.AgentMessageChunk != nil:
			lines = append(lines, text(u.AgentMessageChunk.Content))
		case u.AgentThoughtChunk != nil:
			lines = append(lines, "thought: "+text(u.AgentThoughtChunk.Content))
		case u.UserMessageChunk != nil:
			lines = append(lines, "user: "+text(u.UserMessageChunk.Content))
		default:
			lines = append(lines, asJSON(u))
		}
	}
	e.updates = nil
	return lines
}

// asJSON encodes a value with its keys in order.
func asJSON(v any) string {
	data, _ := json.Marshal(v)
	var tree any
	_ = json.Unmarshal(data, &tree)
	data, _ = json.Marshal(tree)
	return string(data)
}

func states(t *testing.T, g *bridge.Gateway) (all []bridge.State) {
	t.Helper()
	page, err := g.Tasks(t.Context(), bridge.Caller{}, bridge.Query{})
	check(t, err)
	for _, task := range page.Tasks {
		all = append(all, task.State)
	}
	return all
}

func TestTurnIsShownInOrderFromTheEditorsFolder(t *testing.T) {
	_, e := start(t)
	response, err := e.try("think one tool dir")
	check(t, err)
	want(t, "the turn", e.shown(), []string{
		"thought: " + bridgetest.Thought,
		"one",
		`{"kind":"edit","locations":[{"path":"/shop/a.go"}],"rawInput":{"path":"a.go"},` +
			`"sessionUpdate":"tool_call","status":"in_progress","title":"Edit a.go","toolCallId":"t1"}`,
		`{"content":[{"content":{"text":"ok","type":"text"},"type":"content"}],` +
			`"sessionUpdate":"tool_call_update","status":"completed","toolCallId":"t1"}`,
		e.dir,
	})
	want(t, "the usage", response.Usage, &sdk.Usage{InputTokens: 3, OutputTokens: 4, TotalTokens: 7})
}

func TestImagesAndResourcesReachThePeer(t *testing.T) {
	_, e := start(t)
	blocks := []sdk.ContentBlock{
		sdk.ImageBlock(
			"AP8=",
			"image/png",
		),
		sdk.AudioBlock("AP8=", "audio/wav"),
		sdk.ResourceLinkBlock("spec", "https://example.com/spec"),
		sdk.ResourceBlock(
			sdk.EmbeddedResourceResource{
				TextResourceContents: &sdk.TextResourceContents{Uri: "file:///shop/a.go", Text: "package é\r\n"},
			},
		),
		sdk.ResourceBlock(
			sdk.EmbeddedResourceResource{
				BlobResourceContents: &sdk.BlobResourceContents{
					Uri:      "file:///a.pdf",
					Blob:     "AP8=",
					MimeType: new("application/pdf"),
				},
			},
		),
	}
	var same []string
	for _, b := range blocks {
		same = append(same, asJSON(b))
	}
	want(t, "what came back", e.prompt(" ", blocks...), same)
	want(
		t,
		"a mention",
		e.prompt("see", sdk.ResourceLinkBlock("cart", "file:///shop/cart")),
		[]string{"see", "[cart](file:///shop/cart)"},
	)
	_, err := e.try("see", sdk.ImageBlock("*", "image/png"))
	wantError(t, err, "part 2 of the prompt")
}

func TestLongReplyFitsTheClientsLimit(t *testing.T) {
	_, e := start(t)
	if got := strings.Join(e.prompt("flood"), ""); got != bridgetest.Flood() {
		t.Errorf("the reply came as %d bytes that differ", len(got))
	}
}

func TestOnlyAYesPermits(t *testing.T) {
	_, e := start(t)
	answers := make(chan sdk.PermissionOptionKind, 3)
	for _, kind := range []sdk.PermissionOptionKind{
		sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindRejectOnce, "dismissed",
	} {
		answers <- kind
	}
	e.answer = func(_ context.Context, r sdk.RequestPermissionRequest) sdk.PermissionOptionKind {
		want(
			t,
			"the request",
			asJSON(r.ToolCall),
			`{"content":[{"content":{"text":"it is outside","type":"text"},"type":"content"}],`+
				`"kind":"edit","locations":[{"path":"/shop/a.go"}],"rawInput":{"path":"a.go"},`+
				`"title":"Edit a.go","toolCallId":"t1"}`,
		)
		return <-answers
	}
	want(t, "what the editor is shown", e.prompt("permit permit permit"), []string{
		"true",
		`{"sessionUpdate":"tool_call","status":"failed","title":"Edit a.go","toolCallId":"t1"}`,
		"false",
		`{"sessionUpdate":"tool_call_update","status":"failed","title":"Edit a.go","toolCallId":"t1"}`,
		"false",
	})
}

func TestCancel(t *testing.T) {
	for prompt, state := range map[string]bridge.State{"hang": bridge.Working, "permit hang": bridge.InputRequired} {
		t.Run(prompt, func(t *testing.T) {
			g, e := start(t)
			e.answer = func(ctx context.Context, _ sdk.RequestPermissionRequest) sdk.PermissionOptionKind {
				<-ctx.Done()
				return "dismissed"
			}
			ended := make(chan string)
			go func() {
				response, err := e.try(prompt)
				ended <- fmt.Sprint(response.StopReason, " ", err)
			}()
			testbed.Eventually(
				t,
				"the task is "+string(state),
				func() bool { return slices.Contains(states(t, g), state) },
			)
			check(t, e.conn.Cancel(t.Context(), sdk.CancelNotification{SessionId: e.session}))
			want(t, "how the prompt ended", <-ended, "cancelled <nil>")
			want(t, "the tasks", states(t, g), []bridge.State{bridge.Canceled})
			want(t, "the next turn", e.prompt("again"), []string{"again"})
		})
	}
}

func TestEditorThatQuitsCancelsItsTurn(t *testing.T) {
	g, e := start(t)
	var turn sync.WaitGroup
	turn.Go(func() { _, _ = e.try("hang") })
	testbed.Eventually(t, "the task is at work", func() bool { return slices.Contains(states(t, g), bridge.Working) })
	e.quit()
	want(t, "the tasks", states(t, g), []bridge.State{bridge.Canceled})
	turn.Wait()
}

func TestFailureGivesItsCause(t *testing.T) {
	_, e := start(t)
	_, err := e.try("fail")
	wantError(t, err, "out of order")
}

func TestLoadReplaysTheContextAndContinuesIt(t *testing.T) {
	g, first := start(t)
	first.prompt("think red")
	first.prompt("which? ask")
	first.quit()

	second := newEditor(t, g, first.dir)
	unused := second.session
	check(t, second.load(first.session))
	want(
		t,
		"the history",
		second.shown(),
		[]string{"user: think red", "thought: " + bridgetest.Thought, "red", "user: which? ask", "which?"},
	)
	want(t, "the next turn", second.prompt("recall"), []string{"think redwhich? ask"})
	want(
		t,
		"the tasks, of which the question is answered",
		states(t, g),
		[]bridge.State{bridge.Completed, bridge.Completed},
	)

	check(t, newEditor(t, g, first.dir).load(unused))
	wantError(t, second.load("unheard-of"), "has no context")
	_, err := second.try("hello")
	wantError(t, err, "is not open")
}

func TestARequestThatIsAnsweredElsewhereIsWithdrawn(t *testing.T) {
	g, e := start(t)
	e.answer = func(ctx context.Context, _ sdk.RequestPermissionRequest) sdk.PermissionOptionKind {
		page, err := g.Tasks(ctx, bridge.Caller{}, bridge.Query{})
		check(t, err)
		_ = g.Permit(context.WithoutCancel(ctx), bridge.Caller{}, page.Tasks[0].ID, true) // the reply shows it
		<-ctx.Done()
		return sdk.PermissionOptionKindRejectOnce
	}
	want(t, "what the peer was told", e.prompt("permit permit"), []string{"true", "true"})
}

func TestTheChosenModelIsPassedOnAndListedLater(t *testing.T) {
	g, e := start(t)
	set := func(option sdk.SessionConfigId, value sdk.SessionConfigValueId) error {
		_, err := e.conn.SetSessionConfigOption(t.Context(), sdk.SetSessionConfigOptionRequest{
			ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: e.session, ConfigId: option, Value: value},
		})
		return err
	}
	check(t, set("model", "vendor/large"))
	want(t, "the chosen model", e.prompt("model"), []string{"model:vendor/large"})
	check(t, set("model", "default"))
	want(t, "the default model", e.prompt("model"), []string{"model:"})
	wantError(t, set("effort", "high"), "the peer's own config")

	loaded, err := newEditor(t, g, e.dir).conn.LoadSession(t.Context(),
		sdk.LoadSessionRequest{SessionId: e.session, Cwd: e.dir, McpServers: []sdk.McpServer{}})
	check(t, err)
	want(t, "the models of a later session", asJSON(loaded.ConfigOptions[0].Select.Options),
		`[{"name":"actor's default","value":"default"},{"name":"vendor/large","value":"vendor/large"}]`)
}
