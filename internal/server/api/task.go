package api

import (
	"context"
	"net/http"
	"os"

	"huddle/internal/bridge"
	"huddle/internal/bridge/notifier"
	"huddle/internal/hub/member"
	"huddle/internal/rpc"
)

// ForgetTask deletes a task that is final.
var ForgetTask = &rpc.Op[rpc.TaskRequest, rpc.None]{
	Spec:  rpc.Spec{Path: "/v1/task/forget", Access: member.Member, Scope: rpc.OfCaller},
	Stamp: rpc.StampTask,
}

// RegisterResult is [notifier.Notifier.Register].
var RegisterResult = &rpc.Op[notifier.Pending, rpc.None]{Spec: ownerOnly("/v1/task/owe")}

// AcknowledgeResult is [notifier.Notifier.Acknowledge].
var AcknowledgeResult = &rpc.Op[Acknowledgement, rpc.None]{Spec: ownerOnly("/v1/task/discharge")}

// An Acknowledgement says how many of a task's events its agent has been given.
type Acknowledgement struct {
	Pending notifier.Pending `json:"debt"`
	Events  int              `json:"events"`
}

func (s Service) handleTasks(m *rpc.Mux) {
	rpc.Peers.Handle(m, func(ctx context.Context, _ string, by bridge.Caller) ([]bridge.PeerInfo, error) {
		// What is wrong with the config is for the owner alone to read.
		if err := s.FindPeers(); err != nil && member.From(ctx).Access == member.Owner {
			return nil, err
		}
		return rpc.Peers.Do(ctx, s.Tasks, by)
	})
	ForgetTask.Handle(m, func(ctx context.Context, _ string, r rpc.TaskRequest) (rpc.None, error) {
		return rpc.None{}, s.Bridge.Forget(ctx, r.By, r.ID)
	})
	RegisterResult.Handle(m, func(ctx context.Context, _ string, p notifier.Pending) (rpc.None, error) {
		return rpc.None{}, s.Notifier.Register(ctx, p)
	})
	AcknowledgeResult.Handle(m, func(ctx context.Context, _ string, a Acknowledgement) (rpc.None, error) {
		return rpc.None{}, s.Notifier.Acknowledge(ctx, a.Pending, a.Events)
	})
}

// TaskHandler serves only the operations by which a [Client] runs tasks, for the caller
// that [member.From] finds. It does not list the bridge's peers.
func TaskHandler(b bridge.Service) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", NewServeMux(rpc.BridgeHandlers(b)))
	mux.Handle(rpc.Peers.Path, http.NotFoundHandler())
	return mux
}

// A RemoteNotifier has the methods of the [notifier.Notifier] of a running hub.
type RemoteNotifier struct{ Conn rpc.Conn }

// Register is [notifier.Notifier.Register].
func (n RemoteNotifier) Register(ctx context.Context, p notifier.Pending) error {
	_, err := RegisterResult.Do(ctx, n.Conn, p)
	return err
}

// Acknowledge is [notifier.Notifier.Acknowledge].
func (n RemoteNotifier) Acknowledge(ctx context.Context, p notifier.Pending, events int) error {
	_, err := AcknowledgeResult.Do(ctx, n.Conn, Acknowledgement{Pending: p, Events: events})
	return err
}

// Submit implements [bridge.Service]. For a local caller, it lends the peer this
// process's values of the variables that the peer's config names, and no others:
// a hub that a client started has no keys of its own.
func (c *Client) Submit(ctx context.Context, by bridge.Caller, r bridge.Request) (bridge.Task, error) {
	if err := r.Check(by); err != nil {
		return bridge.Task{}, err
	}
	if by.Local && r.Env == nil {
		var err error
		if r.Env, err = c.variablesFor(ctx, by, r); err != nil {
			return bridge.Task{}, err
		}
	}
	return c.Bridge.Submit(ctx, by, r)
}

// variablesFor returns the environment variables that a request's peer is to be lent.
func (c *Client) variablesFor(ctx context.Context, by bridge.Caller, r bridge.Request) (map[string]string, error) {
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
	variables := make(map[string]string)
	for _, name := range peer.Env {
		if value, ok := os.LookupEnv(name); ok {
			variables[name] = value
		}
	}
	return variables, nil
}
