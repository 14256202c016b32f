package team

import (
	"cmp"
	"slices"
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
	sum := Spend{s.Calls + r.Calls, s.Input + r.Input, s.Output + r.Output, s.Embedded + r.Embedded, cmp.Or(s.Cost, r.Cost)}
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

const hoursKept = 48

// A Trouble is a time when the rules took over from the model.
type Trouble struct {
	At    time.Time  `json:"at"`
	What  string     `json:"what"`
	Until *time.Time `json:"until,omitempty"`
}

// Consult records a consultation. If it met trouble, the rules first say all that
// they were withholding.
func (t *Team) Consult(c Consultation, now time.Time) []Event {
	return t.decide(now, func() {
		if t.seq == 0 || c.Through > t.seq { // the team has been forgotten meanwhile
			return
		}
		if c.Trouble != "" {
			t.releaseWithheld(t.seq)
		}
		t.recordPassed(c.Through)
		t.emit(Event{Kind: Consulted, Agent: Model, Consultation: &c})
	})
}

func (c *counsel) applyConsultation(k *Consultation, at time.Time) {
	c.Cursor = max(c.Cursor, k.Through)
	c.Withheld = slices.DeleteFunc(c.Withheld, func(w *withheld) bool { return w.Seq <= k.Through }) // the model has let them pass
	c.redactors = slices.DeleteFunc(c.redactors, func(r *Redactor) bool { return r.forgot.Seq <= k.Through })
	if k.Spend.Calls == 0 && k.Trouble == "" {
		return
	}
	start := at.Truncate(time.Hour)
	if n := len(c.Hours); n == 0 || start.After(c.Hours[n-1].Start) {
		c.Hours = lastN(append(c.Hours, Hour{Start: start}), hoursKept)
	}
	hour := &c.Hours[len(c.Hours)-1]
	if hour.Spend = hour.Plus(k.Spend); k.Trouble != "" {
		hour.Failures++
		c.Trouble = &Trouble{at, k.Trouble, k.Until}
	} else if c.Trouble != nil {
		c.Trouble = &Trouble{At: c.Trouble.At, What: c.Trouble.What}
	}
}

// resting reports whether the model is not to be asked about this team for now.
func (c *counsel) resting(now time.Time) bool {
	return c.Trouble != nil && c.Trouble.Until != nil && now.Before(*c.Trouble.Until)
}

func (c *counsel) thisHour(now time.Time) Spend {
	if n := len(c.Hours); n > 0 && now.Sub(c.Hours[n-1].Start) < time.Hour {
		return c.Hours[n-1].Spend
	}
	return Spend{}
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

// modelStatus returns nil if the hub has no model.
func (t *Team) modelStatus() *ModelStatus {
	if t.model == nil {
		return nil
	}
	const day = 24 * time.Hour
	m, c := t.model(), &t.counsel
	s := &ModelStatus{Name: m.Name, Mode: "scaffolded", Problem: m.Problem, Budget: m.Budget, Hour: c.thisHour(t.now), Hours: []Hour{}}
	if m.Decides {
		s.Mode = "agnostic"
	}
	if c.resting(t.now) {
		s.Problem = cmp.Or(s.Problem, c.Trouble.What)
	}
	if c.Trouble != nil && t.now.Sub(c.Trouble.At) < day {
		s.Trouble = c.Trouble
	}
	for _, h := range c.Hours {
		age := t.now.Sub(h.Start)
		if age < hoursKept*time.Hour {
			s.Hours = append(s.Hours, h)
		}
		if age < day {
			s.Day = s.Day.Plus(h.Spend)
		}
	}
	return s
}

func (k *Consultation) describe() string {
	if k.Trouble == "" {
		return ""
	}
	return "left the team to the rules: " + k.Trouble
}
