package team

import (
	"fmt"
	"time"

	"huddle/internal/team/quote"
	"huddle/internal/team/target"
)

// The kinds of event that come of having a model.
const (
	Consulted  EventKind = "consult"  // Consultation
	Remembered EventKind = "memory"   // Text, Prompted: the model's memory is replaced
	Escalated  EventKind = "escalate" // ID, Text: the subject of a ticket that the model has opened
	Withheld   EventKind = "withhold" // Alert; Agent would have been its recipient
	Passed     EventKind = "pass"     // Alert, Text: a withheld alert that the model, named in Text, decided against
	Released   EventKind = "release"  // Seqs: withheld alerts that are the rules' again
)

// An Adviser describes the hub's model and its current condition.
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

	MaxAdviceEachHour  = 10 // alerts to one agent
	MaxTicketsEachHour = 5
	MaxSaidKept        = 2_000
)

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
		al.To = k.address(al.To)
		al.With = k.address(al.With)
		al.Text = k.required("text", al.Text, MaxAdvice)
		al.Target = target.Parse(k.text("target", string(al.Target), MaxTarget))
		v.Alert = &al
	}
	if v.Ticket != nil {
		v.Ticket = &AdvisedTicket{
			Source: k.required("source", v.Ticket.Source, MaxName),
			To:     k.address(v.Ticket.To),
			Text:   k.required("text", v.Ticket.Text, MaxAdvice),
			Urgent: v.Ticket.Urgent,
		}
	}
	if v.Memory != nil {
		v.Memory = new(k.text("text", *v.Memory, MaxMemory))
	}
	return v, k.err
}

// MaxWithholding is how long a rule's alert waits for the model's decision. It is
// then raised after all, whatever has become of the model or of the hub.
const MaxWithholding = 30 * time.Second

// News says how soon the model should hear of an event.
type News int

// The weights of news.
const (
	NoNews    News = iota // the model's own doings, deliveries, signs of life, and what it may not read
	MinorNews             // an edit, of which there are many
	MajorNews
)

// MaxNewsAge is how long news waits for a model that is down or out of budget.
const MaxNewsAge = 2 * time.Hour

// News weighs an event for a model that may or may not read prompts.
func (e *Event) News(sharePrompts bool) News {
	switch {
	case e.Agent == Model, e.Forgotten, e.Prompted && !sharePrompts:
		return NoNews
	case e.Kind == Touched && !e.Reading:
		return MinorNews
	case e.Kind == Intended,
		e.Kind == Shared,
		e.Kind == Sent,
		e.Kind == TicketOpened,
		e.Kind == Conflicted && !e.Conflict.Minor,
		e.Kind == Withheld:
		return MajorNews
	}
	return NoNews
}

// A ModelInput is all that the model is told of a batch of events. Everyone's words in it are quoted, and it
// has nothing marked Prompted unless prompts are shared. Package modelinput is the only way from a team to the
// model.
type ModelInput struct {
	Through Seq    // the last event of the batch
	Text    string // "" if there is nothing to ask about
	Stale   bool   // some news was too old to be worth asking about
	Alone   bool   // there is news, but no second agent for it to matter to

	// Fresh holds the batch's intents and notes, and Known those that they might
	// bear on, for a comparison by meaning.
	Fresh, Known []Passage
}

// A Passage is an intent or a note.
type Passage struct {
	Agent Name
	Note  string // its id; "" for an intent
	Text  string
}

// Line attributes and quotes a passage.
func (p Passage) Line() string {
	if p.Note == "" {
		return fmt.Sprintf("%s's intent %s", p.Agent, quote.Text(p.Text, quote.Long))
	}
	return fmt.Sprintf("%s's note %s %s", p.Agent, p.Note, quote.Text(p.Text, quote.Long))
}

// A Backlog says how far the model has read a team's events, and what it has spent.
type Backlog struct {
	Cursor, Last Seq // it has dealt with the events up to one, and the team has had those up to the other
	Spent        int // tokens, this hour
	Withheld     int // alerts that await its decision
}

// An Inquiry is the model's own question. The zero value asks for the whole team.
type Inquiry struct {
	Agent  Name   // all about one agent
	Search string // the notes, tickets and earlier work that match words or ids
}

// A NearMiss is an alert that a rule nearly raised, and so worth a second opinion.
type NearMiss struct {
	Kind  AlertKind `json:"kind"`  // [Duplicate], [Context], or [TicketAlert] for a note that may call for help
	Agent Name      `json:"agent"` // who would have been told; for a ticket, who would have opened it
	With  Name      `json:"with"`  // whose intent or note it is
	Note  string    `json:"note,omitempty"`

	Text     string `json:"text"`               // of that intent or note, cut short
	Prompted bool   `json:"prompted,omitempty"` // Text or the agent's own intent is from a prompt: see [Event.Prompted]

	Score     float64 `json:"score"`
	Threshold float64 `json:"threshold"`
}
