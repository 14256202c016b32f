package api

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"time"

	"huddle/internal/bridge"
	"huddle/internal/hub/member"
	"huddle/internal/server"
)

// The bridge's paths.
const (
	pathPeers      = "/v1/peers"
	pathSubmit     = "/v1/task/submit"
	pathTask       = "/v1/task/get"
	pathTasks      = "/v1/task/list"
	pathEvents     = "/v1/task/events"
	pathPermit     = "/v1/task/permit"
	pathCancel     = "/v1/task/cancel"
	pathForgetTask = "/v1/task/forget"
)

// maxSubmit bounds a request with a prompt, one byte of which can take six in JSON.
const maxSubmit = 6*bridge.MaxPrompt + maxBody

type (
	submitRequest struct {
		By      bridge.Caller  `json:"by"`
		Request bridge.Request `json:"request"`
	}
	tasksRequest struct {
		By    bridge.Caller `json:"by"`
		Query bridge.Query  `json:"query"`
	}
	taskRequest struct {
		By     bridge.Caller `json:"by"`
		ID     string        `json:"id"`
		After  int           `json:"after,omitempty"`
		Follow bool          `json:"follow,omitempty"`
		Asked  time.Time     `json:"asked,omitzero"`
		Allow  bool          `json:"allow,omitempty"`
	}
	taskReply struct {
		Task   bridge.Task `json:"task"`
		Events int         `json:"events"`
	}

	// An eventLine is one line of a task's events. The last has no event.
	eventLine struct {
		Event   *bridge.Event   `json:"event,omitempty"`
		Failure *server.Failure `json:"failure,omitempty"`
	}
)

// callerOf returns who a request is to the bridge. Only the owner is taken at its word.
func callerOf(ctx context.Context, claimed bridge.Caller) bridge.Caller {
	id := member.From(ctx)
	if id.Access == member.Owner {
		return claimed
	}
	return bridge.Caller{Member: server.Member(ctx), Team: id.Team, Chain: claimed.Chain}
}

func (s Service) peers(ctx context.Context, by bridge.Caller) ([]bridge.PeerInfo, error) {
	if err := s.FindPeers(); err != nil && member.From(ctx).Access == member.Owner { // the config is nobody else's to read of
		return nil, err
	}
	return s.Tasks.Peers(ctx, callerOf(ctx, by))
}

func (s Service) submit(ctx context.Context, r submitRequest) (bridge.Task, error) {
	return s.Tasks.Submit(ctx, callerOf(ctx, r.By), r.Request)
}

func (s Service) task(ctx context.Context, r taskRequest) (reply taskReply, err error) {
	reply.Task, reply.Events, err = s.Tasks.Task(ctx, callerOf(ctx, r.By), r.ID)
	return reply, err
}

func (s Service) tasks(ctx context.Context, r tasksRequest) (bridge.Page, error) {
	return s.Tasks.Tasks(ctx, callerOf(ctx, r.By), r.Query)
}

func (s Service) permit(ctx context.Context, r taskRequest) (none, error) {
	return none{}, s.Tasks.PermitAsked(ctx, callerOf(ctx, r.By), r.ID, r.Asked, r.Allow)
}

func (s Service) cancel(ctx context.Context, r taskRequest) (bridge.Task, error) {
	return s.Tasks.Cancel(ctx, callerOf(ctx, r.By), r.ID)
}

func (s Service) forgetTask(ctx context.Context, r taskRequest) (none, error) {
	return none{}, s.Bridge.Forget(ctx, callerOf(ctx, r.By), r.ID)
}

// serveEvents needs no [Service.Stopping]: the gateway ends its readers when it closes.
func (s Service) serveEvents(w http.ResponseWriter, r *http.Request) {
	enc, response := json.NewEncoder(w), http.NewResponseController(w)
	enc.SetEscapeHTML(false)
	req, err := decode[taskRequest](w, r)
	if err == nil {
		err = s.Tasks.Events(r.Context(), callerOf(r.Context(), req.By), req.ID, req.After, req.Follow, func(e bridge.Event) error {
			if err := enc.Encode(eventLine{Event: &e}); err != nil || !req.Follow {
				return err
			}
			return response.Flush()
		})
	}
	if r.Context().Err() != nil {
		err = whyEnded(r.Context())
	}
	var last eventLine
	if err != nil {
		last.Failure = server.FailureOf(err)
	}
	_ = enc.Encode(last) // nobody is left to tell if this fails
}

var _ bridge.Service = (*Client)(nil)

// Peers implements [bridge.Service]. The hub first looks at its config and PATH again.
func (c *Client) Peers(ctx context.Context, by bridge.Caller) ([]bridge.PeerInfo, error) {
	return ask[[]bridge.PeerInfo](ctx, c, pathPeers, by)
}

// Submit implements [bridge.Service]. For a local caller, it lends the peer this
// process's values of the variables that the peer's config names, and no others:
// a hub that a client started has no keys of its own.
func (c *Client) Submit(ctx context.Context, by bridge.Caller, r bridge.Request) (bridge.Task, error) {
	if err := r.Check(by); err != nil { // here, since JSON would replace what is not UTF-8
		return bridge.Task{}, err
	}
	if by.Local && r.Env == nil {
		var err error
		if r.Env, err = c.lend(ctx, by, r); err != nil {
			return bridge.Task{}, err
		}
	}
	return ask[bridge.Task](ctx, c, pathSubmit, submitRequest{by, r})
}

func (c *Client) lend(ctx context.Context, by bridge.Caller, r bridge.Request) (map[string]string, error) {
	if r.Peer == "" && r.Task != "" {
		t, _, err := c.Task(ctx, by, r.Task)
		if err != nil {
			return nil, err
		}
		r.Peer = t.Peer
	}
	by.Team = "" // its peers elsewhere borrow nothing, and are not worth waiting for
	peers, err := c.Peers(ctx, by)
	peer, ok := bridge.FindPeer(peers, r.Peer)
	if !ok {
		return nil, err
	}
	lent := make(map[string]string)
	for _, name := range peer.Env {
		if value, ok := os.LookupEnv(name); ok {
			lent[name] = value
		}
	}
	return lent, nil
}

// Task implements [bridge.Service].
func (c *Client) Task(ctx context.Context, by bridge.Caller, id string) (bridge.Task, int, error) {
	reply, err := ask[taskReply](ctx, c, pathTask, taskRequest{By: by, ID: id})
	return reply.Task, reply.Events, err
}

// Tasks implements [bridge.Service].
func (c *Client) Tasks(ctx context.Context, by bridge.Caller, q bridge.Query) (bridge.Page, error) {
	return ask[bridge.Page](ctx, c, pathTasks, tasksRequest{by, q})
}

// Events implements [bridge.Service].
func (c *Client) Events(ctx context.Context, by bridge.Caller, id string, after int, follow bool, use func(bridge.Event) error) error {
	body, err := post(ctx, c, pathEvents, taskRequest{By: by, ID: id, After: after, Follow: follow})
	if err != nil {
		return err
	}
	defer body.Close()
	for dec := json.NewDecoder(body); ; {
		var line eventLine
		switch err := dec.Decode(&line); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return lost(err)
		case line.Failure != nil:
			return line.Failure.Err()
		case line.Event == nil:
			return nil
		}
		if err := use(*line.Event); err != nil {
			return err
		}
	}
}

// Permit implements [bridge.Service].
func (c *Client) Permit(ctx context.Context, by bridge.Caller, id string, allow bool) error {
	return c.PermitAsked(ctx, by, id, time.Time{}, allow)
}

// PermitAsked implements [bridge.Service].
func (c *Client) PermitAsked(ctx context.Context, by bridge.Caller, id string, asked time.Time, allow bool) error {
	_, err := ask[none](ctx, c, pathPermit, taskRequest{By: by, ID: id, Asked: asked, Allow: allow})
	return err
}

// Cancel implements [bridge.Service].
func (c *Client) Cancel(ctx context.Context, by bridge.Caller, id string) (bridge.Task, error) {
	return ask[bridge.Task](ctx, c, pathCancel, taskRequest{By: by, ID: id})
}

// ForgetTask is [bridge.Gateway.Forget].
func (c *Client) ForgetTask(ctx context.Context, by bridge.Caller, id string) error {
	_, err := ask[none](ctx, c, pathForgetTask, taskRequest{By: by, ID: id})
	return err
}
