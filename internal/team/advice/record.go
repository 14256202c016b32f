// Package advice keeps what a team knows of its dealings with the hub's model: how far it has read, what it
// has said and spent, and the alerts that await its decision.
package advice

import (
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/redact"
)

// A Record is what a team keeps of its dealings with the model. It is part of a snapshot.
type Record struct {
	Cursor   team.Seq        `json:"cursor,omitempty"` // the events up to this have been dealt with
	Memory   string          `json:"memory,omitempty"`
	Prompted bool            `json:"prompted,omitempty"` // the memory was written with prompts in sight
	Forgot   team.Seq        `json:"forgot,omitempty"`   // the last event that forgot something
	Said     []raisedSubject `json:"said,omitempty"`
	Withheld []*Withheld     `json:"withheld,omitempty"` // oldest first
	Hours    []team.Hour     `json:"hours,omitempty"`
	Trouble  *team.Trouble   `json:"trouble,omitempty"` // the latest

	// redactors are for what has been forgotten while the model may have had it in sight.
	Redactors []*redact.Redactor `json:"-"`
}

// A raisedSubject is a subject that the model has raised with an agent, or in a ticket.
type raisedSubject struct {
	To      team.Name `json:"to,omitempty"` // "" for a ticket
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// Redact takes out of the model's words what was forgotten after it had begun its batch.
func (c *Record) Redact(text string) string {
	for _, r := range c.Redactors {
		text = r.WithoutRepeats(text)
	}
	return text
}

// HasSaid reports whether the model has raised a subject with an agent or, for "", in a ticket.
func (c *Record) HasSaid(to team.Name, subject string) bool {
	return slices.ContainsFunc(c.Said, func(s raisedSubject) bool { return s.To == to && s.Subject == subject })
}

// SaidSince counts the subjects that the model has raised with an agent or, for "", in tickets.
func (c *Record) SaidSince(to team.Name, since time.Time) (n int) {
	for _, s := range c.Said {
		if s.To == to && s.At.After(since) {
			n++
		}
	}
	return n
}

// Apply records what an event means for the model.
func (c *Record) Apply(e *team.Event) {
	switch {
	case e.Kind == team.Raised && e.Alert.Advised != "":
		c.Said = bounded.Last(
			append(c.Said, raisedSubject{To: e.Agent, Subject: e.Alert.Advised, At: e.At}),
			team.MaxSaidKept,
		)
	case e.Kind == team.Escalated:
		c.Said = bounded.Last(append(c.Said, raisedSubject{To: "", Subject: e.Text, At: e.At}), team.MaxSaidKept)
	case e.Kind == team.Remembered:
		c.Memory = e.Text
		c.Prompted = e.Prompted
	case e.Kind == team.Withheld:
		c.Withheld = append(c.Withheld, &Withheld{Agent: e.Agent, Alert: *e.Alert, Seq: e.Seq, At: e.At})
	case e.Kind == team.Released:
		c.Withheld = slices.DeleteFunc(c.Withheld, func(w *Withheld) bool { return slices.Contains(e.Seqs, w.Seq) })
	case e.Kind == team.Consulted:
		c.applyConsultation(e.Consultation, e.At)
	}
}

// HoursKept is how many hours of the model's use a team remembers.
const HoursKept = 48

func (c *Record) applyConsultation(k *team.Consultation, at time.Time) {
	c.Cursor = max(c.Cursor, k.Through)
	// The model has read these, and chosen not to send them.
	c.Withheld = slices.DeleteFunc(c.Withheld, func(w *Withheld) bool { return w.Seq <= k.Through })
	c.Redactors = slices.DeleteFunc(c.Redactors, func(r *redact.Redactor) bool { return r.Forgot.Seq <= k.Through })
	if k.Spend.Calls == 0 && k.Trouble == "" {
		return
	}
	start := at.Truncate(time.Hour)
	if n := len(c.Hours); n == 0 || start.After(c.Hours[n-1].Start) {
		c.Hours = bounded.Last(append(c.Hours, team.Hour{Start: start}), HoursKept)
	}
	hour := &c.Hours[len(c.Hours)-1]
	hour.Spend = hour.Plus(k.Spend)
	if k.Trouble != "" {
		hour.Failures++
		c.Trouble = &team.Trouble{At: at, What: k.Trouble, Until: k.Until}
	} else if c.Trouble != nil {
		c.Trouble = &team.Trouble{At: c.Trouble.At, What: c.Trouble.What}
	}
}

// Paused reports whether the model is not to be asked about this team for now.
func (c *Record) Paused(now time.Time) bool {
	return c.Trouble != nil && c.Trouble.Until != nil && now.Before(*c.Trouble.Until)
}

// ThisHour returns what has been spent in the current hour.
func (c *Record) ThisHour(now time.Time) team.Spend {
	if n := len(c.Hours); n > 0 && now.Sub(c.Hours[n-1].Start) < time.Hour {
		return c.Hours[n-1].Spend
	}
	return team.Spend{}
}
