package team

import (
	"cmp"
	"time"
)

// A Verdict says what came of an alert that was delivered.
type Verdict string

// The verdicts.
const (
	ActedOn Verdict = "acted_on"
	Ignored Verdict = "ignored"
	Unclear Verdict = "unclear" // it asked for nothing, or what came of it cannot be seen
)

// A Judgement gives an alert its verdict, or another in place of the one it had.
type Judgement struct {
	Alert     Seq       `json:"alert"`
	Kind      AlertKind `json:"kind"`
	Delivered time.Time `json:"delivered"`
	Verdict   Verdict   `json:"verdict"`
	Grounds   string    `json:"grounds"`         // what the agent did, safe to print
	Model     string    `json:"model,omitempty"` // set if a model judged
	Was       Verdict   `json:"was,omitempty"`
}

// A Refinement is a model's verdict on an alert.
type Refinement struct {
	Alert   Seq
	Verdict Verdict
	Grounds string
	Model   string
}

// A Summary is an alert in a list. It holds nobody's words.
type Summary struct {
	ID        Seq        `json:"id"`
	Kind      AlertKind  `json:"kind"`
	To        Name       `json:"to"`
	With      []Name     `json:"with,omitempty"`
	About     string     `json:"about,omitempty"` // a target, or the id of a note or ticket
	Raised    time.Time  `json:"raised"`
	Delivered *time.Time `json:"delivered,omitempty"`
	Dropped   *time.Time `json:"dropped,omitempty"`
	PassedBy  string     `json:"passed_by,omitempty"` // the model that decided against it
	Tokens    int        `json:"tokens,omitempty"`    // as in [Said]
	Verdict   Verdict    `json:"verdict,omitempty"`
	Events    []Seq      `json:"events,omitempty"` // that delivered, dropped or judged it
}

// NewSummary summarises the alert of a [Raised] or [Passed] event.
func NewSummary(e Event) *Summary {
	al := e.Alert
	s := &Summary{ID: e.Seq, Kind: al.Kind, To: e.Agent, With: al.With, About: al.About(), Raised: e.At}
	if e.Kind == Passed {
		s.PassedBy = cmp.Or(e.Text, "a model")
	}
	return s
}

// Update applies an event that delivers, drops or judges the alert.
func (s *Summary) Update(e Event) {
	s.Events = append(s.Events, e.Seq)
	switch e.Kind {
	case Delivered:
		s.Delivered = new(e.At)
		s.Tokens = e.SaidOf(s.ID).Tokens
	case Dropped:
		s.Dropped = new(e.At)
	default:
		s.Verdict = e.Judgement.Verdict
	}
}

// A Stage is how far an alert has come.
type Stage string

// The stages of an alert.
const (
	StageWaiting   Stage = "waiting"   // for its agent's next call
	StageDelivered Stage = "delivered" // its verdict is still to come
	StageJudged    Stage = "judged"
	StageDropped   Stage = "dropped" // it was never said
	StagePassed    Stage = "passed"  // the model decided against it
)

// Stage says how far the alert has come.
func (s *Summary) Stage() Stage {
	switch {
	case s.PassedBy != "":
		return StagePassed
	case s.Verdict != "":
		return StageJudged
	case s.Delivered != nil:
		return StageDelivered
	case s.Dropped != nil:
		return StageDropped
	}
	return StageWaiting
}

// An Explanation is all that is known of one alert. Its text may quote a prompt.
type Explanation struct {
	Summary
	Stage    Stage    `json:"stage"`
	Text     string   `json:"text,omitempty"` // what was said or, if it is waiting, would be now
	Reason   Reason   `json:"reason"`
	Unsaid   string   `json:"unsaid,omitempty"`   // why there is no text
	Verdicts []Ruling `json:"verdicts,omitempty"` // the last one stands
}

// A Ruling is a verdict that an alert was given.
type Ruling struct {
	At      time.Time `json:"at"`
	Verdict Verdict   `json:"verdict"`
	Grounds string    `json:"grounds"`
	Model   string    `json:"model,omitempty"`
}
