package team

import (
	"slices"
	"time"
)

// Opened is the event by which a team that was its owner's alone gets members. They
// can read its state and its past, which hold what was never meant to leave the
// machine: prompts, and lines of files that are not shared. So the state forgets those,
// and the log is read through [Event.Veiled].
const Opened EventKind = "open"

// Open readies the team for a first member's token. It records nothing if the team has
// had members, and has overheard no prompt that it still holds.
func (t *Team) Open(now time.Time) []Event {
	return t.decide(now, func() {
		prompted := slices.ContainsFunc(t.roll(), func(a *agent) bool { return a.Intent.Prompted }) ||
			slices.ContainsFunc(t.history.jobs, func(j *job) bool { return j.Prompted })
		if prompted || t.seq > 0 && len(t.persons) == 1 {
			t.emit(Event{Kind: Opened})
		}
	})
}

// OpenedAt returns the team's last [Opened] event, or 0.
func (t *Team) OpenedAt() Seq { return t.opened }

func (t *Team) applyOpened(e Event) {
	t.opened = e.Seq
	for a := range t.present {
		if a.Intent.Prompted {
			t.applyIntent(a, Event{Reworded: true}) // which gives up its domain, and leaves no job
			t.intents.Remove(a)
			a.Intent = intent{}
		}
	}
	jobs := t.history.jobs
	t.history = history{}
	for _, j := range jobs {
		if j.Prompted {
			j.ID, j.Intent, j.Prompted = 0, "", false
		}
		if j.Intent != "" || j.Total > 0 {
			t.history.keep(j, &t.words)
		}
	}
}

// Veiled returns an event as it may be read in a team that was opened at a given event.
func (e Event) Veiled(opened Seq) Event {
	if e.Seq > opened {
		return e
	}
	if e.Said = nil; e.Prompted {
		e.Text = "(from a prompt)"
	}
	if e.Alert != nil {
		e.Alert = new(*e.Alert)
		if e.Alert.Prompted {
			e.Alert.Text = ""
		}
		if e.Alert.Change != nil {
			e.Alert.Change = new(*e.Alert.Change)
			e.Alert.Change.Excerpts = nil
		}
	}
	return e
}

// veil takes the quotations out of an alert from before the team was opened. A note,
// message or ticket was written to be read.
func (t *Team) veil(x Explanation, raised Event) Explanation {
	if raised.Seq < t.opened && !raised.Alert.quotesRecord() {
		x.Text = WithoutQuotes(x.Text)
	}
	return x
}
