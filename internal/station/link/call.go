package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"huddle/internal/rpc"
	"huddle/internal/server/api"
	"huddle/internal/team"
)

// A callKind says what becomes of a call while the hub cannot be reached.
type callKind int

const (
	// A droppable call reports activity. It is queued, and the oldest gives way if there is no room.
	droppable callKind = iota

	// A durable call holds what someone wrote. It is on disk before it is sent, and is never dropped.
	durable

	// An immediate call is worth nothing without its answer, so it fails.
	immediate
)

func kindOf(c team.Call) callKind {
	switch {
	case c.Reads(), c.Forget != "",
		c.Ticket != nil && (c.Ticket.Action == team.TakeTicket || c.Ticket.Action == team.ReopenTicket),
		c.Outcome != nil: // the notifier has a queue of its own
		return immediate
	case c.Intent != nil, c.Note != nil, c.Message != nil, c.Ticket != nil:
		return durable
	}
	return droppable
}

// call makes a call on the team. It returns by ctx's deadline, and at once if the
// hub is known not to answer that soon; the reply then says that it is queued.
func (l *Link) call(ctx context.Context, _ string, r rpc.CallRequest) (team.Reply, error) {
	c := r.Call
	c.Who.Member = l.Binding.Member // so that it is checked as the hub will check it
	local, err := c.Clean()
	if err != nil {
		return team.Reply{}, err
	}
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, requestTimeout)
		defer cancel()
	}
	local.ID = cmp.Or(local.ID, rand.Text())
	c = l.Filter.call(ctx, local)
	agent := agentKey(c.Who)
	carry := c.Carry

	l.mu.Lock()
	if l.localAgents.record(agent, local) {
		l.wakeSender()
	}
	late := l.takeLateReplyLocked(agent, carry)
	l.mu.Unlock()
	if len(late.Alerts) > 0 {
		c.Carry = team.CarryNone
	}
	reply, err := l.dispatch(ctx, c)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.settleLocked(late.Receipt, false)
		return team.Reply{}, err
	}
	if reply.Hold != "" { // a hold's receipt covers nothing else
		l.settleLocked(late.Receipt, false)
	} else if len(late.Alerts) > 0 {
		reply.Alerts = late.Alerts
		reply.FromUser = late.FromUser
		reply.Outcomes = late.Outcomes
		reply.Waiting = late.Waiting
		reply.Receipt = late.Receipt
	}
	if c.Message != nil && reply.To == nil && !reply.Queued { // the hub had it already, and its first reply was lost
		reply.To = []team.Name{c.Message.To}
	}
	reply.Agent = l.localAgents.name(agent, cmp.Or(reply.Agent, late.Agent), local.Who)
	if carry == team.CarryAll && reply.Hold == "" && !c.Who.Person {
		l.outbox.deliverRefusals(agent, &reply, time.Now())
	}
	return l.Filter.reply(reply), nil
}

// dispatch takes a filtered call to the hub by the way that suits its kind.
func (l *Link) dispatch(ctx context.Context, c team.Call) (team.Reply, error) {
	switch kindOf(c) {
	case immediate:
		if err := l.catchUp(ctx); err != nil {
			return team.Reply{}, err
		}
		reply, refusal, err := l.callNow(ctx, c)
		if err != nil {
			return team.Reply{}, l.explain(err)
		}
		return reply, refusal
	case droppable:
		l.mu.Lock()
		direct := l.health.answersBy(ctx) && !l.outbox.behind()
		l.mu.Unlock()
		if !direct {
			break
		}
		// If it got there after all, the hub knows the queued one by its id.
		if reply, refusal, err := l.callNow(ctx, c); err == nil {
			return reply, refusal
		}
	case durable:
	}
	return l.queue(ctx, c)
}

// callNow sends a call past the outbox. It returns the hub's answer, yes or no, or
// else the error that kept it from giving one.
func (l *Link) callNow(ctx context.Context, c team.Call) (reply team.Reply, refusal, err error) {
	began := time.Now()
	answer, err := l.roundTrip(ctx, []team.Call{c})
	switch {
	case err != nil:
		l.mu.Lock()
		defer l.mu.Unlock()
		l.gaveUpLocked(ctx, began)
		return team.Reply{}, nil, err
	case answer.Failure != nil:
		return team.Reply{}, answer.Failure.Err(), nil
	}
	return answer.Replies[0], nil, nil
}

// queue puts a call in the outbox, and waits for its answer if that can come in time.
func (l *Link) queue(ctx context.Context, c team.Call) (team.Reply, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return team.Reply{}, errClosed
	}
	// A touch with no checkout was declared by its agent, and not seen by a hook.
	declaresTouch := slices.ContainsFunc(c.Touches, func(t team.Touch) bool { return t.Checkout == "" })
	explicit := kindOf(c) == durable || declaresTouch
	if l.health.state == api.LinkRevoked {
		return team.Reply{}, l.answerRevokedLocked(explicit)
	}
	began := time.Now()
	waits := l.health.answersBy(ctx)
	e, err := l.outbox.add(queuedForm(c), began, waits)
	if err != nil {
		return team.Reply{}, err
	}
	l.health.urgent = l.health.urgent || explicit || waits
	l.wakeSender()
	if waits && e.waiter == nil {
		w := &waiter{call: c}
		e.waiter = w
		l.waitLocked(ctx, func() bool { return w.answered || !l.health.usable() })
		e.waiter = nil
		if w.answered {
			return w.reply, w.refusal
		}
		if l.health.state == api.LinkRevoked && l.ctx.Err() == nil {
			l.outbox.remove(e)
			return team.Reply{}, l.answerRevokedLocked(explicit)
		}
		l.gaveUpLocked(ctx, began)
	}
	reply := team.Reply{Queued: true, Outage: !l.health.usable()}
	if explicit {
		reply.Answer = "Queued, and not yet delivered: the team's hub is not answering. " +
			"It will be sent once the hub does, so do not send it again."
	}
	return reply, nil
}

// answerRevokedLocked answers a call once the token has been revoked. What was only
// observed is dropped in silence, since the user is told once.
func (l *Link) answerRevokedLocked(explicit bool) error {
	if explicit {
		return l.problemLocked()
	}
	return nil
}

// gaveUpLocked notes a wait that its deadline ended. One that was short anyway, as
// when git has used a hook's time up, says nothing of the hub.
func (l *Link) gaveUpLocked(ctx context.Context, began time.Time) {
	const minWait = 100 * time.Millisecond
	if waited := time.Since(began); errors.Is(ctx.Err(), context.DeadlineExceeded) && waited >= minWait {
		l.health.tooSlow(waited, time.Now())
		l.wakeSender()
	}
}

// queuedForm returns what is worth keeping of a call whose caller has gone on. It
// holds no line of code: an edit can no longer be held, and a file can be read again.
func queuedForm(c team.Call) team.Call {
	c.Attempts = nil
	if c.Risk.Holds() { // the station has held the tool call by itself, so it touched nothing
		c.Risk = nil
		c.Touches = nil
	}
	c.Brief = false
	c.Stale = slices.Clone(c.Stale)
	for i := range c.Stale {
		c.Stale[i].Hunks = nil
	}
	return c
}
