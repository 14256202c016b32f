// Package acp serves one of the bridge's peers to an editor, over the Agent Client
// Protocol. A session is a context, and each prompt a task. It only translates.
package acp

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/fault"
	"huddle/internal/version"
)

// sessionPrefix marks the sessions made here, which can be loaded before their first prompt.
const sessionPrefix = "acp-"

// Options configure [Serve].
type Options struct {
	Peer   string
	Logger *slog.Logger

	// ModelsDir holds an empty file for each model that an editor has chosen for the peer.
	ModelsDir string

	// Caller returns who asks from an editor that is open in a folder.
	Caller func(ctx context.Context, dir string) (bridge.Caller, error)
}

// Serve answers an editor until it hangs up or ctx ends, and cancels the turns that
// are then in progress. The caller closes in, to end the last read.
func Serve(ctx context.Context, gateway bridge.Service, opts Options, in io.Reader, out io.Writer) {
	lifetime, stop := context.WithCancel(ctx)
	a := &agent{Options: opts, gateway: gateway, lifetime: lifetime, sessions: make(map[sdk.SessionId]*session)}
	a.mu.Lock() // the connection reads at once, and no session may begin without it
	a.editor = sdk.NewAgentSideConnection(a, out, in)
	a.editor.SetLogger(opts.Logger)
	a.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-a.editor.Done():
	}
	a.mu.Lock()
	stop()
	a.mu.Unlock()
	a.turns.Wait()
}

type agent struct {
	Options
	unsupported
	gateway  bridge.Service
	lifetime context.Context
	turns    sync.WaitGroup

	mu       sync.Mutex
	editor   *sdk.AgentSideConnection
	sessions map[sdk.SessionId]*session
}

var _ interface {
	sdk.Agent
	sdk.AgentLoader
} = (*agent)(nil)

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo: &sdk.Implementation{
			Name:    "huddle",
			Title:   new(a.Peer + " (through Huddle)"),
			Version: version.String(),
		},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			PromptCapabilities: sdk.PromptCapabilities{Image: true, Audio: true, EmbeddedContext: true},
		},
	}, nil
}

func (a *agent) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := sdk.SessionId(sessionPrefix + strings.ToLower(rand.Text()))
	s, err := a.open(ctx, id, req.Cwd, req.McpServers)
	if err == nil {
		a.addSession(s)
	}
	options := a.configOptions("", requestedModel(req.Meta))
	return sdk.NewSessionResponse{SessionId: id, ConfigOptions: options}, protocolError(err)
}

func (a *agent) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	s, err := a.open(ctx, req.SessionId, req.Cwd, req.McpServers)
	if err == nil {
		err = s.replay(ctx)
	}
	if err == nil {
		a.addSession(s)
	}
	return sdk.LoadSessionResponse{ConfigOptions: a.configOptions("", "")}, protocolError(err)
}

func (a *agent) open(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*session, error) {
	if len(servers) > 0 { // editors send theirs to every agent, so this cannot be refused
		a.Logger.Warn(
			"the editor's MCP servers are not passed on: the peer uses those in its own config",
			"peer",
			a.Peer,
		)
	}
	by, err := a.Caller(ctx, dir)
	a.mu.Lock()
	defer a.mu.Unlock()
	return &session{
		id: id, editor: a.editor, gateway: a.gateway, by: by,
		request: bridge.Request{Peer: a.Peer, Context: string(id), Dir: dir, Permits: true},
	}, err
}

func (a *agent) addSession(s *session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, model, err := a.begin(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, protocolError(err)
	}
	defer a.turns.Done()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(a.lifetime, stop)()
	response, err := s.prompt(ctx, model, req.Prompt)
	return response, protocolError(err)
}

// begin returns an open session with its model, and counts a turn that [Serve] must wait for.
func (a *agent) begin(id sdk.SessionId) (s *session, model string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s, err = a.sessionLocked(id); err != nil {
		return nil, "", err
	}
	a.turns.Add(1)
	return s, s.model, nil
}

func (a *agent) sessionLocked(id sdk.SessionId) (*session, error) {
	if a.sessions[id] == nil {
		return nil, fault.New(fault.NotFound, "session %q is not open: load it, or start a new one", id)
	}
	return a.sessions[id], a.lifetime.Err()
}

// Cancel has nothing left to do: the SDK has ended the prompt's context.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

// protocolError converts an error to the protocol's, with its text in the field that editors show.
func protocolError(err error) error {
	const (
		invalidParams = -32602
		internal      = -32603
		notFound      = -32002
	)
	code := internal
	switch fault.KindOf(err) {
	case "":
		return nil
	case fault.Invalid, fault.Limit:
		code = invalidParams
	case fault.NotFound:
		code = notFound
	default:
	}
	return &sdk.RequestError{Code: code, Message: err.Error()}
}
