package a2a_test

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"huddle/internal/bridge/peer/peertest"
)

const token = "the-token"

// A binding is one version and transport of the protocol.
type binding struct {
	name    string
	card    string // its fields of a card, for the URL
	handler func(a2asrv.RequestHandler, ...a2asrv.TransportOption) http.Handler
}

func bindings() []binding {
	return []binding{
		{
			"1.0 JSON-RPC",
			`"supportedInterfaces":[{"url":%s,"protocolBinding":"JSONRPC","protocolVersion":"1.0"}]`,
			a2asrv.NewJSONRPCHandler,
		},
		{
			"1.0 REST",
			`"supportedInterfaces":[{"url":%s,"protocolBinding":"HTTP+JSON","protocolVersion":"1.0"}]`,
			a2asrv.NewRESTHandler,
		},
		{"0.3 JSON-RPC", `"url":%s,"preferredTransport":"JSONRPC","protocolVersion":"0.3.0"`, a2av0.NewJSONRPCHandler},
		{"0.3 REST", `"url":%s,"preferredTransport":"HTTP+JSON","protocolVersion":"0.3.0"`, a2av0.NewRESTHandler},
	}
}

// An executor is an agent for the SDK's server. It stops by its context.
type executor func(ctx context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event))

func (e executor) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) {
		more := task.StoredTask != nil || yield(sdk.NewSubmittedTask(task, task.Message), nil)
		e(ctx, task, func(event sdk.Event) { more = more && yield(event, nil) })
	}
}

func (executor) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) { yield(status(task, sdk.TaskStateCanceled, ""), nil) }
}

func status(task *a2asrv.ExecutorContext, state sdk.TaskState, text string) *sdk.TaskStatusUpdateEvent {
	if text == "" {
		return sdk.NewStatusUpdateEvent(task, state, nil)
	}
	return sdk.NewStatusUpdateEvent(
		task,
		state,
		sdk.NewMessageForTask(sdk.MessageRoleAgent, task, sdk.NewTextPart(text)),
	)
}

// A handler is the SDK's, except that it stores nothing of the long reply.
type handler struct {
	a2asrv.RequestHandler
	agent executor
}

func (h handler) SendStreamingMessage(ctx context.Context, r *sdk.SendMessageRequest) iter.Seq2[sdk.Event, error] {
	if r.Message.Parts[0].Text() == peertest.LongPrompt {
		return h.agent.Execute(ctx, &a2asrv.ExecutorContext{Message: r.Message, TaskID: "long", ContextID: "long"})
	}
	return h.RequestHandler.SendStreamingMessage(ctx, r)
}

// serve starts an agent whose card has more fields, and which wants a token.
func (b binding) serve(t *testing.T, fields, wants string, agent executor) *httptest.Server {
	t.Helper()
	calls := b.handler(handler{a2asrv.NewHandler(agent), agent})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/.well-known/agent-card.json":
			_, _ = w.Write([]byte(peertest.JSON(`{"name":"fake",`+fields+","+b.card+"}", "http://"+r.Host)))
		case r.Header.Get("Authorization") != "Bearer "+wants:
			w.WriteHeader(http.StatusUnauthorized)
		default:
			calls.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

const streams = `"capabilities":{"streaming":true}`

func (b binding) install(t *testing.T, s peertest.Setting) peertest.Rig {
	t.Helper()
	f, wants := peertest.NewFake(t, s), token
	if s == peertest.LoggedOut {
		wants = "another"
	}
	server := b.serve(t, streams, wants, func(ctx context.Context, task *a2asrv.ExecutorContext, emit func(sdk.Event)) {
		ctx, cancel := context.WithCancel(ctx)
		defer context.AfterFunc(t.Context(), cancel)()
		prompt, _ := json.Marshal(task.Message.Parts)
		heard := peertest.Strings(prompt)
		for _, part := range task.Message.Parts {
			data, _ := json.Marshal(part.Data())
			heard = append(heard, string(data), string(part.Raw()))
		}
		artifact, begun := sdk.ArtifactID("reply"), false
		err := f.Turn(ctx, task.ContextID, []string{strings.ToValidUTF8(strings.Join(heard, "\n"), "")}, peertest.Wire{
			Think: func(text string) { emit(status(task, sdk.TaskStateWorking, text)) },
			Say: func(text string) {
				event := sdk.NewArtifactUpdateEvent(task, artifact, sdk.NewTextPart(text))
				event.Append, begun = begun, true
				emit(event)
			},
			Use: func(_ string, run func()) {
				emit(status(task, sdk.TaskStateWorking, "Working."))
				artifact, begun = artifact+"+", false
				run()
			},
		})
		if err != nil {
			emit(status(task, sdk.TaskStateFailed, err.Error()))
			return
		}
		emit(status(task, sdk.TaskStateCompleted, ""))
	})
	return f.Server(server.URL, server.CloseClientConnections)
}
