package team

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"huddle/internal/fault"
	"huddle/internal/mask"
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

// RecentAlerts is how many of its latest alerts a team can list, and a model refine.
const RecentAlerts = 1_000

// A verdictbook holds what has come of a team's alerts. Its exported fields are part of a
// snapshot.
type verdictbook struct {
	Recent []*Summary          `json:"recent,omitempty"` // by id
	Debts  map[AlertKind]stamp `json:"debts,omitempty"`  // when each will have run off

	Buckets []*bucket `json:"buckets,omitempty"` // by time, then kind

	watched map[*agent]bool // those with alerts that await verdicts
	plain   map[*agent]bool // those for which the decision in progress has found one
}

func newVerdictbook() verdictbook {
	return verdictbook{watched: make(map[*agent]bool), plain: make(map[*agent]bool)}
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

// About returns the id of the alert's note or ticket, or else its target, if it has one.
func (al *Alert) About() string { return cmp.Or(al.ID, string(al.Target)) }

func summarise(e Event) *Summary {
	al := e.Alert
	s := &Summary{ID: e.Seq, Kind: al.Kind, To: e.Agent, With: al.With, About: al.About(), Raised: e.At}
	if e.Kind == Passed {
		s.PassedBy = cmp.Or(e.Text, "a model")
	}
	return s
}

// update applies an event that delivers, drops or judges the alert.
func (s *Summary) update(e Event) {
	switch s.Events = append(s.Events, e.Seq); e.Kind {
	case Delivered:
		s.Delivered, s.Tokens = new(e.At), e.SaidOf(s.ID).Tokens
	case Dropped:
		s.Dropped = new(e.At)
	default:
		s.Verdict = e.Judgement.Verdict
	}
}

// find returns a recent alert, or nil.
func (book *verdictbook) find(id Seq) *Summary {
	i, ok := slices.BinarySearchFunc(book.Recent, id, func(s *Summary, id Seq) int { return cmp.Compare(s.ID, id) })
	if !ok {
		return nil
	}
	return book.Recent[i]
}

// record applies an event to the list of recent alerts.
func (book *verdictbook) record(e *Event) {
	if e.IsAlert() {
		if !e.Alert.Known {
			book.Recent = append(book.Recent[max(len(book.Recent)+1-RecentAlerts, 0):], summarise(*e))
		}
		return
	}
	for _, id := range e.Alerts() {
		if s := book.find(id); s != nil {
			s.update(*e)
		}
	}
	if e.Kind == Judged {
		book.charge(e.Judgement, e.At)
		book.count(e.Judgement)
	}
}

// Alerts returns up to limit of the team's recent alerts, newest first. If of is
// not empty, they are those to that agent or about that note, ticket or target.
func (t *Team) Alerts(of string, limit int) []Summary {
	found := []Summary{}
	for _, s := range slices.Backward(t.verdicts.Recent) {
		if len(found) < limit && (of == "" || s.To.is(Name(of)) || strings.EqualFold(s.About, of)) {
			found = append(found, *s)
		}
	}
	return found
}

// A Refinement is a model's verdict on an alert.
type Refinement struct {
	Alert   Seq
	Verdict Verdict
	Grounds string
	Model   string
}

// Refine gives a recent alert a model's verdict in place of the rules'.
// A model has one say: it cannot refine a verdict twice.
func (t *Team) Refine(r Refinement, now time.Time) ([]Event, error) {
	const deliveryAndTwoVerdicts = 3
	s, grounds := t.verdicts.find(r.Alert), strings.TrimSpace(r.Grounds)
	switch {
	case r.Verdict != ActedOn && r.Verdict != Ignored && r.Verdict != Unclear:
		return nil, fault.New(fault.Invalid, "%s is not a verdict: give %s, %s or %s", quote(string(r.Verdict), MaxName), ActedOn, Ignored, Unclear)
	case grounds == "":
		return nil, fault.New(fault.Invalid, "a verdict needs grounds: say what the agent did")
	case s == nil:
		return nil, fault.New(fault.NotFound, "%d is not one of the team's last %d alerts", r.Alert, RecentAlerts)
	case s.Delivered == nil:
		return nil, fault.New(fault.Refused, "alert %d has not been delivered, so there is nothing to judge", r.Alert)
	case s.Verdict == "":
		return nil, fault.New(fault.Refused, "the agent still has time to act on alert %d: wait for the rules' verdict", r.Alert)
	case s.Verdict == r.Verdict:
		return nil, nil
	case len(s.Events) >= deliveryAndTwoVerdicts:
		return nil, fault.New(fault.Refused, "the verdict on alert %d has already been refined: leave it", r.Alert)
	}
	return t.decide(now, func() {
		t.emit(Event{Kind: Judged, Agent: s.To, Judgement: &Judgement{
			Alert: s.ID, Kind: s.Kind, Delivered: *s.Delivered, Verdict: r.Verdict, Was: s.Verdict,
			Grounds: quote(t.counsel.redact(mask.Secrets(grounds)), longQuote), Model: cmp.Or(r.Model, "a model"),
		}})
	}), nil
}
