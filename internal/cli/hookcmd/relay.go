// Package hookcmd is what a client runs as a hook. It passes the event to the station
// and prints the answer. Whatever goes wrong, the agent goes on.
package hookcmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"huddle/internal/config"
	"huddle/internal/daemon/instance"
	"huddle/internal/server/api"
	"huddle/internal/station"
	"huddle/internal/station/client"
	"huddle/internal/station/client/clients"
	"huddle/internal/station/enrol"
	"huddle/internal/station/hook"
)

// How long a hook may keep an agent waiting.
const (
	defaultDeadline = 250 * time.Millisecond
	coldDeadline    = 3 * time.Second // if the hub has to start, or has yet to read the repository
)

// TimeoutVariable names the environment variable that gives a hook another
// deadline, as on a slow machine.
const TimeoutVariable = "HUDDLE_HOOK_TIMEOUT"

func hookTimeout() time.Duration {
	var d config.Duration
	if value := os.Getenv(TimeoutVariable); value == "" || d.UnmarshalText([]byte(value)) != nil {
		return defaultDeadline
	}
	return d.Duration
}

// patience returns the part of a deadline that the station may spend on git.
func patience(deadline time.Duration) time.Duration { return deadline * 3 / 5 }

const maxPayload = 64 << 20

// A Relay handles one event of one client.
type Relay struct {
	Home     config.Home
	Client   client.Client
	In       io.Reader
	Out, Err io.Writer
}

// Run answers the event.
func (r Relay) Run(ctx context.Context) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	timer := time.AfterFunc(hookTimeout(), giveUp)
	defer timer.Stop()

	event, err := r.read(ctx)
	requests := r.Requests(event)
	if len(requests) == 0 || err == nil && event.Phase == "" {
		_ = r.print(event, hook.Answer{Notice: r.movedNotice(event)})
		return
	}
	primary := &requests[0]
	if event.Reply != "" && station.Offered(r.Home, primary.Who.Keys[0]) {
		primary.Reply = event.Reply
	}
	outcomes := []outcome{{err: err}}
	if err == nil {
		outcomes = sendAll(requests, func(req station.HookRequest) (station.HookResponse, error) {
			resp, err := r.ask(ctx, req, timer)
			if err != nil && ctx.Err() != nil {
				err = errors.New("the hub did not answer in time")
			}
			return resp, err
		})
	}
	answer := combine(outcomes)
	failed := slices.IndexFunc(outcomes, func(o outcome) bool { return o.err != nil })
	if failed >= 0 && event.Phase != hook.End {
		answer.Notice = cmp.Or(r.warn(*primary, outcomes[failed].err), answer.Notice)
	}
	r.settle(ctx, outcomes, r.print(event, answer) == nil)
}

// ask passes a request to the station, putting the timer back for a cold start.
func (r Relay) ask(ctx context.Context, req station.HookRequest, timer *time.Timer) (station.HookResponse, error) {
	req.Patience = patience(hookTimeout())
	dial := instance.DialCurrent
	if req.Event.Last() { // it starts no hub, and so replaces none
		dial = instance.Dial
	}
	resp, err := r.hub(dial).Hook(ctx, req)
	down := errors.Is(err, instance.ErrNotRunning) && !req.Event.Last()
	if !down && !resp.Cold {
		return resp, err
	}
	if !down || !r.warned(req) { // a hub that cannot start gets the longer wait once
		longer := max(hookTimeout(), coldDeadline)
		timer.Reset(longer)
		req.Patience = patience(longer)
	}
	req.Cold = true
	return r.hub(instance.DialOrStart).Hook(ctx, req)
}

func (r Relay) hub(dial func(context.Context, config.Home) (net.Conn, error)) *api.Client {
	return api.NewBriefClient(func(ctx context.Context) (net.Conn, error) { return dial(ctx, r.Home) })
}

// Stray reports whether a hook event is on standard input, and answers it with
// nothing. Some programs run the hooks in another client's settings, and leave out
// their arguments. The Relay needs no Client for this.
func (r Relay) Stray(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout())
	defer cancel()
	payload, err := r.readPayload(ctx)
	if err != nil {
		return false
	}
	for _, c := range clients.All() {
		if _, err := client.Parse(c, payload, os.Getenv); err == nil && c.Capabilities().SharesHooks {
			_ = write(r.Out, []byte("{}\n")) // Some programs take silence for a fault.
			return true
		}
	}
	return false
}

// read parses the event on standard input.
func (r Relay) read(ctx context.Context) (hook.Event, error) {
	payload, err := r.readPayload(ctx)
	if err != nil {
		return hook.Event{Client: r.Client.Name()}, err
	}
	return client.Parse(r.Client, payload, os.Getenv)
}

// readPayload reads standard input to its end, unless ctx ends first.
func (r Relay) readPayload(ctx context.Context) ([]byte, error) {
	payload := make(chan []byte, 1)
	go func() { // It ends with the input, or with this process.
		data, _ := io.ReadAll(io.LimitReader(r.In, maxPayload)) // A payload that is cut short does not parse.
		payload <- data
	}()
	select {
	case data := <-payload:
		return data, nil
	case <-ctx.Done():
		return nil, errors.New("the client did not send its event")
	}
}

func (r Relay) print(e hook.Event, a hook.Answer) error {
	return write(r.Out, client.Render(r.Client, e, a))
}

func write(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	signal.Ignore(syscall.SIGPIPE) // if the client has stopped listening, the hub must hear of that
	_, err := w.Write(data)
	return err
}

// settle tells the hub whether the alerts were handed to the client. If it cannot
// be told, they come again.
func (r Relay) settle(ctx context.Context, outcomes []outcome, printed bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hookTimeout()/2)
	defer cancel()
	for _, o := range outcomes {
		if !o.Receipt.IsZero() {
			_ = r.hub(instance.Dial).Settle(ctx, o.Team, o.Receipt, printed && !o.omitted)
		}
	}
}

func (r Relay) list() enrol.List { return enrol.List{Home: r.Home} }
