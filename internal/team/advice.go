package team

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team/target"
)

// Model is the author of what the intermediary's model does. No agent's name has
// a space, so none can pass for it, and it has no authority over any.
const Model Name = "Huddle's model"

// The kinds of event that come of having a model.
const (
	Consulted  EventKind = "consult"  // Consultation
	Remembered EventKind = "memory"   // Text, Prompted: the model's memory is replaced
	Escalated  EventKind = "escalate" // ID, Text: the subject of a ticket that the model has opened
	Withheld   EventKind = "withhold" // Alert; Agent would have been its recipient
	Passed     EventKind = "pass"     // Alert, Text: a withheld alert that the model, named in Text, decided against
	Released   EventKind = "release"  // Seqs: withheld alerts that are the rules' again
)

// An Adviser is the hub's model, as things stand with it.
type Adviser struct {
	Name         string
	Decides      bool   // the agnostic mode: the rules of judgement hold back while it is up
	SharePrompts bool   // it may read text that is marked Prompted
	Budget       int    // tokens that it may spend on one team in an hour
	Problem      string // why it cannot be asked now; "" if it can
}

// Limits on what the model may do. Lengths are in bytes.
const (
	MaxAdvice = 600
	MaxMemory = 2_000

	maxAdviceEachHour  = 10 // alerts to one agent
	maxTicketsEachHour = 5
	maxSaidKept        = 2_000
)

// A counsel is what a team keeps of its dealings with the model. It is part of a
// snapshot.
type counsel struct {
	Cursor   Seq         `json:"cursor,omitempty"` // the events up to this have been dealt with
	Memory   string      `json:"memory,omitempty"`
	Prompted bool        `json:"prompted,omitempty"` // the memory was written with prompts in sight
	Forgot   Seq         `json:"forgot,omitempty"`   // the last event that forgot something
	Said     []saying    `json:"said,omitempty"`
	Withheld []*withheld `json:"withheld,omitempty"` // oldest first
	Hours    []Hour      `json:"hours,omitempty"`
	Trouble  *Trouble    `json:"trouble,omitempty"` // the latest

	// redactors are for what has been forgotten while the model may have had it in sight.
	redactors []*Redactor
}

// A saying is a subject that the model has raised with an agent, or in a ticket.
type saying struct {
	To      Name      `json:"to,omitempty"` // "" for a ticket
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// An Advice is one action of the model. One of Alert, Ticket and Memory is set.
type Advice struct {
	Through Seq // the last event that it had read
	Alert   *AdvisedAlert
	Ticket  *AdvisedTicket
	Memory  *string
}

// An AdvisedAlert is something that the model would tell an agent.
type AdvisedAlert struct {
	To      Name
	Kind    AlertKind     // [Overlap], [Duplicate] or [Context]
	With    Name          // the other agent; for a note, its author is taken
	Target  target.Target // of an overlap
	Note    string        // the note that a context alert hands over
	Against string        // another note, which that one contradicts
	Text    string
}

// An AdvisedTicket is an escalation that the model has noticed.
type AdvisedTicket struct {
	Source string // the id of the note that calls for it, or else the name of the agent that does
	To     Name   // "" has it routed
	Text   string
	Urgent bool
}

// Clean checks the model's words against the limits, and masks their secrets.
func (v Advice) Clean() (Advice, error) {
	var k cleaner
	if v.Alert != nil {
		al := *v.Alert
		al.To, al.With, al.Text = k.address(al.To), k.address(al.With), k.required("text", al.Text, MaxAdvice)
		al.Target, v.Alert = target.Parse(k.text("target", string(al.Target), MaxTarget)), &al
		if !al.Kind.advisable() {
			k.fail(fault.Invalid, "kind must be overlap, duplicate or context, not %s", quote(string(al.Kind), MaxName))
		}
	}
	if v.Ticket != nil {
		v.Ticket = &AdvisedTicket{k.required("source", v.Ticket.Source, MaxName), k.address(v.Ticket.To), k.required("text", v.Ticket.Text, MaxAdvice), v.Ticket.Urgent}
	}
	if v.Memory != nil {
		v.Memory = new(k.text("text", *v.Memory, MaxMemory))
	}
	return v, k.err
}

// advisable reports whether the model may raise or withhold alerts of this kind: they
// rest on judgement, and not on proof or on someone's wish to say them.
func (k AlertKind) advisable() bool { return k == Overlap || k == Duplicate || k == Context }

// Advise decides an action that has been through [Advice.Clean], and says what
// came of it in words for the model.
func (t *Team) Advise(v Advice, now time.Time) (outcome string, events []Event, err error) {
	events = t.decide(now, func() {
		switch {
		case v.Through > t.seq:
			err = fault.New(fault.NotFound, "the team has been forgotten")
		case v.Alert != nil:
			al := *v.Alert
			al.Text = t.counsel.redact(al.Text)
			outcome, err = t.adviseAlert(al)
		case v.Ticket != nil:
			k := *v.Ticket
			k.Text = t.counsel.redact(k.Text)
			outcome, err = t.adviseTicket(k)
		case v.Memory != nil && v.Through < t.counsel.Forgot: // it may have read what was forgotten
			err = fault.New(fault.Refused, "something has just been forgotten, so nothing of this batch can be remembered")
		case v.Memory != nil:
			if outcome = "Kept."; *v.Memory != t.counsel.Memory {
				t.emit(Event{Kind: Remembered, Agent: Model, Text: *v.Memory, Prompted: t.adviser().SharePrompts})
			}
		}
	})
	return outcome, events, err
}

func (t *Team) adviseAlert(v AdvisedAlert) (string, error) {
	a := t.agent(v.To)
	if a == nil || !t.reachable(a) {
		here := t.others(nil)
		return "", fault.New(fault.NotFound, "no agent called %s is here: there are %s", quote(string(v.To), MaxName), cmp.Or(list(namesOf(here), len(here), 12), "none"))
	}
	frame := t.frameAgent
	if v.Note != "" {
		frame = t.frameNote
	}
	al, err := frame(a, v)
	switch {
	case err != nil:
		return "", err
	case t.counsel.said(a.Name, al.Advised), v.Against == "" && t.told(a, &al):
		return "", fault.New(fault.Refused, "%s already knows of that: each thing is said once", a.Name)
	case t.counsel.saidSince(a.Name, t.now.Add(-time.Hour)) >= maxAdviceEachHour, len(a.Queue) >= MaxQueue/2:
		return "", fault.New(fault.Limit, "%s has had as many alerts as it may for now", a.Name)
	}
	m := t.adviser()
	al.Text, al.Prompted = v.Text, m.SharePrompts // its words may repeat a prompt's
	al.Why = &Reason{Rule: "model", Model: m.Name}
	t.raise(a, al)
	return fmt.Sprintf("%s will be told, as alert %d.", a.Name, t.seq), nil
}

// frameAgent makes an alert about what another agent is doing.
func (t *Team) frameAgent(a *agent, v AdvisedAlert) (Alert, error) {
	b := t.agent(v.With)
	switch {
	case b == nil || !t.live(b):
		return Alert{}, fault.New(fault.NotFound, "with must name another agent that is at work, and %s is not one", quote(string(v.With), MaxName))
	case kin(a, b):
		return Alert{}, fault.New(fault.Refused, "%s and %s are one agent, or an agent and its subagent", a.Name, b.Name)
	case v.Kind == Overlap && v.Target == "":
		return Alert{}, fault.New(fault.Invalid, "an overlap needs its target: the file or resource that both are changing")
	}
	al := Alert{Kind: v.Kind, With: []Name{b.Name}, Advised: fmt.Sprintf("%s:%s:%d:%d", v.Kind, b.Name, b.Stint, b.Intent.ID)}
	if v.Kind == Overlap {
		al.Target, al.Own = v.Target, v.Target
		for c := range t.claims.Overlapping(v.Target) {
			if c.agent == a && (al.Own == v.Target || c.Target < al.Own) {
				al.Own = c.Target
			}
		}
		al.Advised += ":" + v.Target.Key()
	}
	return al, nil
}

// frameNote makes an alert that hands over a note, or sets it against another.
func (t *Team) frameNote(a *agent, v AdvisedAlert) (Alert, error) {
	n, against := t.notes.byID[v.Note], t.notes.byID[v.Against]
	switch {
	case v.Kind != Context:
		return Alert{}, fault.New(fault.Invalid, "an alert about a note is of the kind context")
	case n == nil || v.Against != "" && (against == nil || against == n):
		return Alert{}, fault.New(fault.NotFound, "there is no such note: give an id such as n12, and another for against")
	case against == nil:
		return Alert{Kind: Context, With: []Name{n.author}, ID: n.id, Advised: fmt.Sprintf("%s:%d", n.id, a.Began)}, nil
	case n.author == a.Name: // show it the side that is not its own
		n, against = against, n
	}
	return Alert{Kind: Context, With: []Name{n.author}, ID: n.id, Advised: min(n.id, against.id) + ":" + max(n.id, against.id)}, nil
}

// told reports whether an agent has been told what an alert of judgement would
// tell it, or has no need to be.
func (t *Team) told(a *agent, al *Alert) bool {
	if al.Kind == Context {
		n := t.notes.byID[al.ID]
		return n != nil && a.knows(n)
	}
	if al.Kind == Duplicate {
		return slices.Contains(a.Told[duplicateTopic], t.duplicateOf(al))
	}
	b := t.agent(al.With[0])
	for topic, stints := range a.Told {
		if about, ok := strings.CutPrefix(topic, overlapTopic("")); ok && slices.Contains(stints, b.Stint) && target.Target(about).Overlaps(al.Target) {
			return true
		}
	}
	return false
}

func (t *Team) adviseTicket(v AdvisedTicket) (string, error) {
	var (
		subject, note string
		raiser        Name
	)
	if n := t.notes.byID[v.Source]; n != nil {
		subject, note, raiser = n.id, n.id, n.author
	} else if a := t.agent(Name(v.Source)); a != nil && t.reachable(a) {
		subject, raiser = string(a.Name)+":"+strconv.Itoa(int(max(a.Stint, a.Intent.ID))), a.Name
	} else {
		return "", fault.New(fault.NotFound, "source must be the id of a note or the name of an agent that is here, and %s is neither", quote(v.Source, MaxName))
	}
	switch {
	case t.counsel.said("", subject) || t.tickets.byNote[v.Source] != nil || t.hasTicketFor(v.Text, func(*Ticket) bool { return true }):
		return "", fault.New(fault.Refused, "there is already a ticket for that: each thing is said once")
	case t.counsel.saidSince("", t.now.Add(-time.Hour)) >= maxTicketsEachHour:
		return "", fault.New(fault.Limit, "you have opened the %d tickets that you may in an hour", maxTicketsEachHour)
	}
	var reply Reply
	r := TicketRequest{Text: v.Text, To: cmp.Or(v.To, t.bestPlaced(raiser, topicOf(v.Text, nil, &t.words))), Urgent: v.Urgent}
	if err := t.openTicket(&agent{Name: Model}, r, note, &reply); err != nil {
		return "", err
	}
	t.emit(Event{Kind: Escalated, Agent: Model, ID: reply.ID, Text: subject})
	return fmt.Sprintf("Opened %s, for %s.", reply.ID, list(reply.To, len(reply.To), crowd)), nil
}

// redact takes out of the model's words what was forgotten after it had begun its batch.
func (c *counsel) redact(text string) string {
	for _, r := range c.redactors {
		text = r.withoutRepeats(text)
	}
	return text
}

func (c *counsel) said(to Name, subject string) bool {
	return slices.ContainsFunc(c.Said, func(s saying) bool { return s.To == to && s.Subject == subject })
}

func (c *counsel) saidSince(to Name, since time.Time) (n int) {
	for _, s := range c.Said {
		if s.To == to && s.At.After(since) {
			n++
		}
	}
	return n
}

// apply notes what an event means for the model.
func (c *counsel) apply(e *Event) {
	switch {
	case e.Kind == Raised && e.Alert.Advised != "":
		c.Said = lastN(append(c.Said, saying{e.Agent, e.Alert.Advised, e.At}), maxSaidKept)
	case e.Kind == Escalated:
		c.Said = lastN(append(c.Said, saying{"", e.Text, e.At}), maxSaidKept)
	case e.Kind == Remembered:
		c.Memory, c.Prompted = e.Text, e.Prompted
	case e.Kind == Withheld:
		c.Withheld = append(c.Withheld, &withheld{e.Agent, queued{Alert: *e.Alert, Seq: e.Seq, At: e.At}})
	case e.Kind == Released:
		c.Withheld = slices.DeleteFunc(c.Withheld, func(w *withheld) bool { return slices.Contains(e.Seqs, w.Seq) })
	case e.Kind == Consulted:
		c.applyConsultation(e.Consultation, e.At)
	}
}

// adviceText words an alert of the model's, or returns "" if it is out of date.
func (t *Team) adviceText(q *queued) string {
	about := string(q.With[0])
	if q.Target != "" {
		about += " and " + Show(q.Target)
	}
	text := fmt.Sprintf("[%s] %s advises, about %s: %s", q.Kind, Model, about, fullStop(quote(q.Text, 2*MaxAdvice)))
	if q.ID != "" {
		if n := t.notes.byID[q.ID]; n != nil && q.Text != "" {
			return text + " " + t.noteLine(n, 2*longQuote)
		}
		return ""
	}
	if b := t.agent(q.With[0]); b == nil || !t.live(b) || max(b.Stint, b.Intent.ID) > q.Seq {
		return ""
	}
	return text + " If it is right, settle it with them: send_message."
}

// describeAdvice returns the end of the log's line for an alert of the model's.
func (al *Alert) describeAdvice() string {
	switch {
	case al.Advised == "":
		return ""
	case al.Text == "":
		return ", by " + string(Model)
	}
	return fmt.Sprintf(", by %s: %s", Model, quote(al.Text, 2*MaxAdvice))
}
