package acp

import (
	"context"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"huddle/internal/bridge"
	"huddle/internal/bridge/peer/peerkit"
	"huddle/internal/fault"
	"huddle/internal/version"
)

// A session is the answer to starting, loading or resuming one.
type session struct {
	ID      sdk.SessionId `json:"sessionId"`
	Options []struct {
		ID       sdk.SessionConfigId
		Category string
	} `json:"configOptions"`
	Models *struct{} `json:"models"` // before config options, models had a method of their own
}

func (c *conversation) open(ctx context.Context, opts bridge.Options) error {
	hello, err := call[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: "huddle", Version: version.String()},
	})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fault.New(fault.Refused,
			"%s speaks version %d of ACP, and Huddle version %d", c.name, hello.ProtocolVersion,
			sdk.ProtocolVersionNumber)
	}
	can := hello.AgentCapabilities
	c.accepts = can.PromptCapabilities

	var s session
	if opts.Resume == "" {
		c.mu.Lock()
		c.cost = new(0.0)
		c.mu.Unlock()
		request := sdk.NewSessionRequest{Cwd: opts.Dir, McpServers: []sdk.McpServer{}}
		s, err = call[session](ctx, c, sdk.AgentMethodSessionNew, request)
		c.token = string(s.ID)
	} else {
		s, err = c.resume(ctx, can, opts.Resume)
	}
	if err != nil {
		return err
	}
	c.session = s.ID
	if opts.Model != "" {
		if err := c.setModel(ctx, s, opts.Model); err != nil {
			return err
		}
	}
	c.drainUpdates(ctx)
	return ctx.Err()
}

func (c *conversation) resume(ctx context.Context, can sdk.AgentCapabilities, from string) (session, error) {
	c.token = from
	method := sdk.AgentMethodSessionLoad
	id := sdk.SessionId(from)
	if c.name == gemini {
		id = geminiID(id)
	}
	switch {
	case can.SessionCapabilities.Resume != nil:
		method = sdk.AgentMethodSessionResume // the same, without the history
	case !can.LoadSession:
		return session{}, fault.New(fault.Refused,
			"%s cannot resume a conversation once its process has ended: start a new context", c.name)
	}
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: c.dir, McpServers: []sdk.McpServer{}}
	s, err := call[session](ctx, c, method, request)
	s.ID = id
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prompted = true
	return s, err
}

// drainUpdates waits until a request is answered with no update ahead of it. Gemini CLI goes on replaying a
// session's history after it has answered, and that would be taken for the next reply. The request is
// for a method that no agent has.
func (c *conversation) drainUpdates(ctx context.Context) {
	count := func() int {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.updates
	}
	for before := -1; before != count(); {
		before = count()
		waiting, cancel := context.WithTimeout(ctx, peerkit.StopWait)
		_, _ = sdk.SendRequest[json.RawMessage](c.conn, waiting, "_huddle/settle", struct{}{})
		cancel()
	}
}

func (c *conversation) setModel(ctx context.Context, s session, model string) error {
	for _, option := range s.Options {
		if option.Category == "model" {
			params := sdk.SetSessionConfigOptionValueId{
				SessionId: s.ID,
				ConfigId:  option.ID,
				Value:     sdk.SessionConfigValueId(model),
			}
			_, err := call[json.RawMessage](ctx, c, sdk.AgentMethodSessionSetConfigOption, params)
			return err
		}
	}
	if s.Models == nil {
		return peerkit.RefuseOptions(c.name, bridge.Options{Model: model}, peerkit.Model)
	}
	_, err := call[json.RawMessage](ctx, c, "session/set_model", struct {
		Session sdk.SessionId `json:"sessionId"`
		Model   string        `json:"modelId"`
	}{s.ID, model})
	return err
}
