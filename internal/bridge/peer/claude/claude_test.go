package claude_test

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/claude"
	"huddle/internal/bridge/peer/peertest"
)

func TestMain(m *testing.M) { peertest.Main(m, serve) }

func TestContract(t *testing.T) {
	peertest.Run(t, peertest.Subject{
		New: claude.New, Asks: true, Reports: peertest.Reports{Input: true, Output: true, Cost: true},
		Model: "another-model", WriteTool: "Write", ShellTool: "Bash", LoggedOut: "Not logged in",
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			return peertest.NewFake(t, s).Process(t, "claude")
		},
	})
}

func TestUnknownConversationFailsWithTheCause(t *testing.T) {
	rig := peertest.NewFake(t, peertest.Permissive).Process(t, "claude")
	rig.Options.Resume = "forgotten"
	_, err := claude.New(rig.Target).Open(t.Context(), rig.Options)
	if err == nil || !strings.Contains(err.Error(), "No conversation found") {
		t.Errorf("got %v, want Claude Code's own words", err)
	}
}

func TestAVersionThatMarksNoTurnsIsHeardOnce(t *testing.T) {
	c, err := claude.New(peertest.Script(`
		hear; say '{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}'
		hear; say '{"type":"system","subtype":"init","session_id":"s"}' \
			'{"type":"stream_event","event":{"type":"content_block_delta","delta":{"thinking":"Hmm."}}}' \
			'{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"One."}}}' \
			'{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"One."}]}}' \
			'{"type":"result","result":"One.","total_cost_usd":0.25,"usage":{"input_tokens":1,`+
		`"cache_read_input_tokens":9,"output_tokens":2}}'
		hear; say '{"type":"result","result":"Unasked.","total_cost_usd":1,"origin":{"kind":"peer"}}' \
			'{"type":"result","result":"Two.","total_cost_usd":1.25,"usage":{"input_tokens":10,"output_tokens":2}}'`,
	)).Open(t.Context(), bridge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	usage := bridge.Usage{InputTokens: new(int64(10)), OutputTokens: new(int64(2)), CostUSD: new(0.25)}
	for _, want := range []string{"Hmm.One.", "Two."} {
		var out peertest.Recorder
		result, err := c.Prompt(t.Context(), peertest.Text("Count."), &out)
		if diff := gocmp.Diff(usage, result.Usage); err != nil || out.Thoughts+out.Reply != want || diff != "" {
			t.Errorf("got %q, %q, %v; want %q\n%s", out.Thoughts, out.Reply, err, want, diff)
		}
	}
}

// A fake is Claude Code's side of stream-json.
type fake struct {
	peertest.Fake
	session   string
	decisions chan string
}

// flag returns the values of a flag, joined by commas.
func flag(name string) string {
	var values []string
	for _, arg := range os.Args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			values = append(values, value)
		}
	}
	return strings.Join(values, ",")
}

type line struct {
	Type, UUID string
	Message    json.RawMessage
	RequestID  string `json:"request_id"`
	Request    struct{ Subtype string }
	Response   struct{ Response struct{ Behavior string } }
}

func serve(mind peertest.Fake) {
	f := fake{mind, cmp.Or(flag("resume"), uuid.NewString()), make(chan string, 1)}
	if flag("resume") != "" && !f.Knows(f.session) {
		peertest.Print(
			`{"type":"result","subtype":"error_during_execution","is_error":true,"errors":["No conversation found"]}`,
		)
		os.Exit(1)
	}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	peertest.Serve(func(in line) {
		switch in.Type {
		case "user":
			go f.turn(ctx, in)
		case "control_response":
			f.decisions <- in.Response.Response.Behavior
		case "control_request":
			peertest.Print(
				`{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":{}}}`,
				in.RequestID,
			)
			if in.Request.Subtype == "interrupt" {
				interrupt()
			}
		}
	})
}

func delta(parent any, kind, text string) {
	peertest.Print(
		`{"type":"stream_event","event":{"type":"content_block_delta","delta":{"type":%s,%s:%s}},`+
			`"parent_tool_use_id":%s}`,
		kind+"_delta",
		kind,
		text,
		parent,
	)
}

func startMessage(id string) {
	peertest.Print(`{"type":"stream_event","event":{"type":"message_start","message":{"id":%s}}}`, id)
}

func (f fake) turn(ctx context.Context, in line) {
	// First ends a turn that a hook started, which is no part of the reply.
	delta(nil, "text", "Unasked.")
	peertest.Print(`{"type":"result","subtype":"success","result":"Unasked.","origin":{"kind":"task-notification"}}`)

	peertest.Print(`{"type":"command_lifecycle","command_uuid":%s,"state":"started"}`, in.UUID)
	peertest.Print(`{"type":"system","subtype":"init","session_id":%s}`, f.session)
	message := in.UUID
	startMessage(message)
	delta("toolu_0", "text", "A subagent's words.")
	var reply strings.Builder
	err := f.Turn(ctx, f.session, append(peertest.Strings(in.Message), flag("model")), peertest.Wire{
		Think: func(text string) { delta(nil, "thinking", text) },
		Say: func(text string) {
			reply.WriteString(text)
			delta(nil, "text", text)
		},
		Use: func(path string, run func()) {
			f.use(path, run)
			reply.Reset()
			message = uuid.NewString()
			startMessage(message)
		},
	})
	text, failure := reply.String(), ""
	if f.Setting() == peertest.LoggedOut {
		text, failure = "Not logged in", "authentication_failed"
	} else if err != nil {
		text, failure = "API Error: "+err.Error(), "server_error"
	}
	peertest.Print(
		`{"type":"assistant","message":{"id":%s,"content":[{"type":"text","text":%s}]},"error":%s}`,
		message+failure,
		text,
		failure,
	)
	peertest.Print(
		`{"type":"result","subtype":"success","is_error":%s,"result":%s,"total_cost_usd":99,"user_message_uuids":[%s],`+
			`"model_usage_since_last_result":{"m":{"inputTokens":1,"cacheReadInputTokens":9,"outputTokens":2,`+
			`"costUSD":0.25}}}`,
		failure != "",
		text,
		in.UUID,
	)
}

func (f fake) use(path string, run func()) {
	id, tool := uuid.NewString(), "Write"
	if path == "" {
		tool = "Bash"
	}
	peertest.Print(
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":%s,"name":%s,"input":{"file_path":%s}}]}}`,
		id,
		tool,
		path,
	)
	allowed := !strings.Contains(flag("disallowedTools"), tool) && strings.Contains(cmp.Or(flag("tools"), tool), tool)
	if allowed && f.Setting() == peertest.Asking && !strings.Contains(flag("allowedTools"), tool) {
		peertest.Print(
			`{"type":"control_request","request_id":%s,"request":{"subtype":"can_use_tool","tool_name":%s,`+
				`"tool_use_id":%[1]s,"input":{"file_path":%[3]s}}}`,
			id,
			tool,
			path,
		)
		allowed = <-f.decisions == "allow"
	}
	if allowed {
		run()
	}
	peertest.Print(
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%s,"content":"output",`+
			`"is_error":%s}]}}`,
		id,
		!allowed,
	)
}
