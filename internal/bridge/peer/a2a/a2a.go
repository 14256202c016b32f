// Package a2a calls a remote agent that speaks A2A 1.0 or 0.3, over JSON-RPC or
// REST, as its card says.
//
// Each message carries the chain of calls that led to it, so that a Huddle further
// on can refuse a loop. Nothing else of [bridge.Options.Env] is used. Thoughts, tool
// calls, permissions and usage are read from another Huddle's [a2awire.Notes].
package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

const name = "the A2A agent"

type peer struct{ url, token string }

var _ bridge.QuestionCanceler = peer{}

// New returns the agent at url, which is that of its card if it ends in ".json",
// and otherwise has the card under /.well-known. A token that is not empty is sent
// as a bearer's, for the card and to the address that the card gives.
func New(url, token string) bridge.Peer { return peer{url, token} }

func (p peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	c, err := p.open(ctx, opts)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// CancelQuestion implements [bridge.QuestionCanceler].
func (p peer) CancelQuestion(ctx context.Context, opts bridge.Options) error {
	c, err := p.open(ctx, opts)
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.client.CancelTask(c.authorize(ctx), &sdk.CancelTaskRequest{ID: c.position.Task})
	return err
}

func (p peer) authorize(ctx context.Context) context.Context {
	if p.token == "" {
		return ctx
	}
	return a2aclient.AttachServiceParams(ctx, a2aclient.ServiceParams{"Authorization": {"Bearer " + p.token}})
}

func (p peer) open(ctx context.Context, opts bridge.Options) (*conversation, error) {
	if err := peerkit.RefuseOptions(name, opts, peerkit.AllOptions()...); err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}
	c := &conversation{peer: p, http: &http.Client{Transport: transport}}
	if opts.Resume != "" {
		if err := json.Unmarshal([]byte(opts.Resume), &c.position); err != nil {
			return nil, fault.New(fault.Invalid, "this context was not begun with an A2A agent: start a new one")
		}
	}
	c.chain = bridge.ChainIn(opts.Env)
	if err := c.connect(ctx); err != nil {
		c.http.CloseIdleConnections()
		return nil, err
	}
	c.closed, c.close = context.WithCancel(context.Background())
	return c, nil
}

type conversation struct {
	peer
	http   *http.Client
	client client
	card   *sdk.AgentCard
	chain  []string
	relay  peerkit.Relay

	closed  context.Context
	close   context.CancelFunc
	running sync.Mutex // held for a turn

	mu       sync.Mutex
	position position
}

// A position is where a conversation stands. Encoded as JSON, it is the token.
type position struct {
	Context string `json:"context"`

	// These are set while a task waits for input. It may send its artifacts again.
	Task      sdk.TaskID                          `json:"task,omitempty"`
	Artifacts map[sdk.ArtifactID]artifactProgress `json:"artifacts,omitempty"`
	Usage     bridge.Usage                        `json:"usage,omitzero"`
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	message, err := c.message(prompt)
	if err != nil {
		return bridge.Result{}, err
	}
	c.running.Lock()
	defer c.running.Unlock()
	defer c.relay.Open(ctx, out)()

	calls, cancel := context.WithCancel(c.authorize(ctx))
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()
	c.dropEndedQuestion(calls)
	t := c.begin(message)
	err = t.runUntilStopped(calls, message)
	if err != nil && t.id != "" && !t.status.State.Terminal() {
		stopping, cancel := peerkit.Stopping(calls)
		defer cancel()
		_, _ = c.client.CancelTask(stopping, &sdk.CancelTaskRequest{ID: t.id}) // not every agent can
	}
	c.end(t, err)

	result := bridge.Result{
		NeedsInput: err == nil && t.status.State == sdk.TaskStateInputRequired,
		Usage:      t.usage.Minus(t.before),
	}
	switch _, explained := errors.AsType[*fault.Error](err); {
	case err == nil, explained:
		return result, err
	case ctx.Err() != nil:
		return result, ctx.Err()
	}
	return result, fault.New(fault.Unavailable, "the call to %s at %s failed: %w", name, c.url, err)
}

func (c *conversation) Token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.position.Context == "" {
		return ""
	}
	token, _ := json.Marshal(c.position) // strings and numbers cannot fail
	return string(token)
}

func (c *conversation) Close() error {
	c.close()
	c.running.Lock()
	defer c.running.Unlock()
	c.http.CloseIdleConnections()
	return nil
}
