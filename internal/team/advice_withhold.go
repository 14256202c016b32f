package team

import (
	"slices"
	"time"
)

// MaxWithholding is how long a rule's alert waits for the model's decision. It is
// then raised after all, whatever has become of the model or of the hub.
const MaxWithholding = 30 * time.Second

const maxWithheld = 100

// A withheld alert is one that a rule would have raised, had the model not been
// the one to decide.
type withheld struct {
	Agent Name `json:"agent"`
	queued
}

func (t *Team) adviser() Adviser {
	if t.model == nil {
		return Adviser{}
	}
	return t.model()
}

// withhold keeps back a rule's alert of judgement if the model decides, is up,
// and may read what the alert rests on. It reports whether it has.
func (t *Team) withhold(a *agent, al Alert) bool {
	if t.model == nil || !al.Kind.advisable() || al.Advised != "" || al.Known || al.Done != nil { // the model speaks only of work under way
		return false
	}
	m, c := t.model(), &t.counsel
	if !m.Decides || m.Problem != "" || c.resting(t.now) || len(c.Withheld) >= maxWithheld || !m.SharePrompts && t.restsOnPrompt(a, &al) {
		return false
	}
	if !slices.ContainsFunc(c.Withheld, func(w *withheld) bool {
		return w.Agent == a.Name && w.Kind == al.Kind && w.With[0] == al.With[0] && w.ID == al.ID && w.Target == al.Target && t.text(a, &w.queued) != ""
	}) {
		t.emit(Event{Kind: Withheld, Agent: a.Name, Alert: new(al)})
	}
	return true
}

func (t *Team) restsOnPrompt(a *agent, al *Alert) bool {
	return al.Kind != Overlap && (t.prompting || al.Prompted || a.Intent.Prompted || al.Kind == Duplicate && t.agent(al.With[0]).Intent.Prompted)
}

// releaseOverdue raises the alerts that have waited too long for the model.
func (t *Team) releaseOverdue() {
	if held := t.counsel.Withheld; len(held) > 0 && t.now.Sub(held[0].At) >= MaxWithholding {
		t.releaseWithheld(t.seq)
	}
}

// releaseWithheld raises the alerts that were withheld up to an event, but for
// those that have been said since, or are out of date.
func (t *Team) releaseWithheld(through Seq) {
	var (
		due  []*withheld
		seqs []Seq
	)
	for _, w := range t.counsel.Withheld {
		if w.Seq <= through {
			due, seqs = append(due, w), append(seqs, w.Seq)
		}
	}
	if len(due) == 0 {
		return
	}
	t.emit(Event{Kind: Released, Seqs: seqs})
	for _, w := range due {
		if t.stillUnsaid(w) {
			t.emitRaised(t.agent(w.Agent), w.Alert)
		}
	}
}

// recordPassed records the alerts, withheld up to an event, that the model has read and not sent.
func (t *Team) recordPassed(through Seq) {
	for _, w := range t.counsel.Withheld {
		if w.Seq <= through && t.stillUnsaid(w) {
			t.emit(Event{Kind: Passed, Agent: w.Agent, Alert: new(w.Alert), Text: t.adviser().Name})
		}
	}
}

// stillUnsaid reports whether a withheld alert would tell its agent something now.
func (t *Team) stillUnsaid(w *withheld) bool {
	a := t.agent(w.Agent)
	removed := func(name Name) bool { return t.agent(name) == nil }
	if a == nil || !t.reachable(a) || w.Kind != Context && slices.ContainsFunc(w.With, removed) {
		return false
	}
	crowded := w.Kind == Duplicate && len(a.Told[duplicateTopic]) >= crowd
	return t.text(a, &w.queued) != "" && !t.told(a, &w.Alert) && !crowded
}
