package team

import (
	"cmp"
	"slices"
	"time"
)

// What a [Timeline] holds. Touches are counted apart, so that they crowd nothing out.
const (
	timelineEvents  = 400
	timelineTouches = 200
)

// A Timeline holds the latest events that are worth showing, in bounded memory. The
// zero value is empty.
type Timeline struct {
	last            Seq
	events, touches []Moment
}

// A Moment is one event of a [Timeline]. It is worded only if it is shown, and two
// that are equal give the same [Mark].
type Moment struct {
	event   *Event
	verdict Verdict
}

// A Mark is a [Moment] as a dashboard shows it.
type Mark struct {
	Seq   Seq       `json:"seq"`
	At    time.Time `json:"at"`
	Kind  EventKind `json:"kind"`
	Agent string    `json:"agent"`
	With  []Name    `json:"with,omitempty"` // an alert's other parties, or an address
	Text  string    `json:"text"`
	Alert AlertKind `json:"alert,omitempty"`
	Acted bool      `json:"acted,omitempty"`
}

// Notable reports whether a person who is watching should see such an event at once.
// The others are agents going about their work, and the alerts that come of it.
func (k EventKind) Notable() bool {
	return slices.Contains([]EventKind{
		Conflicted, Resolved, Shared, Forgot, Sent, Dismissed, TicketOpened, TicketRouted, TicketTaken, TicketClosed,
	}, k)
}

// Last returns the number of the last event that was added.
func (l *Timeline) Last() Seq { return l.last }

// Add takes in events that come in order, and that will not change. It skips those
// that it has had, and starts again at a team's first: the team has been forgotten.
func (l *Timeline) Add(events []Event) {
	for i := range events {
		switch e := &events[i]; {
		case e.Seq == 1:
			*l = Timeline{}
			l.add(e)
		case e.Seq > l.last:
			l.add(e)
		}
	}
}

func (l *Timeline) add(e *Event) {
	switch l.last = e.Seq; e.Kind {
	case Touched:
		l.touches = append(l.touches[max(len(l.touches)+1-timelineTouches, 0):], Moment{event: e})
	case Judged:
		l.Judge(e.Judgement.Alert, e.Judgement.Verdict)
	case Opened:
		for i, m := range l.events {
			l.events[i].event = new(m.event.Veiled(e.Seq))
		}
	default:
		if e.Kind == Forgot {
			l.forget(NewRedactor(e))
		}
		if e.Describe() != "" {
			l.events = append(l.events[max(len(l.events)+1-timelineEvents, 0):], Moment{event: new(*e)}) // a copy, which pins no neighbours
			l.events[len(l.events)-1].event.Words = ""
		}
	}
}

func (l *Timeline) forget(r *Redactor) {
	for i, m := range l.events {
		if redacted, ok := r.Redact(*m.event); ok {
			l.events[i].event = &redacted
		}
	}
	l.events = slices.DeleteFunc(l.events, func(m Moment) bool { return m.event.Forgotten })
}

// Judge gives an alert its verdict, if the alert is held.
func (l *Timeline) Judge(alert Seq, v Verdict) {
	if i, ok := slices.BinarySearchFunc(l.events, alert, func(m Moment, seq Seq) int { return cmp.Compare(m.Seq(), seq) }); ok {
		l.events[i].verdict = v
	}
}

// Moments returns what is held, in order.
func (l *Timeline) Moments() []Moment {
	all := slices.Concat(l.events, l.touches)
	slices.SortFunc(all, func(a, b Moment) int { return cmp.Compare(a.Seq(), b.Seq()) })
	return all
}

// Start returns the first event that is held, if earlier ones have been let go for
// want of room, and otherwise 0. Touches do not count.
func (l *Timeline) Start() Seq {
	if len(l.events) < timelineEvents {
		return 0
	}
	return l.events[0].Seq()
}

// Seq returns the number of the moment's event.
func (m Moment) Seq() Seq { return m.event.Seq }

// Mark words the moment.
func (m Moment) Mark() Mark {
	e := m.event
	mark := Mark{Seq: e.Seq, At: e.At, Kind: e.Kind, Agent: e.Author(), Text: clip(e.headline(), longQuote), Acted: m.verdict == ActedOn}
	switch {
	case e.Alert != nil:
		mark.Alert, mark.With = e.Alert.Kind, firstN(e.Alert.With, crowd)
	case e.To != "":
		mark.With = []Name{e.To}
	}
	return mark
}

// headline is [Event.Describe] as a sentence, without the labels that a log is searched by.
func (e *Event) headline() string {
	switch {
	case e.Kind == Raised:
		return e.Alert.headline() + e.Alert.describeAdvice()
	case e.Kind == Touched && e.Action == "edit":
		return "edited" + e.targets(" ")
	case e.Kind == Sent && !e.Directive:
		return "wrote " + e.Describe()
	}
	return e.Describe()
}

func (al *Alert) headline() string {
	var with, in string
	others := list(al.With, len(al.With), crowd)
	if others != "" {
		with = " with " + others
	}
	if al.Target != "" {
		in = " in " + Show(al.Target)
	}
	switch {
	case al.Held:
		return "was held back from a conflict" + with + in
	case al.Kind == ConflictAlert:
		return "was warned of a conflict" + with + in
	case al.Kind == Overlap:
		return "was warned of an overlap" + with + in
	case al.Kind == Duplicate:
		return "may be doing the same work as " + others
	case al.Kind == StaleAlert:
		return "was warned that " + Show(al.Target) + " has changed since it was read"
	case al.Kind == Cleared:
		return "was told that the way is clear" + in
	case al.ID != "":
		return "was handed note " + al.ID + " from " + others
	}
	return "was told of the work of " + others
}
