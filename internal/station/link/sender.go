package link

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"time"

	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// rouse has the sender look for work.
func (l *Link) rouse() {
	sleep.Wake(l.wake)
}

// keepSending sends the outbox, and whatever no call has taken along, until the link stops.
func (l *Link) keepSending() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-l.ctx.Done():
		case <-l.wake:
		case <-timer.C:
		}
		l.mu.Lock()
		l.residents.save(l.log)
		delay, due := l.dueLocked(time.Now())
		l.mu.Unlock()
		if l.ctx.Err() != nil {
			return
		}
		if due && delay <= 0 {
			l.send()
		}
		if due {
			timer.Reset(delay)
		}
	}
}

// dueLocked reports whether there is anything to send, and in how long.
func (l *Link) dueLocked(now time.Time) (delay time.Duration, due bool) {
	const linger = 20 * time.Millisecond // the call that follows a survey usually takes it along
	switch h := &l.health; {
	case !h.usable():
		return h.nextTry().Sub(now), true
	case h.probes > 0 || len(l.outbox.queued) > 0:
		return 0, true
	case l.riders.carriers > 0: // it rouses the sender when it is back
		return 0, false
	}
	return l.riders.since.Add(linger).Sub(now), l.riders.pending()
}

// send makes one attempt at the front of the outbox.
func (l *Link) send() {
	const slowest = 32 << 10 // bytes a second that a link is taken to carry
	l.mu.Lock()
	entries, size := l.outbox.front()
	calls, now := make([]team.Call, len(entries)), time.Now()
	for i, e := range entries {
		calls[i] = l.postLocked(e, now)
	}
	l.health.urge, size = false, size+l.riders.weight()
	maps.DeleteFunc(l.trays, func(_ string, t tray) bool { return now.Sub(t.at) > trayLife })
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(l.ctx, patience+time.Duration(size/slowest)*time.Second)
	defer cancel()
	answer, err := l.roundTrip(ctx, calls)

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return
	}
	if err != nil && ctx.Err() != nil {
		l.failedLocked(err)
	}
	for i, reply := range answer.Replies {
		if !entries[i].answer(reply, nil) {
			l.keepLocked(calls[i], reply)
		}
		l.outbox.remove(entries[i])
	}
	if err == nil && answer.Failure != nil {
		e, refusal := entries[len(answer.Replies)], answer.Failure.Err()
		if e.answer(team.Reply{}, refusal) {
			l.outbox.remove(e)
		} else {
			l.outbox.giveBack(e, refusal, now)
		}
	}
	l.outbox.sending = 0
	l.announceLocked()
}

// postLocked returns an entry's call as it is to be sent now.
func (l *Link) postLocked(e *entry, now time.Time) team.Call {
	const fresh = 5 * time.Second
	c := e.Call
	_, full := l.trays[agentKey(c.Who)]
	switch waited := now.Sub(e.At); {
	case e.waiter != nil:
		c = e.waiter.call
	case waited > fresh:
		c.Waited, c.Carry = waited, team.CarryNone
	case full || c.Carry != team.CarryAll || purposeOf(c) == speech:
		c.Carry = team.CarryNone
	}
	c.Post = &e.Post
	return c
}

// roundTrip sends a bundle of some calls and the riders, and learns from it
// how the link is doing. Unless it fails, each call has been answered up to the
// first that the hub refused for good. It returns those replies even if it does.
func (l *Link) roundTrip(ctx context.Context, calls []team.Call) (api.BundleReply, error) {
	l.mu.Lock()
	b := l.riders.take()
	l.mu.Unlock()
	b.Calls = calls
	began := time.Now()
	answer, err := api.SendBundle.DoFor(ctx, l.bundles, l.Binding.Team, b)
	delivered := err == nil
	switch short := len(answer.Replies) < len(calls); {
	case err != nil:
	case short != (answer.Failure != nil):
		err = fault.New(fault.Unavailable, "its answer does not fit the request")
	case short && transient(answer.Failure.Err()):
		err = answer.Failure.Err()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.riders.back(b, answer, delivered)
	if answer.SurveyFailure != nil {
		l.log.Warn("the hub refused a report of conflicts", "error", answer.SurveyFailure.Message)
	}
	switch {
	case err == nil:
		if l.health.succeeded(l.ctx, time.Since(began), answer.Version, time.Now()) {
			l.log.Info("the hub answers again")
			l.riders.repeatSurvey() // a hub that has restarted has none
		}
		l.announceLocked()
	case ctx.Err() == nil: // or else the caller knows what its deadline means
		l.failedLocked(err)
	}
	l.rouse()
	return answer, err
}

// transient reports whether a failure is the hub's or the network's, and not the call's.
func transient(err error) bool {
	kind := fault.KindOf(err)
	return kind == fault.Unavailable || kind == fault.Internal || errors.Is(err, api.ErrBadToken)
}

func (l *Link) failedLocked(err error) {
	if l.health.failed(err, rand.Float64(), time.Now()) { //nolint:gosec // Only to keep stations out of step.
		l.log.Warn(l.problemLocked().Error())
	}
	l.bundles.Close() // its other connections are no likelier to work
	l.announceLocked()
	l.rouse()
}
