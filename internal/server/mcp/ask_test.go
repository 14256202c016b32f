package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/rpc"
	"huddle/internal/team"
	"huddle/internal/testbed"
	"huddle/internal/testbed/bridgetest"
	"huddle/internal/testbed/mcptest"
)

// A bridgedHub hub is one with a real gateway and notifier.
type bridgedHub struct {
	Peers
	t          *testing.T
	hub        Hub
	gateway    *bridge.Gateway
	pendingDir string // the notifier's folder
}

func newBridged(t *testing.T) *bridgedHub {
	t.Helper()
	b := &bridgedHub{t: t, hub: newHub(t), pendingDir: t.TempDir()}
	b.gateway, _ = bridgetest.New(t, bridge.Config{})
	b.Peers = Peers{
		Bridge:   b.gateway,
		Notifier: b.startNotifier(),
		Admit:    func(context.Context) (bridge.Caller, bool) { return bridge.Caller{}, true },
	}
	return b
}

func (b *bridgedHub) startNotifier() *notifier.Notifier {
	call := func(ctx context.Context, teamName string, c team.Call) (team.Reply, error) {
		return rpc.Call.DoFor(ctx, b.hub, teamName, rpc.CallRequest{Call: c})
	}
	c := notifier.New(b.gateway, call, b.pendingDir, slog.New(slog.DiscardHandler))
	b.t.Cleanup(c.Close)
	return c
}

func (b *bridgedHub) connect(over string, opts mcptest.Options) *mcptest.Agent {
	b.t.Helper()
	tool, alice := AskPeer(b.Peers), map[string]string{"X-Huddle-Agent": "alice"}
	switch over {
	case "http":
		return mcptest.Connect(b.t, mcptest.HTTP(listen(b.t, NewHandler(b.hub, tool)), alice), opts)
	case "sse":
		return mcptest.Connect(
			b.t,
			mcptest.SSE(listen(b.t, NewSSEHandler(b.t.Context(), b.hub, tool))+"/sse", alice),
			opts,
		)
	}
	return mcptest.Connect(b.t, pipeTo(b.t, Stdio{Hub: b.hub, Extras: []Extra{tool}}, "alice"), opts)
}

// settled waits until no result is pending, and returns the alerts that then wait.
func (b *bridgedHub) settled(a *mcptest.Agent) []string {
	b.t.Helper()
	testbed.Eventually(b.t, "no result is pending", func() bool {
		files, err := os.ReadDir(b.pendingDir)
		return err == nil && len(files) == 0
	})
	return a.Collect().Alerts
}

func (b *bridgedHub) eachTask(f func(bridge.Task)) (n int) {
	page, err := b.gateway.Tasks(b.t.Context(), bridge.Caller{}, bridge.Query{})
	check(b.t, err)
	for _, task := range page.Tasks {
		f(task)
	}
	return page.Total
}

func eachBridge(t *testing.T, f func(t *testing.T, b *bridgedHub, over, version string)) {
	t.Helper()
	t.Parallel()
	for _, way := range []string{
		"stdio/2026-07-28", "stdio/2025-06-18", "http/2026-07-28", "http/2025-06-18", "sse/2025-06-18",
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			over, version, _ := strings.Cut(way, "/")
			f(t, newBridged(t), over, version)
		})
	}
}

func TestAskPeerAnswersInTheCall(t *testing.T) {
	eachBridge(t, func(t *testing.T, b *bridgedHub, over, version string) {
		t.Helper()
		a := b.connect(over, mcptest.Options{Version: version})
		const odd = " \"é\" <b>&\u2028\x1b\r\n sk-ant-api03-notarealkey0123456789 "
		echo := mcptest.Args{"peer": "echo", "prompt": odd}
		if r := a.Call("ask_peer", echo); r.Answer != odd || r.State != "completed" {
			t.Errorf("echo gave %+v", r)
		}
		first := a.Call("ask_peer", mcptest.Args{"prompt": "Which? ask"})
		second := a.Call(
			"ask_peer",
			mcptest.Args{"prompt": "recall", "context": first.Context, "return_format": "summary"},
		)
		if first.State != "input-required" || second.ID != first.ID ||
			!strings.HasPrefix(second.Answer, "Which? ask\n\nThe caller asks for a summary") {
			t.Errorf("a question gave %+v, and its answer %+v", first, second)
		}
		fail := mcptest.Args{"prompt": "half fail"}
		if r := a.Refused("ask_peer", fail); r.Answer != "half" || !strings.Contains(r.Error, "out of order") {
			t.Errorf("a failure gave %+v", r)
		}
		if alerts := b.settled(a); len(alerts) > 0 {
			t.Errorf("what the calls had returned came again: %q", alerts)
		}
	})
}

func TestAContextContinuesWithItsOwnPeer(t *testing.T) {
	t.Parallel()
	a := newBridged(t).connect("stdio", mcptest.Options{})
	first := a.Call("ask_peer", mcptest.Args{"peer": "echo", "prompt": "hi"})
	if r := a.Call("ask_peer", mcptest.Args{"context": first.Context, "prompt": "recall"}); r.Answer != "recall" {
		t.Errorf("got %+v, want echo's reply", r)
	}
}

func TestAskPeerSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	a := newBridged(t).connect("stdio", mcptest.Options{})
	for want, args := range map[string]mcptest.Args{
		"prompt is empty":        {"peer": "echo"},
		"choose from actor":      {"peer": "nobody", "prompt": "hi"},
		"full, summary":          {"prompt": "hi", "return_format": "haiku"},
		"there is no task":       {"task": "task-0"},
		"is not a task":          {"task": "task-0@-1"},
		"task only gets a reply": {"task": "task-0", "prompt": "hi"},
		"no argument dir":        {"prompt": "hi", "dir": "/"},
	} {
		if r := a.Refused("ask_peer", args); !strings.Contains(r.Error, want) {
			t.Errorf("%v: got %q, want %q", args, r.Error, want)
		}
	}
}

func TestAskPeerIsListedOnlyWhereItIsOfUse(t *testing.T) {
	t.Parallel()
	const budget = 850
	b := newBridged(t)
	a := b.connect("http", mcptest.Options{})
	tool := a.Tool("ask_peer")
	raw, err := json.Marshal(tool)
	check(t, err)
	if hints := tool.Annotations; len(raw) > budget || !strings.Contains(string(raw), `"actor"`) ||
		hints.ReadOnlyHint ||
		!*hints.DestructiveHint ||
		!*hints.OpenWorldHint {
		t.Errorf("in %d bytes, of a budget of %d: %s", len(raw), budget, raw)
	}

	b.Admit = func(context.Context) (bridge.Caller, bool) { return bridge.Caller{}, false }
	stranger := b.connect("http", mcptest.Options{})
	stranger.Refused("ask_peer", mcptest.Args{"prompt": "hi"})
	if stranger.Tool("ask_peer") != nil || b.eachTask(func(bridge.Task) {}) > 0 {
		t.Error("a caller without the right was offered the tool, or ran a task")
	}
	b.gateway.Put(bridge.Spec{Name: bridgetest.Actor, Problem: "it is missing"})
	if a.Tool("ask_peer") != nil || a.Tool("query") == nil {
		t.Error("with only echo available, want the coordination tools alone")
	}
}

func TestASlowTaskEndsInOneAlert(t *testing.T) {
	eachBridge(t, func(t *testing.T, b *bridgedHub, over, version string) {
		t.Helper()
		b.Wait = time.Millisecond
		a := b.connect(over, mcptest.Options{Version: version})
		r := a.Call("ask_peer", mcptest.Args{"prompt": "hang"})
		if r.State != "" || !strings.Contains(r.Next, "alert") {
			t.Fatalf("got %+v", r)
		}
		_, err := b.gateway.Cancel(t.Context(), bridge.Caller{}, r.ID)
		check(t, err)
		alerts := b.settled(a)
		if len(alerts) != 1 || !strings.Contains(alerts[0], r.ID) || !strings.Contains(alerts[0], "is canceled") {
			t.Errorf("alerts = %q", alerts)
		}
	})
}

func TestACallerThatHangsUpIsAlerted(t *testing.T) {
	eachBridge(t, func(t *testing.T, b *bridgedHub, over, version string) {
		t.Helper()
		a := b.connect(over, mcptest.Options{Version: version})
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		ended := make(chan error)
		go func() {
			_, err := a.Session.CallTool(
				ctx,
				&sdk.CallToolParams{Name: "ask_peer", Arguments: mcptest.Args{"prompt": "hang"}},
			)
			ended <- err
		}()
		until := func() (d notifier.Pending) {
			if files, _ := os.ReadDir(b.pendingDir); len(files) == 1 {
				data, _ := os.ReadFile(b.pendingDir + "/" + files[0].Name())
				_ = json.Unmarshal(data, &d) // it is looked at again
			}
			return d
		}
		testbed.Eventually(t, "the call waits", func() bool { return until().Until.After(time.Now()) })
		hangUp()
		<-ended
		testbed.Eventually(
			t,
			"the notifier has taken over",
			func() bool { d := until(); return d.Task != "" && d.Until.Before(time.Now()) },
		)
		id := until().Task
		_, err := b.gateway.Cancel(t.Context(), bridge.Caller{}, id)
		check(t, err)
		if alerts := b.settled(a); len(alerts) != 1 || !strings.Contains(alerts[0], id) {
			t.Errorf("alerts = %q", alerts)
		}
	})
}

func TestAResultSentJustBeforeACrashIsNotSentAgain(t *testing.T) {
	t.Parallel()
	b := newBridged(t)
	a := b.connect("stdio", mcptest.Options{})
	r := a.Call("ask_peer", mcptest.Args{"peer": "echo", "prompt": "key sk-ant-api03-notarealkey0123456789"})
	b.settled(a)
	var alerts []string
	for range 2 {
		stopped := b.startNotifier()
		stopped.Close()
		check(
			t,
			stopped.Register(
				t.Context(),
				notifier.Pending{By: bridge.Caller{Team: team.Default, Agent: "alice"}, Task: r.ID},
			),
		)
		b.startNotifier()
		alerts = append(alerts, b.settled(a)...)
	}
	if len(alerts) != 1 || !strings.HasSuffix(alerts[0], fmt.Sprintf(`call ask_peer(task=%q): "key [masked]"`, r.ID)) {
		t.Errorf("alerts = %q", alerts)
	}
}

func TestALongReplyCanBeReadWhole(t *testing.T) {
	t.Parallel()
	b, random := newBridged(t), rand.New(rand.NewPCG(5, 5))
	a := b.connect("http", mcptest.Options{})
	for _, size := range []int{team.MaxOutcome + 1, maxReply, maxReply + 1, 3*maxReply + random.IntN(maxReply)} {
		var want strings.Builder
		for want.Len() < size {
			want.WriteString([]string{"a", "\n", "é", "語", "🙂"}[random.IntN(min(size-want.Len()+1, 5))])
		}
		r := a.Call("ask_peer", mcptest.Args{"peer": "echo", "prompt": want.String(), "background": true})
		next := strings.Join(append(r.Alerts, b.settled(a)...), "")
		var got strings.Builder
		for _, task, more := strings.Cut(next, `ask_peer(task="`); more; _, task, more = strings.Cut(
			r.Next, `ask_peer(task="`,
		) {
			task, _, _ = strings.Cut(task, `"`)
			r = a.Call("ask_peer", mcptest.Args{"task": task})
			got.WriteString(r.Answer)
		}
		if got.String() != want.String() {
			t.Errorf("read %d bytes of %d, after the alert %.200q", got.Len(), want.Len(), next)
		}
	}
}

func TestPermissionsGoToTheUserOrAreDenied(t *testing.T) {
	eachBridge(t, func(t *testing.T, b *bridgedHub, over, version string) {
		t.Helper()
		args := mcptest.Args{"prompt": "permit permit permit permit"}
		agent := b.connect(over, mcptest.Options{Version: version})
		if r := agent.Call("ask_peer", args); strings.Contains(r.Answer, "true") {
			t.Errorf("with nobody to ask: %+v", r)
		}
		answers := make(chan sdk.ElicitResult, 4)
		for _, allow := range []bool{true, false} {
			answers <- sdk.ElicitResult{Action: "accept", Content: mcptest.Args{"allow": allow}}
		}
		answers <- sdk.ElicitResult{Action: "decline"}
		answers <- sdk.ElicitResult{Action: "accept", Content: mcptest.Args{"allow": true}}
		a := b.connect(
			over,
			mcptest.Options{
				Version: version,
				Elicit: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
					if !strings.Contains(req.Params.Message, `actor asks to: "Edit a.go"`) {
						t.Errorf("the user was asked %q", req.Params.Message)
					}
					return new(<-answers), nil
				},
			},
		)
		want := "truefalsefalsetrue"
		if over == "http" && version < sessionless { // the server has no way to ask
			want = "falsefalsefalsefalse"
		}
		if r := a.Call("ask_peer", args); r.Answer != want || len(b.settled(a)) > 0 {
			t.Errorf("got %+v, want %s and no alert", r, want)
		}
	})
}

func TestAPermissionThatOutlivesItsCallIsDenied(t *testing.T) {
	t.Parallel()
	b := newBridged(t)
	a, by := b.connect("stdio", mcptest.Options{}), bridge.Caller{Team: team.Default, Agent: "alice"}
	a.Collect()
	task, err := b.gateway.Submit(
		t.Context(),
		by,
		bridge.Request{Prompt: []bridge.Part{{Text: "permit"}}, Permits: true},
	)
	check(t, err)
	check(t, b.Notifier.Register(t.Context(), notifier.Pending{By: by, Task: task.ID}))
	a.Await(task.ID, `is completed: "false"`)
}

func TestWaitingOnAnothersTaskLeavesItsPermissionAlone(t *testing.T) {
	t.Parallel()
	b, owner := newBridged(t), bridge.Caller{Local: true}
	b.Wait = time.Millisecond
	task, err := b.gateway.Submit(
		t.Context(),
		bridge.Caller{},
		bridge.Request{Prompt: []bridge.Part{{Text: "permit"}}, Permits: true},
	)
	check(t, err)
	testbed.Eventually(t, "the peer asks", func() bool {
		task, _, err = b.gateway.Task(t.Context(), owner, task.ID)
		return err == nil && task.Permission != nil
	})
	a := b.connect("stdio", mcptest.Options{})
	a.Call("ask_peer", mcptest.Args{"task": task.ID})
	check(t, b.gateway.Permit(t.Context(), owner, task.ID, true))
	a.Await(task.ID, `is completed: "true"`)
}

func TestAnSSESessionBelongsToItsToken(t *testing.T) {
	t.Parallel()
	url := listen(t, NewSSEHandler(t.Context(), newHub(t)))
	send := func(method, path, token string) *http.Response {
		req, err := http.NewRequestWithContext(
			t.Context(),
			method,
			url+path,
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`),
		)
		check(t, err)
		req.Header.Set("Authorization", token)
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		return resp
	}
	stream := send(http.MethodGet, "/sse", "mine")
	defer stream.Body.Close()
	var endpoint string
	_, err := fmt.Fscanf(stream.Body, "event: endpoint\ndata: %s\n", &endpoint)
	check(t, err)
	for token, want := range map[string]int{
		"mine": http.StatusAccepted, "another": http.StatusNotFound, "": http.StatusNotFound,
	} {
		resp := send(http.MethodPost, endpoint, token)
		if resp.Body.Close(); resp.StatusCode != want {
			t.Errorf("with the token %q, got %s", token, resp.Status)
		}
	}
}

func TestAPermissionThatIsAnsweredElsewhereEndsTheQuestion(t *testing.T) {
	t.Parallel()
	b := newBridged(t)
	a := b.connect("stdio", mcptest.Options{
		Version: "2025-06-18",
		Elicit: func(ctx context.Context, _ *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			b.eachTask(
				func(task bridge.Task) { check(t, b.gateway.Permit(t.Context(), bridge.Caller{}, task.ID, true)) },
			)
			<-ctx.Done()
			return nil, ctx.Err()
		},
	})
	if r := a.Call("ask_peer", mcptest.Args{"prompt": "permit"}); r.Answer != "true" {
		t.Errorf("got %+v, want the reply in the call", r)
	}
}
