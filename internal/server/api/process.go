package api

import (
	"context"
	"net"
	"net/http"
	"time"

	"huddle/internal/fault"
)

// These paths, and [Info], are how a later version replaces this one, so they
// must not change.
const (
	pathInfo    = "/v1/info"
	pathStop    = "/v1/stop"
	pathSucceed = "/v1/succeed"
)

// Info describes the process that runs a hub.
type Info struct {
	Version    string `json:"version"`
	PID        int    `json:"pid"`
	Addr       string `json:"addr,omitempty"` // "" if it serves only the local socket
	Background bool   `json:"background"`     // a client started it
	Busy       bool   `json:"busy,omitempty"` // it is running a task, which stopping would fail

	URL     string `json:"url,omitempty"`     // by which callers know its address, if the hub does
	Exposed bool   `json:"exposed,omitempty"` // other machines reach it

	Drain time.Duration `json:"drain_ns,omitempty"` // how long it serves on once it is told to stop
}

func (s Service) info(context.Context, none) (Info, error) {
	info := s.Info
	info.Busy = s.Bridge.Busy()
	return info, nil
}

// Info describes the hub's process.
func (c *Client) Info(ctx context.Context) (Info, error) { return ask[Info](ctx, c, pathInfo, none{}) }

func (s Service) stop(context.Context, none) (none, error) {
	s.Stop()
	return none{}, nil
}

// Stop asks the hub to shut down, and does not wait for it to.
func (c *Client) Stop(ctx context.Context) error {
	_, err := ask[none](ctx, c, pathStop, none{})
	return err
}

func (s Service) succeed(ctx context.Context, program string) (none, error) {
	if !overLocalSocket(ctx) {
		return none{}, fault.New(fault.Refused, "only a program on the hub's machine can take over from it")
	}
	s.Succeed(program)
	return none{}, nil
}

func overLocalSocket(ctx context.Context) bool {
	_, ok := ctx.Value(http.LocalAddrContextKey).(*net.UnixAddr)
	return ok
}

// Succeed asks the hub to shut down and then become another program. It does not wait.
func (c *Client) Succeed(ctx context.Context, program string) error {
	_, err := ask[none](ctx, c, pathSucceed, program)
	return err
}
