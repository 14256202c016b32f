package state

import (
	"cmp"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/bounded"
	"huddle/internal/team/history"
	"huddle/internal/team/match"
	"huddle/internal/team/quote"
)

// ApplyIntent applies a [team.Intended] event.
func (st *State) ApplyIntent(a *Agent, e team.Event) {
	next := Intent{
		Intent:   team.Intent{Text: e.Text, Domain: e.Targets},
		ID:       a.Intent.ID,
		Worded:   e.Seq,
		Since:    a.Intent.Since,
		Prompted: e.Prompted,
	}
	if !e.Reworded {
		if a.Intent.Text != "" {
			recordJob(&st.History, a, a.Intent.Since, &st.Words)
		}
		next.ID = e.Seq
		next.Since = e.At
		delete(a.Told, DuplicateTopic)
	}
	old := a.Intent.Domain
	for _, name := range old {
		a.Claims[name.Key()].Declared = false
	}
	for _, name := range e.Targets {
		c := st.claimOn(a, name)
		if !c.Active(0) {
			c.Since = team.StampOf(e.At)
		}
		c.Declared = true
	}
	for _, name := range old {
		c := a.Claims[name.Key()]
		if !c.Active(0) {
			st.forgetOverlapsWith(c)
		}
		st.release(c, 0)
	}
	a.Intent = next
	st.IndexIntent(a)
}

// IndexIntent analyses the words of the agent's intent, and makes them searchable.
func (st *State) IndexIntent(a *Agent) {
	a.Work = st.Words.Work(a.Intent.Text)
	a.Tags = nil
	texts := []string{a.Intent.Text}
	for _, name := range a.Intent.Domain {
		if !name.IsPath() {
			texts = append(texts, string(name))
			a.Tags = append(a.Tags, st.Words.Terms(string(name)))
		}
	}
	a.Topic = st.Words.Terms(texts...)
	st.Intents.Put(a, st.Words.Spellings(texts...))
}

// Free drops the agent's intent and all its touches, and starts a new period of its work.
func (st *State) Free(a *Agent, seq team.Seq) {
	recordJob(&st.History, a, a.Intent.Since, &st.Words)
	for _, c := range a.Claims {
		st.Claims.Remove(c.Target, c)
	}
	st.Intents.Remove(a)
	a.Period = seq
	a.Intent = Intent{}
	a.forgetPassingTopics()
	a.Claims = nil
	a.Latest = nil
	a.Work = match.Work{}
	a.Topic = nil
	a.Tags = nil
}

// recordJob ends the agent's current job, which began at the given time.
func recordJob(h *history.History, a *Agent, began time.Time, words *match.Analyzer) {
	changes := a.changes(max(team.StampOf(began)-1, 0))
	if a.Intent.Text != "" || len(changes) > 0 {
		h.Add(newJob(a, a.SeenStored, changes), words)
	}
}

// recordLapse keeps a trace of the changes that are about to lapse.
func recordLapse(h *history.History, a *Agent, cutoff team.Stamp, kept map[string]bool, words *match.Analyzer) {
	since := team.StampOf(a.Intent.Since)
	changes := slices.DeleteFunc(
		a.changes(max(since-1, 0)),
		func(c *Claim) bool { return c.Changed > cutoff || kept[c.Target.Key()] },
	)
	if len(changes) > 0 {
		h.Add(newJob(a, changes[0].Changed.Time().UTC(), changes), words)
	}
}

func newJob(a *Agent, ended time.Time, changes []*Claim) *history.Job {
	j := &history.Job{
		Agent: a.Name, Intent: quote.Clip(a.Intent.Text, quote.Long), Prompted: a.Intent.Prompted,
		Ended: ended, Changed: TargetsOf(bounded.First(changes, history.MaxTargets)), Total: len(changes),
	}
	if len(changes) > 0 {
		j.ID = a.Intent.ID
		j.Repository = a.Repository
		j.Checkout = cmp.Or(changes[0].Checkout, a.Checkout)
		if j.Checkout == a.Checkout {
			j.Branch = a.Branch
		}
	}
	return j
}

// forgetOverlapsWith makes the others on a claim's target forget that they were told of its agent, so that
// they are told again if that agent comes back.
func (st *State) forgetOverlapsWith(c *Claim) {
	for d := range st.Claims.Overlapping(c.Target) {
		if d.Agent == c.Agent || len(d.Agent.Told) == 0 {
			continue
		}
		topic := OverlapTopic(c.Target)
		told := slices.DeleteFunc(d.Agent.Told[topic], func(s team.Seq) bool { return s == c.Agent.Period })
		if len(told) > 0 {
			d.Agent.Told[topic] = told
		} else {
			delete(d.Agent.Told, topic)
		}
	}
}
