package eventlog

import (
	"cmp"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/bounded"
	"huddle/internal/team/quote"
	"huddle/internal/team/redact"
	"huddle/internal/team/state"
)

// What a [Timeline] holds. Touches are counted apart, so that they crowd nothing out.
const (
	timelineEvents  = 400
	timelineTouches = 200
)

// A Timeline holds the latest events that are worth showing, in bounded memory. The
// zero value is empty.
type Timeline struct {
	last            team.Seq
	events, touches []Moment
}

// A Moment is one event of a [Timeline]. It is worded only if it is shown, and two that are equal give the
// same [team.Mark].
type Moment struct {
	event   *team.Event
	verdict team.Verdict
}

// Last returns the number of the last event that was added.
func (l *Timeline) Last() team.Seq { return l.last }

// Add takes in events that come in order, and that will not change. It skips those
// that it has had, and starts again at a team's first: the team has been forgotten.
func (l *Timeline) Add(events []team.Event) {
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

func (l *Timeline) add(e *team.Event) {
	l.last = e.Seq
	switch e.Kind {
	case team.Touched:
		l.touches = append(l.touches[max(len(l.touches)+1-timelineTouches, 0):], Moment{event: e})
	case team.Judged:
		l.Judge(e.Judgement.Alert, e.Judgement.Verdict)
	case team.Opened:
		for i, m := range l.events {
			l.events[i].event = new(Redacted(*m.event, e.Seq))
		}
	default:
		if e.Kind == team.Forgot {
			l.forget(redact.New(e))
		}
		if Describe(*e) != "" {
			held := *e // a copy, so that the caller's slice can be freed
			held.Words = ""
			l.events = bounded.Last(append(l.events, Moment{event: &held}), timelineEvents)
		}
	}
}

func (l *Timeline) forget(r *redact.Redactor) {
	for i, m := range l.events {
		if redacted, ok := r.Redact(*m.event); ok {
			l.events[i].event = &redacted
		}
	}
	l.events = slices.DeleteFunc(l.events, func(m Moment) bool { return m.event.Forgotten })
}

// Judge gives an alert its verdict, if the alert is held.
func (l *Timeline) Judge(alert team.Seq, v team.Verdict) {
	if i, ok := slices.BinarySearchFunc(
		l.events,
		alert,
		func(m Moment, seq team.Seq) int { return cmp.Compare(m.Seq(), seq) },
	); ok {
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
func (l *Timeline) Start() team.Seq {
	if len(l.events) < timelineEvents {
		return 0
	}
	return l.events[0].Seq()
}

// Seq returns the number of the moment's event.
func (m Moment) Seq() team.Seq { return m.event.Seq }

// Mark words the moment.
func (m Moment) Mark() team.Mark {
	e := m.event
	mark := team.Mark{
		Seq:   e.Seq,
		At:    e.At,
		Kind:  e.Kind,
		Agent: e.Author(),
		Text:  quote.Clip(headline(e), quote.Long),
		Acted: m.verdict == team.ActedOn,
	}
	switch {
	case e.Alert != nil:
		mark.Alert = e.Alert.Kind
		mark.With = bounded.First(e.Alert.With, state.MaxOthers)
	case e.To != "":
		mark.With = []team.Name{e.To}
	}
	return mark
}

// headline is [Describe] as a sentence, without the labels that a log is searched by.
func headline(e *team.Event) string {
	switch {
	case e.Kind == team.Raised:
		return alerts.Of(e.Alert.Kind).Headline(e.Alert) + describeAdvice(e.Alert)
	case e.Kind == team.Touched && e.Action == "edit":
		return "edited" + describeTargets(*e, " ")
	case e.Kind == team.Sent && !e.Directive:
		return "wrote " + Describe(*e)
	}
	return Describe(*e)
}
