package rules

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/advice"
	"huddle/internal/team/alerts"
	"huddle/internal/team/state"
)

const maxWithheld = 100

// withhold keeps back a rule's alert for the model to decide on, if the model decides, is up, and may read
// what the alert rests on. It reports whether it has. The model is not asked for an agent that works alone.
func (t *Team) withhold(a *state.Agent, al team.Alert) bool {
	if t.state.Model == nil || al.Advised != "" || al.Known {
		return false
	}
	kind, ok := alerts.Of(al.Kind).(alerts.Advisable)
	if !ok || !kind.Withholdable(&al) {
		return false
	}
	model := t.state.Model()
	record := &t.state.Advice
	deciding := model.Decides && model.Problem == "" && !record.Paused(t.state.Now)
	if !deciding || len(record.Withheld) >= maxWithheld || t.state.Alone(a) {
		return false
	}
	if !model.SharePrompts && kind.RestsOnPrompt(t.state, a, &al, t.prompting) {
		return false
	}
	repeats := func(w *advice.Withheld) bool {
		return w.Agent == a.Name && sameSubject(&w.Alert, &al) && isCurrent(t.state, a, w)
	}
	if !slices.ContainsFunc(record.Withheld, repeats) {
		t.emit(team.Event{Kind: team.Withheld, Agent: a.Name, Alert: new(al)})
	}
	return true
}

func sameSubject(a, b *team.Alert) bool {
	return a.Kind == b.Kind && a.With[0] == b.With[0] && a.ID == b.ID && a.Target == b.Target
}

// isCurrent reports whether a withheld alert still has something to say.
func isCurrent(st *state.State, a *state.Agent, w *advice.Withheld) bool {
	return alerts.Text(st, a, &state.Queued{Alert: w.Alert, Seq: w.Seq, At: w.At}) != ""
}

// releaseOverdue raises the alerts that have waited too long for the model.
func (t *Team) releaseOverdue() {
	if held := t.state.Advice.Withheld; len(held) > 0 && t.state.Now.Sub(held[0].At) >= team.MaxWithholding {
		t.releaseWithheld(t.state.Seq)
	}
}

// releaseWithheld raises the alerts that were withheld up to an event, but for
// those that have been said since, or are out of date.
func (t *Team) releaseWithheld(through team.Seq) {
	var (
		due  []*advice.Withheld
		seqs []team.Seq
	)
	for _, w := range t.state.Advice.Withheld {
		if w.Seq <= through {
			due = append(due, w)
			seqs = append(seqs, w.Seq)
		}
	}
	if len(due) == 0 {
		return
	}
	t.emit(team.Event{Kind: team.Released, Seqs: seqs})
	for _, w := range due {
		if stillUnsaid(t.state, w) {
			t.emitRaised(t.state.Agent(w.Agent), w.Alert)
		}
	}
}

// recordPassed records the alerts, withheld up to an event, that the model has read and not sent.
func (t *Team) recordPassed(through team.Seq) {
	for _, w := range t.state.Advice.Withheld {
		if w.Seq <= through && stillUnsaid(t.state, w) {
			t.emit(team.Event{Kind: team.Passed, Agent: w.Agent, Alert: new(w.Alert), Text: t.state.Adviser().Name})
		}
	}
}

// stillUnsaid reports whether a withheld alert would tell its agent something now.
func stillUnsaid(st *state.State, w *advice.Withheld) bool {
	a := st.Agent(w.Agent)
	kind, ok := alerts.Of(w.Alert.Kind).(alerts.Advisable)
	if !ok || a == nil || !st.Reachable(a) {
		return false
	}
	return kind.Releasable(st, a, &w.Alert) && isCurrent(st, a, w) && !kind.Told(st, a, &w.Alert)
}
