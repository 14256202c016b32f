package team

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"huddle/internal/team/target"
)

const duplicateTopic = "duplicate"

// A Done is finished work that a [Duplicate] alert tells of.
type Done struct {
	Intent   Seq             `json:"intent"`
	Ended    time.Time       `json:"ended"`
	Changed  []target.Target `json:"changed"` // the latest few
	Total    int             `json:"total"`
	Branch   string          `json:"branch,omitempty"`
	Unmerged bool            `json:"unmerged,omitempty"` // a station has seen that it is; otherwise nobody knows
}

// findDuplicates tells a of each agent whose work is the same, and them of a if
// they are still on it. If a's work is a line of a prompt, line holds it.
func (t *Team) findDuplicates(a *agent, line string) {
	work := &a.work
	if line == a.Intent.Text {
		line = ""
	} else if line != "" {
		work = new(t.words.Work(line))
	}
	if len(a.Told[duplicateTopic]) >= crowd {
		return
	}
	for _, r := range t.resemblances(a, work) {
		if r.odds < t.duplicateThreshold() || len(a.Told[duplicateTopic]) >= crowd {
			return
		}
		if slices.Contains(a.Told[duplicateTopic], r.intent) {
			continue
		}
		why := t.duplicateReason(r, line != "" || a.Intent.Prompted)
		if r.job != nil {
			t.raise(a, Alert{Kind: Duplicate, With: []Name{r.With}, Text: r.text, Prompted: r.prompted, Done: t.done(r.job), Why: why})
			continue
		}
		t.raise(a, Alert{Kind: Duplicate, With: []Name{r.With}, Why: why})
		if told := r.agent.Told[duplicateTopic]; len(told) < crowd && !slices.Contains(told, a.Intent.ID) {
			t.raise(r.agent, Alert{Kind: Duplicate, With: []Name{a.Name}, Text: line, Prompted: line != "", Why: why})
		}
	}
}

// reconsider looks again for duplicates of an agent that has begun to change a
// file, if that adds to the evidence.
func (t *Team) reconsider(c *claim) {
	a := c.agent
	if a.Intent.Text == "" || len(a.Told[duplicateTopic]) >= crowd {
		return
	}
	for d := range t.claims.Overlapping(c.Target) {
		if b := d.agent; b != a && d.active(t.horizon()) && a.work.Terms.Shares(b.work.Terms, similarTerms) &&
			!slices.Contains(a.Told[duplicateTopic], b.Intent.ID) {
			t.findDuplicates(a, "")
			return
		}
	}
	if slices.ContainsFunc(t.history.byFile[c.Target.Key()], func(j *job) bool { return t.redoable(j, a) }) {
		t.findDuplicates(a, "")
	}
}

// duplicateReason names the shared words only if no prompt gave them.
func (t *Team) duplicateReason(r Resemblance, prompted bool) *Reason {
	const shown = 8
	why := &Reason{Rule: "same-work", Score: chance(r.odds), Threshold: chance(t.duplicateThreshold())}
	shared := fmt.Sprintf("words in common: %d", len(r.Shared))
	if !prompted && !r.prompted && len(r.Shared) > 0 {
		shared = "words in common: " + quote(list(r.Shared, len(r.Shared), shown), shortQuote)
	}
	why.Facts = []string{shared, fmt.Sprintf("spelled %.0f%% alike, and the nearest other work %.0f%%", 100*r.Spelling, 100*r.RunnerUp)}
	if r.files.fact != "" {
		why.Facts = append(why.Facts, r.files.fact)
	}
	if r.job != nil {
		why.Rule = "finished-work"
	}
	return why
}

// duplicateOf returns the id of the intent that a [Duplicate] alert tells of, as it is raised.
func (t *Team) duplicateOf(al *Alert) Seq {
	if al.Done != nil {
		return al.Done.Intent
	}
	return t.agent(al.With[0]).Intent.ID
}

// duplicateText words a duplicate, or returns "" if either has since turned to
// other work.
func (t *Team) duplicateText(a *agent, q *queued) string {
	b := t.agent(q.With[0])
	movedOn := func(x *agent) bool { return x.Intent.Text == "" || x.Intent.ID > q.Seq }
	switch {
	case movedOn(a):
		return ""
	case q.Done != nil:
		return t.doneText(q)
	case b == nil || !t.live(b) || movedOn(b):
		return ""
	}
	return fmt.Sprintf("%s seems to be on the same work as you: %s (since %s). Agree who does it: send_message.",
		b.Name, quote(cmp.Or(q.Text, b.Intent.Text), longQuote), Ago(t.now, b.Intent.Since))
}

func (t *Team) doneText(q *queued) string {
	d, where, state := q.Done, "", "It may not be merged yet"
	if d.Branch != "" {
		where = " on " + Show(d.Branch)
	}
	if d.Unmerged {
		state = "It is not merged yet"
	}
	return fmt.Sprintf("%s seems to have finished the same work %s ago: %s (changed %s%s). %s: look at it before you redo it.",
		q.With[0], Ago(t.now, d.Ended), quote(q.Text, longQuote), showAll(d.Changed, d.Total, crowd), where, state)
}
