package relay

import (
	"context"
	"time"

	"huddle/internal/fault"
	"huddle/internal/instance"
	"huddle/internal/proc"
	"huddle/internal/station/hook"
)

// Wait stays behind while an interactive session is idle, until there is reason to
// wake the agent. It then prints that as an error and reports true, upon which
// the process must exit with the status that Claude Code takes as a wake-up.
//
// It returns at once from a one-shot run, which would otherwise wait for it.
func (r Relay) Wait(ctx context.Context) bool {
	reading, cancel := context.WithTimeout(ctx, coldDeadline)
	defer cancel()
	event, err := r.read(reading)
	if err != nil || !event.Attended || event.Phase != hook.TurnEnd && (event.Phase != hook.Start || event.Source == "compact") {
		return false
	}
	hub := instance.PlainClient(r.Home) // a hub that was stopped stays stopped for this
	defer hub.Close()
	req, followed := r.Request(event)
	for again := false; followed; again, followed = true, r.list().Follows(req.Checkout) && proc.Running(req.Process) {
		resp, err := hub.Wait(ctx, req, again)
		if fault.KindOf(err) == fault.Unavailable && ctx.Err() == nil {
			time.Sleep(time.Second)
			continue
		}
		if resp.Answer.Context == "" {
			return false
		}
		err = write(r.Err, []byte(resp.Answer.Context))
		r.settle(ctx, resp, err == nil)
		return err == nil
	}
	return false
}
