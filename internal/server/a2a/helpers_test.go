package a2a_test

import (
	"cmp"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	gocmp "github.com/google/go-cmp/cmp"

	"huddle/internal/bridge"
	"huddle/internal/hub/store"
	"huddle/internal/server"
	"huddle/internal/server/a2a"
	"huddle/internal/testbed/bridgetest"
)

const ownerToken, bridgeToken = "owner-secret", "bridge-secret"

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v; want an error that says %q", err, words)
	}
}

// A hub is the server behind the real guard, on the real gateway.
type hub struct {
	*bridge.Gateway
	url, dir string
	db       *store.Store
	server   *a2a.Server
}

func newHub(t *testing.T, cfg bridge.Config, opts a2a.Options) hub {
	t.Helper()
	return hubOn(t, bridgetest.Store(t), bridgetest.Dir(t), cfg, opts)
}

func hubOn(t *testing.T, db *store.Store, dir string, cfg bridge.Config, opts a2a.Options) hub {
	t.Helper()
	g := bridgetest.On(t, db, dir, cfg)
	s := a2a.New(g, db, opts)
	t.Cleanup(s.Close)
	t.Cleanup(g.Close)
	must(0, s.ResumePushes(t.Context()))(t)
	web := httptest.NewServer(
		server.Routes{
			A2A:  s,
			Card: http.HandlerFunc(s.ServeCard),
		}.Loopback(
			server.Tokens{Owner: ownerToken, Bridge: bridgeToken},
		),
	)
	t.Cleanup(web.Close)
	return hub{g, web.URL, dir, db, s}
}

// do makes a request such as "GET /a2a/echo/tasks" as the owner. Headers are names and values in turn.
func (h hub) do(t *testing.T, request string, body io.Reader, headers ...string) (status int, text string) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req := must(http.NewRequestWithContext(t.Context(), method, h.url+path, body))(t)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := bearer(ownerToken).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body))(t))
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// A wire is one version over one transport.
type wire struct {
	version sdk.ProtocolVersion
	binding sdk.TransportProtocol
}

func usual() wire { return wire{sdk.Version, sdk.TransportProtocolJSONRPC} }

// A client is the official one, held to one of the interfaces on a peer's card.
type client struct {
	*a2aclient.Client
	t    *testing.T
	hub  hub
	wire wire
}

func (h hub) client(t *testing.T, w wire, peer, token string) client {
	t.Helper()
	web := &http.Client{Transport: bearer(token)}
	card := must(agentcard.DefaultResolver.Resolve(t.Context(), h.url+"/a2a/"+peer+"/.well-known/agent-card.json"))(t)
	for _, offered := range card.SupportedInterfaces {
		if offered.ProtocolVersion == w.version && offered.ProtocolBinding == w.binding {
			return client{must(a2aclient.NewFromEndpoints(
				t.Context(),
				[]*sdk.AgentInterface{offered},
				a2aclient.WithJSONRPCTransport(web),
				a2aclient.WithRESTTransport(web),
				a2av0.WithJSONRPCTransport(
					a2av0.JSONRPCTransportConfig{Client: web},
				),
				a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: web}),
			))(t), t, h, w}
		}
	}
	t.Fatalf("the card does not offer %v", w)
	return client{}
}

// onEveryWire runs a test with a client of the actor for each version and transport.
func onEveryWire(t *testing.T, opts a2a.Options, test func(client)) {
	t.Helper()
	t.Parallel()
	for _, version := range []sdk.ProtocolVersion{sdk.Version, a2av0.Version} {
		for _, binding := range []sdk.TransportProtocol{sdk.TransportProtocolJSONRPC, sdk.TransportProtocolHTTPJSON} {
			t.Run(string(version)+" "+string(binding), func(t *testing.T) {
				t.Parallel()
				test(newHub(t, bridge.Config{}, opts).client(t, wire{version, binding}, bridgetest.Actor, bridgeToken))
			})
		}
	}
}

func message(text string, more ...*sdk.Part) *sdk.SendMessageRequest {
	return &sdk.SendMessageRequest{
		Message: sdk.NewMessage(sdk.MessageRoleUser, append([]*sdk.Part{sdk.NewTextPart(text)}, more...)...),
	}
}

func messageTo(task sdk.TaskInfoProvider, text string) *sdk.SendMessageRequest {
	return &sdk.SendMessageRequest{Message: sdk.NewMessageForTask(sdk.MessageRoleUser, task, sdk.NewTextPart(text))}
}

func (c client) send(req *sdk.SendMessageRequest) *sdk.Task {
	c.t.Helper()
	req.Config = cmp.Or(req.Config, &sdk.SendMessageConfig{})
	return must(c.SendMessage(c.t.Context(), req))(c.t).(*sdk.Task)
}

func (c client) start(text string) *sdk.Task {
	c.t.Helper()
	req := message(text)
	req.Config = &sdk.SendMessageConfig{ReturnImmediately: true}
	return c.send(req)
}

func (c client) get(id sdk.TaskID) *sdk.Task {
	c.t.Helper()
	return must(c.GetTask(c.t.Context(), &sdk.GetTaskRequest{ID: id}))(c.t)
}

func textOf(parts sdk.ContentParts) string {
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text())
	}
	return text.String()
}

// outcome returns a task's state, and the text of its artifacts.
func outcome(task *sdk.Task) string {
	words := []string{stateName(task.Status.State)}
	for _, a := range task.Artifacts {
		words = append(words, textOf(a.Parts))
	}
	return strings.Join(words, " ")
}

func stateName(s sdk.TaskState) string {
	return strings.ToLower(strings.TrimPrefix(string(s), "TASK_STATE_"))
}

// lineOf describes an event. Text that appends starts with "+", other text with "=".
func lineOf(event sdk.Event) string {
	switch e := event.(type) {
	case *sdk.Task:
		return "task " + outcome(e)
	case *sdk.TaskArtifactUpdateEvent:
		return map[bool]string{true: "+", false: "="}[e.Append] + textOf(e.Artifact.Parts)
	case *sdk.TaskStatusUpdateEvent:
		if thought, ok := e.Metadata["huddle.thought"].(string); ok {
			return "thought " + thought
		}
		if tool, ok := e.Metadata["huddle.tool"].(map[string]any); ok {
			return "tool " + tool["status"].(string)
		}
		return stateName(e.Status.State)
	}
	return "a message"
}

// transcript reads a stream to its end, and returns a line for each event, and the last.
func transcript(t *testing.T, events iter.Seq2[sdk.Event, error]) (lines []string, last sdk.Event) {
	t.Helper()
	for event, err := range events {
		last = must(event, err)(t)
		lines = append(lines, lineOf(last))
	}
	return lines, last
}
