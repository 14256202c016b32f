package link

import (
	"context"
	"errors"
	"time"

	"huddle/internal/conflict"
	"huddle/internal/fault"
	"huddle/internal/hub"
	"huddle/internal/hub/worksync"
	"huddle/internal/mask"
	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// allowedOperations lists every operation that may go to the team's hub, each with the
// filter that builds what leaves the machine. Any other is refused.
func (l *Link) allowedOperations() *rpc.Mux {
	m := &rpc.Mux{Next: rpc.ConnFunc(func(_ context.Context, r rpc.Request) error {
		return fault.New(fault.Refused, "%s has no filter, so it is not sent to the hub at %s", r.Spec().Path,
			l.Binding.URL)
	})}
	rpc.Call.Handle(m, l.call)
	rpc.Settle.Handle(m, l.settle)
	rpc.Survey.Handle(m, l.survey)
	rpc.AwaitWake.Handle(m, l.awaitWake)
	rpc.Publish.Handle(m, l.publish)
	rpc.Follow.Handle(m, l.follow)
	rpc.Identify.Handle(m, l.identify)
	rpc.Log.Handle(m, l.readLog)

	typed := func(text string) string { return l.Filter.Text(mask.Secrets(text)) }
	allow(l, m, rpc.Status, func(rpc.None) rpc.None { return rpc.None{} })
	allow(l, m, api.ForgetTeam, func(rpc.None) rpc.None { return rpc.None{} })
	allow(l, m, rpc.SendBack, l.Filter.refusals)
	allow(l, m, rpc.Tickets, func(q rpc.TicketsQuery) rpc.TicketsQuery { return rpc.TicketsQuery{All: q.All} })
	allow(l, m, rpc.Why, func(q rpc.WhyQuery) rpc.WhyQuery { return rpc.WhyQuery{ID: q.ID} })
	allow(l, m, rpc.Alerts, func(q rpc.AlertsQuery) rpc.AlertsQuery {
		return rpc.AlertsQuery{Of: typed(q.Of), Limit: q.Limit}
	})
	allow(l, m, rpc.Stats, func(q team.StatsQuery) team.StatsQuery {
		return team.StatsQuery{Since: q.Since, By: typed(q.By), Offset: q.Offset}
	})
	return m
}

// Invoke implements [rpc.Conn], for the link's own team whichever the request names.
func (l *Link) Invoke(ctx context.Context, r rpc.Request) error { return l.operations.Invoke(ctx, r) }

// allow lets an operation through that needs only a filter. It is sent after all that was
// queued, and fails during an outage. Its response has this machine's file names restored.
func allow[In, Out any](l *Link, m *rpc.Mux, op *rpc.Op[In, Out], filter func(In) In) {
	op.Handle(m, func(ctx context.Context, _ string, in In) (Out, error) {
		out, err := ask(ctx, l, op, filter(in))
		l.Filter.files.restoreAll(&out)
		return out, err
	})
}

// ask sends a request that has been filtered, after all that was queued.
func ask[In, Out any](ctx context.Context, l *Link, op *rpc.Op[In, Out], filtered In) (out Out, err error) {
	err = l.whileReachable(ctx, func(ctx context.Context, _ func()) (err error) {
		out, err = op.DoFor(ctx, l.Client, l.Binding.Team, filtered)
		return err
	})
	return out, err
}

// whileReachable runs a request that fails at an outage, rather than waiting it out. A hub may
// be right to take its time, so there is no time-out: if the request has not called answered
// soon, the sender finds out whether the hub is there.
func (l *Link) whileReachable(ctx context.Context, request func(ctx context.Context, answered func()) error) error {
	connected, release, err := l.reach(ctx)
	if err != nil {
		return err
	}
	defer release()
	check := time.AfterFunc(time.Second, l.checkHub)
	defer check.Stop()
	err = request(connected, func() { check.Stop() })
	switch {
	case err == nil:
		return nil
	case connected.Err() != nil:
		return l.explain(err)
	case isLinkFailure(err):
		l.mu.Lock()
		l.failedLocked(err)
		l.mu.Unlock()
		return l.explain(err)
	}
	return err
}

// isLinkFailure reports whether a request failed because of the way to the hub, or the token.
func isLinkFailure(err error) bool {
	_, wasLost := errors.AsType[*api.LostError](err)
	return wasLost || errors.Is(err, api.ErrBadToken)
}

func (l *Link) readLog(ctx context.Context, _ string, q hub.LogQuery, send func([]team.Event) error) error {
	filtered := hub.LogQuery{All: q.All, After: q.After, Follow: q.Follow}
	filtered.Of = team.Selector(l.Filter.Text(mask.Secrets(string(q.Of))))
	return l.whileReachable(ctx, func(ctx context.Context, answered func()) error {
		return rpc.Log.DoFor(ctx, l.Client, l.Binding.Team, filtered, func(events []team.Event) error {
			answered()
			l.Filter.files.restoreAll(&events)
			return send(events)
		})
	})
}

// settle ends a lease, without waiting: the hub hears of it before the next call.
func (l *Link) settle(_ context.Context, _ string, s rpc.Settlement) (rpc.None, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return rpc.None{}, errClosed
	}
	l.settleLocked(l.outbox.settleRefusals(s.Receipt, s.Carried), s.Carried)
	return rpc.None{}, nil
}

// survey hands a survey over without waiting: the hub has it before the next call.
// It returns what agents were waiting for when the hub last said.
func (l *Link) survey(_ context.Context, _ string, s team.Survey) ([]team.Awaited, error) {
	s, size, err := l.Filter.survey(s)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.piggyback.replaceSurvey(s, size)
	l.wakeSender()
	return relocate(l.piggyback.awaited, l.Filter.Local, l.Filter.files.restorePath), nil
}

// awaitWake waits out any outage.
func (l *Link) awaitWake(ctx context.Context, _ string, who team.Who) (bool, error) {
	const pollTimeout = 45 * time.Second // proxies end a request that is quiet for a minute
	who = l.Filter.Who(who)
	for {
		// The call that made the agent idle may still be in the outbox.
		connected, release, err := l.Connected(ctx)
		if err != nil {
			return false, err
		}
		poll, cancel := context.WithTimeout(connected, pollTimeout)
		due, err := rpc.AwaitWake.DoFor(poll, l.Client, l.Binding.Team, who)
		ended := poll.Err() != nil
		cancel()
		release()
		if err == nil {
			return due, nil
		}
		if !ended {
			l.PauseAfterFailure(ctx)
		}
	}
}

// identify returns, of this machine's agents, what the station knows them by.
func (l *Link) identify(ctx context.Context, _ string, who team.Who) (team.Who, error) {
	known, err := ask(ctx, l, rpc.Identify, l.Filter.Who(who))
	l.mu.Lock()
	defer l.mu.Unlock()
	known.Repository = l.Filter.Local(known.Repository)
	known.Checkout = l.Filter.Local(known.Checkout)
	return l.localAgents.restore(known, l.Machine), err
}

// publish fails at once during an outage, and queues nothing: a station publishes all its
// work again when it can follow the others' again.
func (l *Link) publish(ctx context.Context, _ string, u worksync.Update) ([]conflict.ID, error) {
	l.mu.Lock()
	usable := l.health.usable()
	problem := l.problemLocked()
	ctx, release := l.untilOutageLocked(ctx)
	l.mu.Unlock()
	defer release()
	if !usable {
		return nil, problem
	}
	missing, err := rpc.Publish.DoFor(ctx, l.Client, l.Binding.Team, l.Filter.update(u))
	if err != nil && transient(err) {
		l.checkHub()
	}
	return missing, err
}

// follow first waits for the end of any outage.
func (l *Link) follow(ctx context.Context, _ string, s worksync.Subscription, send func(worksync.News) error) error {
	connected, release, err := l.Connected(ctx)
	if err != nil {
		return err
	}
	defer release()
	filtered := worksync.Subscription{Source: l.Filter.source(s.Source), Have: s.Have}
	err = rpc.Follow.DoFor(connected, l.Client, l.Binding.Team, filtered, send)
	if connected.Err() == nil {
		l.checkHub()
	}
	return err
}
