package eventlog

import (
	"cmp"
	"slices"
	"strings"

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
	stage   team.Stage // of an alert that was raised
	verdict team.Verdict
}

// newMoment keeps a copy of an event, so that the slice that held it can be freed.
func newMoment(e team.Event) Moment {
	e.Words = ""
	m := Moment{event: &e}
	if e.Kind == team.Raised {
		m.stage = team.StageWaiting
	}
	return m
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
		l.SetOutcome(e.Judgement.Alert, team.StageJudged, e.Judgement.Verdict)
	case team.Delivered:
		l.endWaiting(e.Seqs, team.StageDelivered)
	case team.Dropped:
		l.endWaiting(e.Seqs, team.StageDropped)
	case team.Removed:
		l.dropAlertsTo(e.Agent)
	case team.Opened:
		for i, m := range l.events {
			l.events[i].event = new(Redacted(*m.event, e.Seq))
		}
	default:
		if e.Kind == team.Forgot {
			l.forget(redact.New(e))
		}
		if Describe(*e) != "" {
			l.events = bounded.Last(append(l.events, newMoment(*e)), timelineEvents)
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

// find returns the moment of an event, or nil if it is not held.
func (l *Timeline) find(seq team.Seq) *Moment {
	bySeq := func(m Moment, seq team.Seq) int { return cmp.Compare(m.Seq(), seq) }
	if i, ok := slices.BinarySearchFunc(l.events, seq, bySeq); ok {
		return &l.events[i]
	}
	return nil
}

// SetOutcome records how far an alert has come, and its verdict if it has one.
func (l *Timeline) SetOutcome(alert team.Seq, stage team.Stage, v team.Verdict) {
	if m := l.find(alert); m != nil {
		m.stage = stage
		m.verdict = v
	}
}

// Waits reports whether an alert is held, and is not known to have been delivered or dropped.
func (l *Timeline) Waits(alert team.Seq) bool {
	m := l.find(alert)
	return m != nil && m.stage == team.StageWaiting
}

// endWaiting moves those of some alerts that still wait to another stage.
func (l *Timeline) endWaiting(ids []team.Seq, stage team.Stage) {
	for _, id := range ids {
		if l.Waits(id) {
			l.SetOutcome(id, stage, "")
		}
	}
}

// dropAlertsTo drops the alerts that wait for an agent that has been removed.
func (l *Timeline) dropAlertsTo(agent team.Name) {
	for i, m := range l.events {
		if m.stage == team.StageWaiting && m.event.Agent == agent {
			l.events[i].stage = team.StageDropped
		}
	}
}

// Alerts returns the events that raised the alerts that are held.
func (l *Timeline) Alerts() (raised []team.Event) {
	for _, m := range l.events {
		if m.event.Kind == team.Raised {
			raised = append(raised, *m.event)
		}
	}
	return raised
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

// Mark words the moment, and cuts a long text short.
func (m Moment) Mark() team.Mark {
	mark := m.WholeMark()
	mark.Text = quote.Clip(mark.Text, quote.Long)
	return mark
}

// WholeMark words the moment in full.
func (m Moment) WholeMark() team.Mark {
	e := m.event
	mark := team.Mark{
		Seq:   e.Seq,
		At:    e.At,
		Kind:  e.Kind,
		Agent: e.Author(),
		Text:  headline(e),
		Acted: m.verdict == team.ActedOn,
	}
	if m.stage == team.StageWaiting || m.stage == team.StageDropped {
		mark.Stage = m.stage
		mark.Text = undelivered(mark.Text, m.stage)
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

// undelivered rewords an alert's headline if that says that its agent was told, as in "was warned of".
func undelivered(headline string, stage team.Stage) string {
	rest, wasTold := strings.CutPrefix(headline, "was ")
	switch {
	case !wasTold:
		return headline
	case stage == team.StageWaiting:
		return "is yet to be " + rest
	}
	return "was never " + rest
}
