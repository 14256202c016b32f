package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"huddle/internal/fault"
	"huddle/internal/hub/member"
	"huddle/internal/hub/worksync"
	"huddle/internal/server"
	"huddle/internal/team"
)

// A Client calls a running hub. It is safe for concurrent use.
type Client struct {
	http        *http.Client
	base, token string
	team        string // that its requests name, if any

	// What it has sent, so that it can send only differences.
	deltas *worksync.Encoder
	survey *surveyBase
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
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		http: &http.Client{Transport: transport, CheckRedirect: stay}, base: strings.TrimRight(base, "/"), token: token,
		deltas: new(worksync.Encoder), survey: new(surveyBase),
	}
}

// of returns a client whose requests name a team.
func (c *Client) of(teamName string) *Client {
	named := *c
	named.team = teamName
	return &named
}

// Close releases the client's idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

var errLost = errors.New("lost the hub")

func lost(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // its URL means nothing to a user
	}
	if fault.KindOf(err) != fault.Internal { // the dialler has explained itself
		return err
	}
	return fault.New(fault.Unavailable, "%w: %w", errLost, err)
}

// ask makes a request, and decodes its response.
func ask[Out, In any](ctx context.Context, c *Client, path string, in In) (out Out, err error) {
	body, err := post(ctx, c, path, in)
	if err != nil {
		return out, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return out, lost(err)
	}
	err = json.Unmarshal(data, &out)
	return out, err
}

// insist is [ask], once more if the connection is lost. The request must be safe to repeat.
func insist[Out, In any](ctx context.Context, c *Client, path string, in In) (Out, error) {
	out, err := ask[Out](ctx, c, path, in)
	if errors.Is(err, errLost) && ctx.Err() == nil {
		return ask[Out](ctx, c, path, in)
	}
	return out, err
}

// post returns the body of a successful response.
func post[In any](ctx context.Context, c *Client, path string, in In) (io.ReadCloser, error) {
	resp, err := postJSON(ctx, c, path, in)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func postJSON[In any](ctx context.Context, c *Client, path string, in In) (*http.Response, error) {
	data, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, path, bytes.NewReader(data))
}

// send returns a successful response.
func (c *Client) send(ctx context.Context, path string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+path, body)
	if err != nil {
		return nil, err
	}
	if c.team != "" {
		if err := team.CheckName(c.team); err != nil { // here, since a header cannot hold every string
			return nil, err
		}
		req.Header.Set(member.TeamHeader, c.team)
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

// ErrBadToken is in the error of a request whose token the hub does not know.
var ErrBadToken = errors.New("the hub does not know this token")

// refusal returns the error that a response stands for. It may be from the guard,
// or from a proxy in front of the hub.
func refusal(resp *http.Response) error {
	const longest = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(resp.Body, longest)) // the status is enough
	var f server.Failure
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
	return fault.New(fault.Internal, "the hub answered %s; if huddle was upgraded, run huddle stop", resp.Status)
}
