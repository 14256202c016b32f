package team

import (
	"cmp"
	"time"
)

// A Consultation records a call to the model, the end of a batch of events, or both.
type Consultation struct {
	Through Seq   `json:"through,omitempty"` // the events up to this have been dealt with; 0 if the batch goes on
	Spend   Spend `json:"spend"`

	// Trouble, if set, is why the rules have taken over the batch. It is safe to print.
	Trouble string     `json:"trouble,omitempty"`
	Until   *time.Time `json:"until,omitempty"` // when the model will be asked again, if not at once
}

// A Spend is what has been used of the model.
type Spend struct {
	Calls    int      `json:"calls"`
	Input    int      `json:"input_tokens"`
	Output   int      `json:"output_tokens"`
	Embedded int      `json:"embedded_tokens,omitempty"`
	Cost     *float64 `json:"cost,omitempty"` // at the prices set at the time; nil if none was
}

// Tokens returns what counts against a budget.
func (s Spend) Tokens() int { return s.Input + s.Output + s.Embedded }

// Plus returns the sum of two spends.
func (s Spend) Plus(r Spend) Spend {
	sum := Spend{
		Calls:    s.Calls + r.Calls,
		Input:    s.Input + r.Input,
		Output:   s.Output + r.Output,
		Embedded: s.Embedded + r.Embedded,
		Cost:     cmp.Or(s.Cost, r.Cost),
	}
	if s.Cost != nil && r.Cost != nil {
		sum.Cost = new(*s.Cost + *r.Cost)
	}
	return sum
}

// An Hour is one hour, by the clock in UTC, of a team's use of the model.
type Hour struct {
	Start time.Time `json:"start"`
	Spend
	Failures int `json:"failures,omitempty"` // the times that the rules took over
}

// A Trouble records that the model could not handle a batch of events, so the rules decided it alone.
type Trouble struct {
	At    time.Time  `json:"at"`
	What  string     `json:"what"`
	Until *time.Time `json:"until,omitempty"`
}

// ModelStatus is the model's part in a team, at a glance.
type ModelStatus struct {
	Name    string   `json:"name"`
	Mode    string   `json:"mode"`              // scaffolded or agnostic
	Problem string   `json:"problem,omitempty"` // why the rules are on their own now
	Trouble *Trouble `json:"trouble,omitempty"` // the last time that they took over, if within a day

	Budget int    `json:"tokens_per_hour"`
	Hour   Spend  `json:"this_hour"`
	Day    Spend  `json:"last_day"`
	Hours  []Hour `json:"hours"` // those of the last 48 in which it was used, oldest first
}
