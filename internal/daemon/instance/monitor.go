package instance

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"huddle/internal/config"
	"huddle/internal/fault"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
)

// unresponsiveFile exists once a caller has given up on the hub. Later calls then give up
// sooner, so that a command which makes several does not wait in full for each.
const unresponsiveFile = "hub.unresponsive"

const (
	pingInterval   = time.Second
	pingTimeout    = 6 * time.Second
	recheckTimeout = 500 * time.Millisecond // for a hub that has failed a ping before
)

// ErrUnresponsive is in the error of a call to a hub that runs but answers nothing.
var ErrUnresponsive = errors.New("the hub does not answer")

var errUnresponsive = fault.New(fault.Unavailable,
	"%w: its process is suspended or stuck. End it with huddle stop, which keeps all that is stored, and try again",
	ErrUnresponsive)

// A monitor is the [api.Monitor] of a home's hub.
type monitor struct{ home config.Home }

// Check pings the hub only if an earlier call has found it frozen.
func (m monitor) Check(ctx context.Context) error {
	marker := m.home.Path(unresponsiveFile)
	_, err := os.Lstat(marker)
	frozeBefore := err == nil && running(m.home)
	if !frozeBefore {
		return nil
	}
	if !m.answers(ctx, recheckTimeout) {
		return errUnresponsive
	}
	os.Remove(marker)
	return nil
}

// Watch pings the hub until ctx ends, and fails if it stops answering.
func (m monitor) Watch(ctx context.Context) error {
	for sleep.For(ctx, pingInterval) {
		if !m.answers(ctx, pingTimeout) && ctx.Err() == nil {
			_ = os.WriteFile(m.home.Path(unresponsiveFile), nil, 0o600) // without it, later calls wait in full
			return errUnresponsive
		}
	}
	return nil
}

// answers reports whether the hub answers a ping in time.
func (m monitor) answers(ctx context.Context, timeout time.Duration) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The time passes in steps, so that a period in which this process was itself
	// suspended counts as one step and not as the hub's silence.
	const step = 250 * time.Millisecond
	go func() {
		defer cancel()
		for range timeout / step {
			sleep.For(ctx, step)
		}
	}()
	hub := api.NewBriefClient(func(ctx context.Context) (net.Conn, error) { return Dial(ctx, m.home) })
	for {
		if _, err := api.GetSelf.Do(ctx, hub, rpc.None{}); err == nil {
			return true
		}
		if !sleep.For(ctx, step) {
			return false
		}
	}
}
