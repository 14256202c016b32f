package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/worksync"
	"huddle/internal/rpc"
	"huddle/internal/team"
)

// A Client is an [rpc.Conn] to a running hub, and a [bridge.Service] through that. It is safe
// for concurrent use.
type Client struct {
	rpc.Bridge

	http  *http.Client
	base  string
	token string

	// The client remembers the work and the survey that it last sent, so that it can send
	// only what differs.
	deltas worksync.Encoder
	survey surveyBase

	// conn has a handler for each operation that needs more than to be posted.
	conn rpc.Mux
}

// localBase stands for a hub that is reached by a dialler, whatever the address.
const localBase = "http://localhost"

// NewClient returns a client that reaches the hub through dial.
func NewClient(dial func(context.Context) (net.Conn, error)) *Client {
	return NewRemoteClient(localBase, localTransport(dial), "")
}

func localTransport(dial func(context.Context) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true,
	}
}

// NewRemoteClient returns a client of the hub at a base URL. A nil transport means
// [http.DefaultTransport]. It follows no redirect, which would take the token along.
func NewRemoteClient(base string, transport http.RoundTripper, token string) *Client {
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &Client{
		http:  &http.Client{Transport: transport, CheckRedirect: noRedirect},
		base:  strings.TrimRight(base, "/"),
		token: token,
	}
	c.Bridge = rpc.Bridge{Conn: c}
	c.conn.Next = rpc.ConnFunc(c.post)
	rpc.Publish.Handle(&c.conn, c.publishDelta)
	SendBundle.Handle(&c.conn, c.sendBundle)
	return c
}

// Close releases the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Invoke implements [rpc.Conn]. If the connection is lost, it sends a repeatable operation
// once more, so that one survives a restart of the hub. A stream's caller does that itself.
func (c *Client) Invoke(ctx context.Context, r rpc.Request) error { return c.conn.Invoke(ctx, r) }

func (c *Client) publishDelta(ctx context.Context, teamName string, u worksync.Update) ([]conflict.ID, error) {
	return c.deltas.Publish(u, func(u worksync.Update) ([]conflict.ID, error) {
		return rpc.Publish.DoFor(ctx, c.conn.Next, teamName, u)
	})
}

// post sends any request as it is.
func (c *Client) post(ctx context.Context, r rpc.Request) error {
	if err := r.Prepare(); err != nil {
		return err
	}
	body, err := json.Marshal(r.Input())
	if err != nil {
		return err
	}
	if stream, ok := r.(rpc.StreamRequest); ok {
		return c.postStream(ctx, stream, body)
	}
	op := r.(rpc.OpRequest)
	err = c.postOp(ctx, op, body)
	if _, wasLost := errors.AsType[*LostError](err); wasLost && r.Spec().Repeatable && ctx.Err() == nil {
		return c.postOp(ctx, op, body)
	}
	return err
}

func (c *Client) postOp(ctx context.Context, r rpc.OpRequest, body []byte) error {
	resp, err := c.send(ctx, r.Spec().Path, r.Team(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return lost(err)
	}
	return json.Unmarshal(data, r.Output())
}

func (c *Client) postStream(callerCtx context.Context, r rpc.StreamRequest, body []byte) error {
	ctx, cancel := context.WithCancelCause(callerCtx)
	defer cancel(nil)
	beforeRead := func() {}
	if timeout := r.Spec().ReadTimeout; timeout > 0 {
		silence := time.AfterFunc(timeout, func() { cancel(errors.New("it has fallen silent")) })
		defer silence.Stop()
		beforeRead = func() { silence.Reset(timeout) } // for each read, since one long line may take longer
	}
	resp, err := c.send(ctx, r.Spec().Path, r.Team(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	stream := resp.Body
	lines := bufio.NewReader(readerFunc(func(p []byte) (int, error) {
		beforeRead()
		return stream.Read(p)
	}))
	for {
		line, err := lines.ReadBytes('\n')
		if callerCtx.Err() != nil {
			return callerCtx.Err()
		}
		if err != nil {
			return lost(err)
		}
		done, err := r.Receive(line)
		if _, garbled := errors.AsType[*rpc.GarbledError](err); garbled {
			return lost(err)
		}
		if done || err != nil {
			return err
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// send posts a body, for a team unless that is "", and returns a successful response.
func (c *Client) send(ctx context.Context, path, teamName string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+path, body)
	if err != nil {
		return nil, err
	}
	if teamName != "" {
		if err := team.CheckName(teamName); err != nil { // here, since a header cannot hold every string
			return nil, err
		}
		req.Header.Set(member.TeamHeader, teamName)
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, lost(err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	defer resp.Body.Close()
	return nil, refusal(resp)
}

// A LostError is the failure of a connection to the hub, which may have had the request.
type LostError struct{ Err error }

func (e *LostError) Error() string { return "lost the hub: " + e.Err.Error() }

func (e *LostError) Unwrap() error { return e.Err }

func lost(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // its URL means nothing to a user
	}
	if fault.KindOf(err) != fault.Internal { // the dialler has explained itself
		return err
	}
	return &fault.Error{Kind: fault.Unavailable, Err: &LostError{Err: err}}
}

// ErrBadToken is in the error of a request whose token the hub does not know.
var ErrBadToken = errors.New("the hub does not know this token")

// refusal returns the error that a response stands for. It may be from the guard,
// or from a proxy in front of the hub.
func refusal(resp *http.Response) error {
	const maxBody = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxBody)) // the status is enough
	var f rpc.Failure
	if json.Unmarshal(body, &f) == nil && f.Kind != "" {
		return f.Err()
	}
	switch resp.StatusCode {
	case http.StatusUnauthorized:
		return fault.New(fault.Refused, "%w: it may have been revoked; ask the hub's owner for another", ErrBadToken)
	case http.StatusForbidden:
		return fault.New(fault.Refused, "the hub refused: %.200q", bytes.TrimSpace(body))
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return fault.New(fault.Unavailable, "the hub answered %s: try again shortly", resp.Status)
	}
	return rpc.WithLocalAdvice(fault.Internal, "the hub answered "+resp.Status,
		"if huddle was upgraded, run huddle stop")
}
