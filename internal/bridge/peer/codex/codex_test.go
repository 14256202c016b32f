package codex_test

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/uuid"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/codex"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/bridge/peer/peertest"
)

func TestMain(m *testing.M) { peertest.Main(m, serve) }

func TestContract(t *testing.T) {
	peertest.Run(t, peertest.Subject{
		New:       codex.New,
		Asks:      true,
		Reports:   peertest.Reports{Input: true, Output: true},
		Refuses:   []peerkit.Option{peerkit.Allow, peerkit.Deny, peerkit.Steps},
		Model:     "another-model",
		LoggedOut: "codex login",
		Install: func(t *testing.T, s peertest.Setting) peertest.Rig {
			t.Helper()
			return peertest.NewFake(t, s).Process(t, "codex")
		},
	})
}

func TestATurnNeedsOnlyTheCoreOfTheProtocol(t *testing.T) {
	c, err := codex.New(peertest.Script(`
		hear; say '{"id":1,"result":{}}'; hear
		hear; say '{"id":2,"error":{"code":-32600,"message":"unknown variant account/read"}}'
		hear; say '{"id":3,"result":{"thread":{"id":"T"}}}'
		hear; say '{"id":4,"result":{"turn":{"id":"U"}}}' \
			'{"method":"item/agentMessage/delta","params":{"threadId":"T","turnId":"U","itemId":"m",`+
		`"delta":"Hello."}}' \
			'{"method":"thread/tokenUsage/updated","params":{"tokenUsage":{"total":{"inputTokens":7},`+
		`"last":{"inputTokens":7}}}}' \
			'{"method":"turn/completed","params":{"threadId":"T","turn":{"id":"U","status":"completed"}}}'`,
	)).Open(t.Context(), bridge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var out peertest.Recorder
	result, err := c.Prompt(t.Context(), peertest.Text("Hello."), &out)
	if used := result.Usage.InputTokens; err != nil || out.Reply != "Hello." || c.Token() != "T" || used == nil ||
		*used != 7 {
		t.Errorf("got %q, %+v, %v, and the token %q", out.Reply, result, err, c.Token())
	}
}

// A fake is the app-server's side of the wire.
type fake struct {
	peertest.Fake
	thread, model string
	confined      bool
	turns         int
	decisions     chan string
}

type line struct {
	ID     json.RawMessage
	Method string
	Params struct {
		ThreadID, Model, ApprovalPolicy string
		Input                           json.RawMessage
		Config                          struct {
			Profile string                             `json:"default_permissions"`
			Servers map[string]struct{ Enabled *bool } `json:"mcp_servers"`
		}
	}
	Result struct{ Decision string }
}

func serve(mind peertest.Fake) {
	f := &fake{Fake: mind, decisions: make(chan string, 1)}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	peertest.Serve(func(in line) {
		result, p := "{}", in.Params
		switch in.Method {
		case "":
			f.decisions <- in.Result.Decision
			return
		case "initialized":
			return
		case "account/read":
			result = peertest.JSON(`{"account":null,"requiresOpenaiAuth":%s}`, f.Setting() == peertest.LoggedOut)
		case "config/read":
			result = `{"config":{"mcp_servers":{"files":{"command":"files"}}}}`
		case "thread/start", "thread/resume":
			files := p.Config.Servers["files"].Enabled
			f.thread, f.model = cmp.Or(p.ThreadID, uuid.NewString()), p.Model
			f.confined = p.Config.Profile != "" && p.ApprovalPolicy == "never" && files != nil && !*files
			result = peertest.JSON(`{"thread":{"id":%s},"sandbox":{"type":"readOnly"}}`, f.thread)
		case "turn/start":
			f.turns++
			go f.turn(ctx, f.turns, p.Input)
		case "turn/interrupt":
			interrupt()
		}
		peertest.Print(`{"id":%s,"result":%s}`, in.ID, json.RawMessage(result))
	})
}

func (f *fake) turn(ctx context.Context, n int, input json.RawMessage) {
	id := uuid.NewString()
	notify := func(method, format string, values ...any) {
		peertest.Print(
			`{"method":%s,"params":{"threadId":%s,"turnId":%s,`+format+`}}`,
			append([]any{method, f.thread, id}, values...)...)
	}
	notify("turn/started", `"turn":{"id":%s}`, id)
	peertest.Print(
		`{"method":"item/agentMessage/delta","params":{"threadId":"subagent","itemId":"s",` +
			`"delta":"A subagent's words."}}`,
	)
	var reply, thought strings.Builder
	message := "m"
	endMessage := func() {
		notify("item/completed", `"item":{"type":"agentMessage","id":%s,"text":%s}`, message, reply.String())
		reply.Reset()
		message += "m"
	}
	err := f.Turn(ctx, f.thread, append(peertest.Strings(input), f.model), peertest.Wire{
		Think: func(text string) {
			thought.WriteString(text)
			notify("item/reasoning/summaryTextDelta", `"itemId":"r","delta":%s`, text)
		},
		Say: func(text string) {
			reply.WriteString(text)
			if text != "Resumed." { // which comes whole, as from a provider that does not stream
				notify("item/agentMessage/delta", `"itemId":%s,"delta":%s`, message, text)
			}
		},
		Use: func(path string, run func()) {
			const item = `"item":{"type":"fileChange","id":"c","changes":[{"path":%s,"kind":{"type":"add"}}],` +
				`"status":%s}`
			endMessage()
			notify("item/started", item, path, "inProgress")
			if f.allows() {
				run()
				notify("item/completed", item, path, "completed")
			}
		},
	})
	notify("item/completed", `"item":{"type":"reasoning","id":"r","summary":[%s]}`, thought.String())
	endMessage()
	for range 2 { // a change in rate limits repeats it
		notify(
			"thread/tokenUsage/updated",
			`"tokenUsage":{"total":{"inputTokens":%s},"last":{"inputTokens":10,"outputTokens":2}}`,
			10*n,
		)
	}
	if err != nil {
		notify("turn/completed", `"turn":{"id":%s,"status":"failed","error":{"message":%s}}`, id, err.Error())
		return
	}
	notify(
		"turn/completed",
		`"turn":{"id":%s,"items":[{"type":"agentMessage","id":"m","text":%s}],"status":"completed"}`,
		id,
		reply.String(),
	)
}

func (f *fake) allows() bool {
	if f.confined || f.Setting() != peertest.Asking {
		return !f.confined
	}
	// The id is one that the client has used too.
	peertest.Print(
		`{"id":1,"method":"item/fileChange/requestApproval","params":{"threadId":%s,"itemId":"c"}}`,
		f.thread,
	)
	return <-f.decisions == "accept"
}
