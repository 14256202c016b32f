// Package rules decides what each call, survey and passing of time does to a team. It does no I/O, starts
// no goroutine and is handed the time.
//
// A [Team] changes only by applying events. [Team.Do] decides which events a call gives rise to, applies
// them and returns them to be stored. [Team.Apply] on the same events rebuilds the same state without
// consulting any rule. Alerts are events too, so changing a rule never rewrites the past. Leases, surveys
// and the exact time of an agent's last call are not stored.
package rules

import (
	"time"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/private"
	"huddle/internal/team/query"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// Options tune the rules.
type Options = state.Options

// A Team is a group of agents that coordinate. It is not safe for concurrent use, even by readers.
type Team struct {
	state   *state.State
	watcher *verdict.Watcher
	private private.Names
	offsets map[string][]streamOffset // by member; the stream that was last heard from is last

	// These belong to the decision in progress.
	call      team.Call // the kinds of alert are handed this copy, which saves an allocation for each call
	callID    string
	prompting bool // the call holds a prompt
	emitted   []team.Event
}

// New returns a team to which nothing has happened.
func New(opts Options) *Team {
	st := state.New(opts)
	criteriaOf := func(kind team.AlertKind) verdict.Criteria { return alerts.Of(kind) }
	return &Team{state: st, watcher: verdict.NewWatcher(st, criteriaOf)}
}

// At returns the team's state as of a time, for packages such as view to read. The caller must not change
// it, nor use it after the team's next method call.
func (t *Team) At(now time.Time) *state.State {
	t.state.Now = now
	return t.state
}

// Seq returns the number of the last event applied.
func (t *Team) Seq() team.Seq { return t.state.Seq }

// Do decides a call that has been through [team.Call.Clean]. The events that it
// returns have been applied, and must be stored even if there is an error: a
// refused call may still have introduced its caller.
func (t *Team) Do(c team.Call, now time.Time) (reply team.Reply, events []team.Event, err error) {
	events = t.decide(now, func() { reply, err = t.doOnce(c) })
	return reply, events, err
}

func (t *Team) do(c team.Call) (team.Reply, error) {
	if c.Outcome != nil {
		return team.Reply{}, t.announceOutcome(c)
	}
	a, err := t.admit(c)
	if a == nil {
		return team.Reply{}, err
	}
	t.call = c
	reply := team.Reply{Agent: a.Name}
	if id, done := a.Recall(c.ID); done {
		reply.ID = id
	} else {
		t.watcher.WeighCall(a, &t.call)
		t.callID = c.ID
		t.prompting = c.Prompt != ""
		if err := t.act(a, c, &reply); err != nil {
			return team.Reply{}, err
		}
		t.callID = ""
	}
	reply.Answer = read(t.state, a, c)
	if c.Note != nil {
		reply.Answer = escalationNotice(t.state, reply.ID)
	}
	if c.Message != nil {
		reply.Answer = stalledNotice(t.state, reply.To)
	}
	if !c.Who.Person {
		for _, found := range alerts.Detect(t.state, a, &t.call) {
			t.raise(found.To, found.Alert)
		}
		t.releaseOverdue()
		t.deliver(a, c, &reply)
		t.updateState(a, c, len(reply.Alerts) > 0)
		if c.Stop != nil {
			t.recordStop(a, c.Stop)
		}
	}
	return reply, nil
}

// act carries out the parts of a call that change the team.
func (t *Team) act(a *state.Agent, c team.Call, reply *team.Reply) (err error) {
	held := t.hold(a, reply)
	for _, v := range c.Vanished {
		t.raise(a, alerts.Lost(t.state, v))
	}
	for _, s := range c.Stale {
		if held && s.AmongAttempts(c.Attempts) { // the hold says it already
			continue
		}
		if al, ok := alerts.Stale(t.state, a, s); ok {
			t.raise(a, al)
		}
	}
	switch {
	case held:
		return nil
	case c.Lost != "":
		t.emit(team.Event{Kind: team.Lost, Agent: a.Name, Loss: c.Lost})
	case c.Intent != nil:
		t.intend(a, *c.Intent)
	case c.Prompt != "":
		t.prompt(a, c.Prompt)
	case c.Note != nil:
		reply.ID, err = t.share(a, *c.Note)
	case c.Message != nil:
		reply.To, err = t.send(a, c.Who, *c.Message)
	case c.Ticket != nil:
		err = t.handleTicket(a, *c.Ticket, reply)
	case c.Forget != "":
		reply.ID, err = t.forget(a, c)
	}
	for _, touch := range c.Touches {
		t.touch(a, touch)
	}
	return err
}

// read answers the parts of a call that only look.
func read(st *state.State, a *state.Agent, c team.Call) string {
	switch {
	case c.Question != "":
		return query.Answer(st, a, c.Question)
	case c.ListsTickets():
		return query.ListTickets(st)
	case c.Brief:
		return query.Brief(st, a)
	}
	return ""
}

// Peek answers a call for which [team.Call.Reads] holds without any event, and so
// without alerts. It is for when nothing can be stored.
func (t *Team) Peek(c team.Call, now time.Time) team.Reply {
	t.state.Now = now
	a := t.state.Find(c.Who)
	if a == nil {
		a = new(state.Agent)
	}
	return team.Reply{Agent: a.Name, Answer: read(t.state, a, c)}
}

// decide runs f at the given time and returns the events that it emitted.
func (t *Team) decide(now time.Time, f func()) []team.Event {
	t.state.Now = now
	f()
	t.callID = ""
	t.emitVerdicts()
	events := t.emitted
	t.emitted = nil
	t.call = team.Call{}
	t.prompting = false
	return events
}

// emit numbers, applies and records an event. The first of a call carries the
// call's id.
func (t *Team) emit(e team.Event) {
	e.Seq = t.state.Seq + 1
	e.At = t.state.Now.Truncate(time.Millisecond).UTC()
	e.Call = t.callID
	t.callID = ""
	t.Apply(e)
	t.emitted = append(t.emitted, e)
}

// Empty reports whether every agent has gone.
func (t *Team) Empty() bool { return len(t.state.Present) == 0 }
