// Package hookcmd is what a client runs as a hook. It passes the event to the station
// and prints the answer. Whatever goes wrong, the agent goes on.
//
// Some clients could post an event over HTTP or hand it to an MCP tool, which would save a process. But
// neither runs at the start of a session. HTTP also needs a token in the settings, cannot start the hub,
// and shows an error at each event where there is none.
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
	"huddle/internal/rpc"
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

// hookTimeout returns the deadline that [TimeoutVariable] gives, or else the default.
func hookTimeout() time.Duration {
	var d config.Duration
	value := os.Getenv(TimeoutVariable)
	if value == "" || d.UnmarshalText([]byte(value)) != nil {
		return defaultDeadline
	}
	return d.Duration
}

// gitTimeout returns the part of a deadline that the station may spend on git.
func gitTimeout(deadline time.Duration) time.Duration { return deadline * 3 / 5 }

// maxPayload bounds the bytes that are read of one event.
const maxPayload = 64 << 20

// A Handler handles one event of one client.
type Handler struct {
	Home     config.Home
	Client   client.Client
	In       io.Reader
	Out, Err io.Writer
}

// Run answers the event.
func (h Handler) Run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(hookTimeout(), cancel)
	defer timer.Stop()

	event, err := h.read(ctx)
	requests := h.Requests(event)
	ignored := err == nil && event.Phase == ""
	if len(requests) == 0 || ignored {
		_ = h.print(event, hook.Answer{Notice: h.movedNotice(event)})
		return
	}
	primary := &requests[0]
	primary.Reply = event.Reply
	outcomes := []outcome{{err: err}}
	if err == nil {
		outcomes = sendAll(requests, func(req station.HookRequest) (station.HookResponse, error) {
			resp, err := h.send(ctx, req, timer)
			if err != nil && ctx.Err() != nil {
				err = errors.New("the hub did not answer in time")
			}
			return resp, err
		})
	}
	answer := combine(outcomes)
	failed := slices.IndexFunc(outcomes, func(o outcome) bool { return o.err != nil })
	if failed >= 0 && event.Phase != hook.End {
		answer.Notice = cmp.Or(h.warn(*primary, outcomes[failed].err), answer.Notice)
	}
	printErr := h.print(event, answer)
	h.confirmDelivery(ctx, outcomes, printErr == nil)
}

// send passes a request to the station. If the hub has to start, or says that it will be
// slow, send extends the hook's timer and asks again.
func (h Handler) send(ctx context.Context, req station.HookRequest, timer *time.Timer) (station.HookResponse, error) {
	req.GitTimeout = gitTimeout(hookTimeout())
	dial := instance.DialCurrent
	if req.Event.Last() { // The end of a session starts no hub, and so replaces none.
		dial = instance.Dial
	}
	resp, err := api.Hook.Do(ctx, h.hub(dial), req)
	down := errors.Is(err, instance.ErrNotRunning) && !req.Event.Last()
	if !down && !resp.Cold {
		return resp, err
	}
	if !down || !h.wasWarned(req) { // If the hub cannot start, only the first event of a session waits longer.
		longer := max(hookTimeout(), coldDeadline)
		timer.Reset(longer)
		req.GitTimeout = gitTimeout(longer)
	}
	req.Cold = true
	return api.Hook.Do(ctx, h.hub(instance.DialOrStart), req)
}

// hub returns a client for one short call over the connection that dial makes.
func (h Handler) hub(dial func(context.Context, config.Home) (net.Conn, error)) *api.Client {
	return api.NewBriefClient(func(ctx context.Context) (net.Conn, error) { return dial(ctx, h.Home) })
}

// AnswerUnaddressed reports whether a hook event is on standard input, and answers it with
// nothing. Some programs run the hooks in another client's settings, and leave out
// their arguments. The Handler needs no Client for this.
func (h Handler) AnswerUnaddressed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout())
	defer cancel()
	payload, err := h.readPayload(ctx)
	if err != nil {
		return false
	}
	for _, c := range clients.All() {
		if _, err := client.Parse(c, payload, os.Getenv); err == nil && c.Capabilities().SharesHooks {
			_ = write(h.Out, []byte("{}\n")) // Some programs take silence for a fault.
			return true
		}
	}
	return false
}

// read parses the event on standard input.
func (h Handler) read(ctx context.Context) (hook.Event, error) {
	payload, err := h.readPayload(ctx)
	if err != nil {
		return hook.Event{Client: h.Client.Name()}, err
	}
	return client.Parse(h.Client, payload, os.Getenv)
}

// readPayload reads standard input to its end, unless ctx ends first.
func (h Handler) readPayload(ctx context.Context) ([]byte, error) {
	payload := make(chan []byte, 1)
	go func() { // It ends with the input, or with this process.
		data, _ := io.ReadAll(io.LimitReader(h.In, maxPayload)) // A payload that is cut short does not parse.
		payload <- data
	}()
	select {
	case data := <-payload:
		return data, nil
	case <-ctx.Done():
		return nil, errors.New("the client did not send its event")
	}
}

func (h Handler) print(e hook.Event, a hook.Answer) error {
	return write(h.Out, client.Render(h.Client, e, a))
}

func write(w io.Writer, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	signal.Ignore(syscall.SIGPIPE) // If the client has stopped listening, the hub must still be told.
	_, err := w.Write(data)
	return err
}

// confirmDelivery tells the hub whether the alerts were handed to the client. If it cannot
// be told, they come again.
func (h Handler) confirmDelivery(ctx context.Context, outcomes []outcome, printed bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), hookTimeout()/2)
	defer cancel()
	for _, o := range outcomes {
		if !o.Receipt.IsZero() {
			_, _ = rpc.Settle.DoFor(ctx, h.hub(instance.Dial), o.Team,
				rpc.Settlement{Receipt: o.Receipt, Carried: printed && !o.omitted})
		}
	}
}

func (h Handler) list() enrol.List { return enrol.List{Home: h.Home} }
