package team

import (
	"cmp"
	"slices"
	"time"
)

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

// IsAlert reports whether the event is an alert that [Team.Explain] can explain.
func (e *Event) IsAlert() bool { return (e.Kind == Raised || e.Kind == Passed) && !e.Forgotten }

// Alerts returns the ids of the alerts that the event raises, delivers, drops or judges.
func (e *Event) Alerts() []Seq {
	switch e.Kind {
	case Raised:
		return []Seq{e.Seq}
	case Delivered, Dropped:
		return e.Seqs
	case Judged:
		return []Seq{e.Judgement.Alert}
	default:
		return nil
	}
}

// Concerns reports whether an alert is one of [Event.Alerts].
func (e *Event) Concerns(alert Seq) bool { return slices.Contains(e.Alerts(), alert) }

// Trail returns the events that have concerned an alert since it was raised. It
// reports false if that is too long ago for the team to know, and the log must be read.
func (t *Team) Trail(raised Event) ([]Seq, bool) {
	if s := t.verdicts.find(raised.Seq); s != nil {
		return slices.Clone(s.Events), true
	}
	return nil, raised.Kind == Passed || raised.Alert.Known || t.waiting(raised) != nil
}

func (t *Team) waiting(raised Event) *queued {
	if a := t.agent(raised.Agent); a != nil {
		if i := slices.IndexFunc(a.Queue, func(q *queued) bool { return q.Seq == raised.Seq }); i >= 0 {
			return a.Queue[i]
		}
	}
	return nil
}

// Explain puts together an alert's [Raised] event and those that concern it.
func (t *Team) Explain(raised Event, trail []Event, now time.Time) Explanation {
	t.now = now
	x := Explanation{Summary: *summarise(raised), Reason: raised.Alert.Reason()}
	for _, e := range trail {
		if x.update(e); e.Kind == Delivered {
			x.Text = e.SaidOf(x.ID).Text
		} else if j := e.Judgement; j != nil {
			x.Verdicts = append(x.Verdicts, Ruling{e.At, j.Verdict, j.Grounds, j.Model})
		}
	}
	x.Stage = x.Summary.Stage()
	switch q := t.waiting(raised); {
	case x.PassedBy != "":
		x.Unsaid = "the rules left it to " + Show(x.PassedBy) + ", which decided against sending it"
	case x.Delivered != nil && raised.Alert.quotesRecord():
		if x.Text = t.requote(raised, *x.Delivered); x.Text == "" {
			x.Unsaid = "it quoted " + x.About + ", which has been forgotten"
		}
	case x.Delivered != nil && x.Text == "":
		x.Unsaid = "it read the same as another alert in that reply, or its words were not kept"
	case x.Delivered != nil:
	case x.Dropped != nil:
		x.Unsaid = "by the time it could be delivered, " + raised.Alert.outdated()
	case raised.Alert.Known:
		x.Stage, x.Unsaid = StageDropped, "the agent already knew enough"
	case q == nil:
		x.Stage, x.Unsaid = StageDropped, "the agent never came back for it"
	default:
		if x.Text = t.text(t.agent(x.To), q); x.Text == "" {
			x.Unsaid = "it is out of date, and will be dropped"
		}
	}
	return t.veil(x, raised)
}

// requote words an alert that [Alert.quotesRecord] as it was delivered, or returns ""
// if its note has been forgotten.
func (t *Team) requote(raised Event, delivered time.Time) string {
	t.now = delivered
	al, a := raised.Alert, cmp.Or(t.agent(raised.Agent), &agent{Name: raised.Agent})
	if al.Kind == TicketAlert && !al.Closing {
		return "[" + string(al.Kind) + "] " + t.tickets.get(al.ID).offerText(a)
	}
	return t.text(a, &queued{Alert: *al, Seq: raised.Seq, At: raised.At})
}
