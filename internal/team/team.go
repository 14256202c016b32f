package team

import (
	"cmp"
	"time"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// Default is the name of the team of those who name none and are in no repository.
const Default = "default"

// DefaultIntentTTL is the default of [Options.IntentTTL].
const DefaultIntentTTL = time.Hour

// Retention is how long expired activity is remembered. Notes, tickets and
// messages are kept until they are deleted.
const Retention = 30 * 24 * time.Hour

// Options tune the rules.
type Options struct {
	// IntentTTL is how long a touch lasts, and how long an agent may be quiet
	// before its intent expires. Zero means [DefaultIntentTTL].
	IntentTTL time.Duration

	// Sameness weighs the words of two intents. Zero means [match.Tuned].
	Sameness match.Weights

	// Model, if there is one, says how things stand with it. It must not block.
	Model func() Adviser
}

// A Team is the live state of agents that coordinate.
type Team struct {
	ttl      time.Duration
	sameness match.Weights
	model    func() Adviser
	seq      Seq
	opened   Seq // see [Opened]

	agents  map[string]*agent // by folded name; those that have gone, too
	present map[*agent]bool   // those that have not
	byKey   map[scopedKey]*agent
	named   map[string]int    // the last number given to each client's agents
	persons map[string]*agent // by member, of each that has been here; see [Team.personOf]

	claims    target.Tree[*claim]
	intents   match.Index[*agent]
	notes     notebook
	tickets   ticketbook
	letters   []Letter
	history   history
	conflicts conflictbook
	verdicts  verdictbook
	counsel   counsel
	private   privateNames
	postmarks map[string][]postmark // by member, the stream last heard from last
	words     match.Analyzer

	// These belong to the decision in progress.
	now       time.Time
	callID    string
	prompting bool // the call holds a prompt
	emitted   []Event
}

// New returns a team to which nothing has happened.
func New(opts Options) *Team {
	if opts.IntentTTL <= 0 {
		opts.IntentTTL = DefaultIntentTTL
	}
	return &Team{
		ttl:       opts.IntentTTL,
		sameness:  cmp.Or(opts.Sameness, match.Tuned()),
		model:     opts.Model,
		agents:    make(map[string]*agent),
		present:   make(map[*agent]bool),
		byKey:     make(map[scopedKey]*agent),
		named:     make(map[string]int),
		tickets:   ticketbook{byNote: make(map[string]*Ticket)},
		conflicts: newConflictbook(),
		persons:   map[string]*agent{"": {Name: Person}},
		verdicts:  newVerdictbook(),
		private:   privateNames{saved: make(map[PrivateName]bool)},
	}
}

// Seq returns the number of the last event applied.
func (t *Team) Seq() Seq { return t.seq }

// Do decides a call that has been through [Call.Clean]. The events that it
// returns have been applied, and must be stored even if there is an error: a
// refused call may still have introduced its caller.
func (t *Team) Do(c Call, now time.Time) (reply Reply, events []Event, err error) {
	events = t.decide(now, func() { reply, err = t.once(c) })
	return reply, events, err
}

func (t *Team) do(c Call) (Reply, error) {
	if c.Outcome != nil {
		return Reply{}, t.announce(c)
	}
	a, err := t.admit(c)
	if a == nil {
		return Reply{}, err
	}
	reply := Reply{Agent: a.Name}
	if id, done := a.recall(c.ID); done {
		reply.ID = id
	} else {
		t.weighCall(a, &c)
		t.callID, t.prompting = c.ID, c.Prompt != ""
		if err := t.act(a, c, &reply); err != nil {
			return Reply{}, err
		}
		t.callID = ""
	}
	if reply.Answer = t.read(a, c); c.Note != nil {
		reply.Answer = t.escalation(reply.ID)
	}
	if !c.Who.Person {
		t.findConflicts(a)
		t.releaseOverdue()
		t.deliver(a, c, &reply)
		t.settle(a, c, len(reply.Alerts) > 0)
	}
	return reply, nil
}

// act carries out the parts of a call that change the team.
func (t *Team) act(a *agent, c Call, reply *Reply) (err error) {
	held := t.hold(a, c.Attempts, reply)
	for _, s := range c.Stale {
		if !held || !s.amongAttempts(c.Attempts) {
			t.warnStale(a, s)
		}
	}
	switch {
	case held:
		return nil
	case c.Lost != "":
		t.emit(Event{Kind: Lost, Agent: a.Name, Loss: c.Lost})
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
func (t *Team) read(a *agent, c Call) string {
	switch {
	case c.Question != "":
		return t.answer(a, c.Question)
	case c.listsTickets():
		return t.listTickets()
	case c.Brief:
		return t.brief(a)
	}
	return ""
}

// Peek answers a call for which [Call.Reads] holds without any event, and so
// without alerts. It is for when nothing can be stored.
func (t *Team) Peek(c Call, now time.Time) Reply {
	t.now = now
	a := t.find(c.Who)
	if a == nil {
		a = new(agent)
	}
	return Reply{Agent: a.Name, Answer: t.read(a, c)}
}

// decide runs f at the given time and returns the events that it emitted.
func (t *Team) decide(now time.Time, f func()) []Event {
	t.now = now
	f()
	t.callID = ""
	t.pronounce()
	events := t.emitted
	t.emitted, t.prompting = nil, false
	return events
}

// emit numbers, applies and records an event. The first of a call carries the
// call's id.
func (t *Team) emit(e Event) {
	e.Seq, e.At = t.seq+1, t.now.Truncate(time.Millisecond).UTC()
	e.Call, t.callID = t.callID, ""
	t.Apply(e)
	t.emitted = append(t.emitted, e)
}
