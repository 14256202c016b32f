package team

import (
	"slices"
	"strings"
	"time"

	"huddle/internal/team/match"
	"huddle/internal/team/target"
)

// An intent is an [Intent] in force.
type intent struct {
	Intent
	ID       Seq       `json:"id"`     // of the event that first stated it; rewording keeps it
	Worded   Seq       `json:"worded"` // of the event that last stated it
	Since    time.Time `json:"since"`
	Prompted bool      `json:"prompted,omitempty"`
}

func (t *Team) intend(a *agent, in Intent) {
	if in.Text == "" {
		if a.Intent.Text != "" || len(a.claims) > 0 {
			t.emit(Event{Kind: Finished, Agent: a.Name})
		}
		return
	}
	if in.Text == a.Intent.Text && slices.Equal(in.Domain, a.Intent.Domain) && !a.Intent.Prompted {
		return
	}
	t.state(a, in, false)
	for _, name := range in.Domain {
		t.findOverlap(a.claims[name.Key()])
	}
	t.findDuplicates(a, "")
	t.handOver(a, a.topic, a.tags, slices.Concat(in.Domain, target.Mentions(in.Text, maxMentions)))
}

func (t *Team) state(a *agent, in Intent, prompted bool) {
	t.emit(Event{
		Kind: Intended, Agent: a.Name, Text: in.Text, Targets: in.Domain, Prompted: prompted,
		Reworded: a.Intent.Text != "" && (in.Text == a.Intent.Text || t.sameness.SameWork(&a.work, new(t.words.Work(in.Text)))),
	})
}

// prompt matches what a user typed against the team's work and notes. Its first
// line stands in for the intent until the agent states one.
func (t *Team) prompt(a *agent, text string) {
	const (
		maxLine  = 200
		maxLines = 8
	)
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(lines) < maxLines && len(line) > 3 && t.describesWork(line) {
			lines = append(lines, clip(line, maxLine))
		}
	}
	if len(lines) == 0 {
		return
	}
	if a.Intent.Text == "" || a.Intent.Prompted && a.Intent.Text != lines[0] {
		t.state(a, Intent{Text: lines[0]}, true)
	}
	for _, line := range lines {
		t.findDuplicates(a, line)
	}
	t.handOver(a, t.words.Terms(text), nil, target.Mentions(text, maxMentions))
}

// describesWork tells a task from "continue", "yes, do that" or a client's own
// slash command.
func (t *Team) describesWork(line string) bool {
	const steering = "continue proceed resume go ahead going on keep carry yes yeah yep ok okay sure fine good great nice perfect " +
		"right thanks thank lgtm sounds looks retry again next step stop wait finish rest hi hello hey commit push option first second third " +
		"one two last same still wrong nope undo revert run test pass fail didn doesn seem think agree approved cool awesome " +
		"exactly correct plan pr open left remaining thing way like explain mean ship sorry never mind nevermind 1 2 3 4 5"
	if strings.HasPrefix(line, "/") && !strings.Contains(line, " ") {
		return false
	}
	filler := t.words.Terms(steering)
	return slices.ContainsFunc(t.words.Terms(line), func(term match.Term) bool { return !filler.Has(term) })
}

func (t *Team) applyIntent(a *agent, e Event) {
	next := intent{Intent{e.Text, e.Targets}, a.Intent.ID, e.Seq, a.Intent.Since, e.Prompted}
	if !e.Reworded {
		if a.Intent.Text != "" {
			t.history.record(a, a.Intent.Since, &t.words)
		}
		next.ID, next.Since = e.Seq, e.At
		delete(a.Told, duplicateTopic)
	}
	old := a.Intent.Domain
	for _, name := range old {
		a.claims[name.Key()].Declared = false
	}
	for _, name := range e.Targets {
		c := t.claimOn(a, name)
		if !c.active(0) {
			c.Since = stampOf(e.At)
		}
		c.Declared = true
	}
	for _, name := range old {
		c := a.claims[name.Key()]
		if !c.active(0) {
			t.endEpisode(c)
		}
		t.release(c, 0)
	}
	a.Intent = next
	t.indexIntent(a)
}

func (t *Team) indexIntent(a *agent) {
	a.work, a.tags = t.words.Work(a.Intent.Text), nil
	texts := []string{a.Intent.Text}
	for _, name := range a.Intent.Domain {
		if !name.IsPath() {
			texts, a.tags = append(texts, string(name)), append(a.tags, t.words.Terms(string(name)))
		}
	}
	a.topic = t.words.Terms(texts...)
	t.intents.Put(a, t.words.Spellings(texts...))
}

// free ends the agent's stint: its intent and all its touches.
func (t *Team) free(a *agent, seq Seq) {
	t.history.record(a, a.Intent.Since, &t.words)
	for _, c := range a.claims {
		t.claims.Remove(c.Target, c)
	}
	t.intents.Remove(a)
	a.Stint, a.Intent, a.Told = seq, intent{}, nil
	a.claims, a.latest, a.work, a.topic, a.tags = nil, nil, match.Work{}, nil, nil
}
