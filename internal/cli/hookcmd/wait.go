package hookcmd

import (
	"context"
	"time"

	"huddle/internal/daemon/instance"
	"huddle/internal/fault"
	"huddle/internal/proc"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
	"huddle/internal/station"
	"huddle/internal/station/hook"
)

// Wait stays behind while an interactive session is idle, until there is reason to
// wake the agent. It then prints that on standard error and reports true, upon which
// the process must exit with the status that the client takes as a wake-up.
//
// It returns at once from a one-shot run, which would otherwise wait for it.
func (h Handler) Wait(ctx context.Context) bool {
	readCtx, cancel := context.WithTimeout(ctx, coldDeadline)
	defer cancel()
	event, err := h.read(readCtx)
	starts := event.Phase == hook.Start && event.Source != "compact"
	idle := starts || event.Phase == hook.TurnEnd
	if err != nil || !event.Attended || !idle {
		return false
	}
	requests := h.Requests(event)
	if len(requests) == 0 {
		return false
	}
	waitCtx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	outcomes := sendAll(requests, func(req station.HookRequest) (station.HookResponse, error) {
		resp := h.awaitWake(waitCtx, req)
		if resp.Answer.Context != "" {
			stopWaiting()
		}
		return resp, nil
	})
	text := combine(outcomes).Context
	err = write(h.Err, []byte(text))
	h.confirmDelivery(ctx, outcomes, err == nil)
	return text != "" && err == nil
}

// awaitWake returns what one repository's team has to wake the agent with, or nothing.
// It goes on through a hub that stops or freezes, since another may take its place.
func (h Handler) awaitWake(ctx context.Context, req station.HookRequest) station.HookResponse {
	hub := instance.PlainClient(h.Home) // Waiting must not restart a hub that the user has stopped.
	defer hub.Close()
	for again := false; ; again = true {
		resp, err := api.Wait.Do(ctx, hub, api.WaitRequest{Hook: req, Again: again})
		if fault.KindOf(err) != fault.Unavailable || !sleep.For(ctx, time.Second) {
			return resp
		}
		if !h.list().Follows(req.Checkout) || !proc.Running(req.Process) {
			return station.HookResponse{}
		}
	}
}
