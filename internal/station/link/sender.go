package link

import (
	"context"
	"errors"
	"maps"
	"time"

	"huddle/internal/fault"
	"huddle/internal/server/api"
	"huddle/internal/sleep"
	"huddle/internal/team"
)

// wakeSender has the sender look for work.
func (l *Link) wakeSender() {
	sleep.Wake(l.wake)
}

// sendLoop sends the outbox, and whatever no call has taken along, until the link stops.
func (l *Link) sendLoop() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-l.ctx.Done():
		case <-l.wake:
		case <-timer.C:
		}
		l.mu.Lock()
		l.localAgents.save(l.log)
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
	case l.piggyback.inFlight > 0: // it wakes the sender when it is back
		return 0, false
	}
	return l.piggyback.since.Add(linger).Sub(now), l.piggyback.pending()
}

// send makes one attempt at the front of the outbox.
func (l *Link) send() {
	const minBytesPerSecond = 32 << 10 // what any link is taken to carry
	l.mu.Lock()
	entries, size := l.outbox.front()
	calls := make([]team.Call, len(entries))
	now := time.Now()
	for i, e := range entries {
		calls[i] = l.postLocked(e, now)
	}
	l.health.urgent = false
	size += l.piggyback.pendingBytes()
	maps.DeleteFunc(l.lateReplies, func(_ string, t lateReply) bool { return now.Sub(t.at) > lateReplyTTL })
	l.mu.Unlock()

	ctx, cancel := context.WithTimeout(l.ctx, requestTimeout+time.Duration(size/minBytesPerSecond)*time.Second)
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
			l.keepLateReplyLocked(calls[i], reply)
		}
		l.outbox.remove(entries[i])
	}
	if err == nil && answer.Failure != nil {
		e := entries[len(answer.Replies)]
		refusal := answer.Failure.Err()
		if e.answer(team.Reply{}, refusal) {
			l.outbox.remove(e)
		} else {
			l.outbox.keepRefusal(e, refusal, now)
		}
	}
	l.outbox.sending = 0
	l.notifyLocked()
}

// postLocked returns an entry's call as it is to be sent now.
func (l *Link) postLocked(e *entry, now time.Time) team.Call {
	const fresh = 5 * time.Second
	c := e.Call
	_, full := l.lateReplies[agentKey(c.Who)]
	switch waited := now.Sub(e.At); {
	case e.waiter != nil:
		c = e.waiter.call
	case waited > fresh:
		c.Waited = waited
		c.Carry = team.CarryNone
	case full || c.Carry != team.CarryAll || kindOf(c) == durable:
		c.Carry = team.CarryNone
	}
	c.Post = &e.Post
	return c
}

// roundTrip sends a bundle of some calls and the piggyback, and learns from it
// how the link is doing. Unless it fails, each call has been answered up to the
// first that the hub refused for good. It returns those replies even if it does.
func (l *Link) roundTrip(ctx context.Context, calls []team.Call) (api.BundleReply, error) {
	l.mu.Lock()
	b := l.piggyback.take()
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
	l.piggyback.finish(b, answer, delivered)
	if answer.SurveyFailure != nil {
		l.log.Warn("the hub refused a report of conflicts", "error", answer.SurveyFailure.Message)
	}
	switch {
	case err == nil:
		if l.health.succeeded(l.ctx, time.Since(began), answer.Version, time.Now()) {
			l.log.Info("the hub answers again")
			l.piggyback.repeatSurvey() // a hub that has restarted has none
		}
		l.notifyLocked()
	case ctx.Err() == nil: // or else the caller knows what its deadline means
		l.failedLocked(err)
	}
	l.wakeSender()
	return answer, err
}

// transient reports whether a failure is the hub's or the network's, and not the call's.
func transient(err error) bool {
	kind := fault.KindOf(err)
	return kind == fault.Unavailable || kind == fault.Internal || errors.Is(err, api.ErrBadToken)
}

func (l *Link) failedLocked(err error) {
	if l.health.failed(err, time.Now()) {
		l.log.Warn(l.problemLocked().Error())
	}
	l.bundles.Close() // its other connections are no likelier to work
	l.notifyLocked()
	l.wakeSender()
}
