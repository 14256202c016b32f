// Package openclaw calls OpenClaw through its gateway's WebSocket, as an operator's
// device. Each conversation is a session of its own, in OpenClaw's own workspace.
package openclaw

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/google/uuid"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
)

const name = "OpenClaw"

type peer struct {
	url, token, keyFile string

	mu sync.Mutex // so that only one key is made
}

// New returns the gateway at a ws or wss URL. The device's key is kept in keyFile,
// and made if that does not exist.
func New(url, token, keyFile string) bridge.Peer {
	return &peer{url: url, token: token, keyFile: keyFile}
}

func (p *peer) Open(ctx context.Context, opts bridge.Options) (bridge.Conversation, error) {
	// Its own read-only mode covers files and commands, not messages or other tools.
	cannot := []peerkit.Option{peerkit.ReadOnly, peerkit.Allow, peerkit.Deny, peerkit.Steps}
	if err := peerkit.RefuseOptions(name, opts, cannot...); err != nil {
		return nil, err
	}
	key, err := p.key()
	if err != nil {
		return nil, err
	}
	s, challenge, err := dial(ctx, p.url)
	if err != nil {
		return nil, fault.New(fault.Unavailable,
			"%s at %s did not answer (%w): check that `openclaw gateway` runs", name, p.url, err)
	}
	c := &conversation{socket: s, session: opts.Resume}
	c.closed, c.stop = context.WithCancel(context.Background())
	s.listen(c.handle)
	if err = s.call(ctx, "connect", challenge.answer(key, p.token), nil); err == nil {
		err = c.open(ctx, opts)
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

type conversation struct {
	*socket
	relay peerkit.Relay

	closed  context.Context
	stop    context.CancelFunc
	running sync.Mutex // held for a turn

	state   sync.Mutex
	session string
	run     *run
}

func (c *conversation) open(ctx context.Context, opts bridge.Options) error {
	params := struct {
		Key   string `json:"key"`
		Model string `json:"model,omitempty"`
	}{cmp.Or(opts.Resume, "huddle-"+uuid.NewString()), opts.Model}
	var session struct{ Key string } // in full, with the agent's name
	if err := c.call(ctx, "sessions.create", params, &session); err != nil {
		return err
	}
	c.state.Lock()
	defer c.state.Unlock()
	c.session = session.Key
	return nil
}

// A sendRequest asks the gateway to run a prompt. Its key becomes the run's id.
type sendRequest struct {
	Session     string       `json:"sessionKey"`
	Key         string       `json:"idempotencyKey"`
	Message     string       `json:"message"`
	Attachments []attachment `json:"attachments,omitempty"`
}

type attachment struct {
	MediaType string `json:"mimeType,omitempty"`
	Name      string `json:"fileName,omitempty"`
	Content   []byte `json:"content"`
}

func (c *conversation) compose(prompt []bridge.Part) (sendRequest, error) {
	s := sendRequest{Session: c.Token(), Key: uuid.NewString()}
	var texts []string
	for _, p := range prompt {
		if text, ok := peerkit.Text(p); ok {
			texts = append(texts, text)
		} else if p.Bytes != nil {
			s.Attachments = append(s.Attachments, attachment{MediaType: p.MediaType, Name: p.Name, Content: p.Bytes})
		} else {
			return s, peerkit.RefusePart(name, p)
		}
	}
	s.Message = strings.Join(texts, "\n\n")

	// Only an administrator may mark a message as plain text.
	for word := range strings.FieldsSeq(s.Message) {
		if strings.LastIndexByte(word, '/') == 0 || word[0] == '!' {
			return s, fault.New(fault.Invalid,
				"%s would run %s as a command of its own: begin the prompt with something else", name, word)
		}
		break
	}
	return s, nil
}

func (c *conversation) Prompt(ctx context.Context, prompt []bridge.Part, out bridge.Listener) (bridge.Result, error) {
	request, err := c.compose(prompt)
	if err != nil {
		return bridge.Result{}, err
	}
	c.running.Lock()
	defer c.running.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.closed, cancel)()
	defer c.relay.Open(ctx, out)()
	r := &run{id: request.Key, end: make(chan error, 1)}
	c.state.Lock()
	c.run = r
	c.state.Unlock()

	var failure error
	if err = c.call(ctx, "chat.send", request, nil); err == nil {
		failure, err = peerkit.Await(ctx, c.socket, r.end)
	}
	if err != nil && ctx.Err() != nil {
		// A run outlives the connection that asked for it.
		stopping, cancel := peerkit.Stopping(ctx)
		defer cancel()
		_ = c.call(stopping, "chat.abort", struct {
			Session string `json:"sessionKey"`
			Run     string `json:"runId"`
		}{request.Session, r.id}, nil)
		err = ctx.Err()
	}
	c.state.Lock()
	defer c.state.Unlock()
	c.run = nil
	return bridge.Result{Usage: r.usage}, cmp.Or(failure, err)
}

func (c *conversation) Token() string {
	c.state.Lock()
	defer c.state.Unlock()
	return c.session
}

func (c *conversation) Close() error {
	c.stop()
	c.running.Lock()
	defer c.running.Unlock()
	c.close()
	return nil
}
