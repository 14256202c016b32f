package mcp

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"huddle/internal/sleep"
)

// withSessions holds a server to the versions of the protocol that have sessions.
func withSessions(opts *sdk.ServerOptions) *sdk.ServerOptions {
	opts.SupportedProtocolVersions = slices.DeleteFunc(
		sdk.SupportedProtocolVersions(),
		func(v string) bool { return v >= sessionless },
	)
	return opts
}

// A sessionConn is a connection that settles each call's [delivery] once the response has been
// written. A handler is not given its request's id, so it finds its delivery by the request's Extra,
// which is made here for that purpose.
type sessionConn struct {
	sdk.Connection
	transport sdk.Transport
	intercept func(*jsonrpc.Request) bool // if set, sees each notification, and may keep it from the server

	mu    sync.Mutex
	calls map[jsonrpc.ID]*sessionCall // not yet answered

	answered chan struct{}   // signalled after each answer
	stopped  <-chan struct{} // closed if the server is told to stop, after which it answers nothing
}

type sessionCall struct {
	extra    sdk.RequestExtra
	delivery delivery
}

func newSessionConn(t sdk.Transport) *sessionConn {
	return &sessionConn{transport: t, calls: make(map[jsonrpc.ID]*sessionCall), answered: make(chan struct{}, 1)}
}

// serve offers the tools until the client leaves or ctx ends.
func (c *sessionConn) serve(
	ctx context.Context,
	hub Hub,
	identify func(context.Context, Origin) (Caller, error),
	opts *sdk.ServerOptions,
	extras []Extra,
) error {
	defer c.abandon()
	c.stopped = ctx.Done()
	return newServer(opts, extras, func(call context.Context, req *sdk.CallToolRequest) invocation {
		return invocation{
			hub: hub, delivery: c.deliveryOf(req.Extra), connection: ctx,
			identify: func(agentID string) (Caller, error) { return identify(call, originOf(req, agentID)) },
		}
	}).Run(ctx, c)
}

func (c *sessionConn) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	c.Connection, err = c.transport.Connect(ctx)
	return c, err
}

func (c *sessionConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.Connection.Read(ctx)
	for c.intercepted(msg) {
		msg, err = c.Connection.Read(ctx)
	}
	if errors.Is(err, io.EOF) {
		c.drain(ctx)
	}
	if req, ok := msg.(*jsonrpc.Request); ok && req.IsCall() && req.Method != "subscriptions/listen" {
		call := new(sessionCall)
		req.Extra = &call.extra
		c.mu.Lock()
		c.calls[req.ID] = call
		c.mu.Unlock()
	}
	return msg, err
}

func (c *sessionConn) intercepted(msg jsonrpc.Message) bool {
	req, ok := msg.(*jsonrpc.Request)
	return ok && !req.IsCall() && c.intercept != nil && c.intercept(req)
}

// drain waits a little for the calls in progress to be answered, so that requests
// that are piped in get their responses.
func (c *sessionConn) drain(ctx context.Context) {
	const drainTimeout = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for ctx.Err() == nil && !c.idle() {
		select {
		case <-c.answered:
		case <-c.stopped:
			return
		case <-ctx.Done():
		}
	}
}

func (c *sessionConn) idle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls) == 0
}

func (c *sessionConn) Write(ctx context.Context, msg jsonrpc.Message) error {
	resp, ok := msg.(*jsonrpc.Response)
	if !ok {
		return c.Connection.Write(ctx, msg)
	}
	c.mu.Lock()
	call := c.calls[resp.ID]
	c.mu.Unlock()
	err := c.Connection.Write(ctx, msg)
	if call == nil {
		return err
	}
	call.delivery.settle(err == nil)
	c.mu.Lock()
	if c.calls[resp.ID] == call { // the client may already have used the id again
		delete(c.calls, resp.ID)
	}
	c.mu.Unlock()
	sleep.Wake(c.answered)
	return err
}

func (c *sessionConn) deliveryOf(extra *sdk.RequestExtra) *delivery {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		if &call.extra == extra {
			return &call.delivery
		}
	}
	return &delivery{settled: true} // the client reused an id
}

// abandon gives back the alerts of the calls that were never answered.
func (c *sessionConn) abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range c.calls {
		call.delivery.settle(false)
	}
}
