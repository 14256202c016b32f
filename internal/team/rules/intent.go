package rules

import (
	"slices"
	"strings"

	"huddle/internal/team"
	"huddle/internal/team/match"
	"huddle/internal/team/notes"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/target"
)

func (t *Team) intend(a *state.Agent, in team.Intent) {
	if in.Text == "" {
		if a.Intent.Text != "" || len(a.Claims) > 0 {
			t.emit(team.Event{Kind: team.Finished, Agent: a.Name})
		}
		return
	}
	if in.Text == a.Intent.Text && slices.Equal(in.Domain, a.Intent.Domain) && !a.Intent.Prompted {
		return
	}
	t.emitIntent(a, in, false)
	for _, name := range in.Domain {
		t.findOverlap(a.Claims[name.Key()])
	}
	t.findDuplicates(a, "")
	t.handOver(a, a.Topic, a.Tags, slices.Concat(in.Domain, target.Mentions(in.Text, notes.MaxMentions)))
}

// prompt matches what a user typed against the team's work and notes. Its first
// line stands in for the intent until the agent states one.
func (t *Team) prompt(a *state.Agent, text string) {
	const (
		maxLine  = 200
		maxLines = 8
	)
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if len(lines) < maxLines && len(line) > 3 && describesWork(t.state, line) {
			lines = append(lines, quote.Clip(line, maxLine))
		}
	}
	if len(lines) == 0 {
		return
	}
	if a.Intent.Text == "" || a.Intent.Prompted && a.Intent.Text != lines[0] {
		t.emitIntent(a, team.Intent{Text: lines[0]}, true)
	}
	for _, line := range lines {
		t.findDuplicates(a, line)
	}
	t.handOver(a, t.state.Words.Terms(text), nil, target.Mentions(text, notes.MaxMentions))
}

// describesWork tells a task from "continue", "yes, do that" or a client's own
// slash command.
func describesWork(st *state.State, line string) bool {
	const steering = "continue proceed resume go ahead going on keep carry yes yeah yep ok okay sure fine good " +
		"great nice perfect right thanks thank lgtm sounds looks retry again next step stop wait " +
		"finish rest hi hello hey commit push option first second third one two last same still " +
		"wrong nope undo revert run test pass fail didn doesn seem think agree approved cool " +
		"awesome exactly correct plan pr open left remaining thing way like explain mean ship sorry " +
		"never mind nevermind 1 2 3 4 5"
	if strings.HasPrefix(line, "/") && !strings.Contains(line, " ") {
		return false
	}
	filler := st.Words.Terms(steering)
	return slices.ContainsFunc(st.Words.Terms(line), func(term match.Term) bool { return !filler.Has(term) })
}

func (t *Team) emitIntent(a *state.Agent, in team.Intent, prompted bool) {
	t.emit(team.Event{
		Kind: team.Intended, Agent: a.Name, Text: in.Text, Targets: in.Domain, Prompted: prompted,
		Reworded: rewords(t.state, a, in.Text),
	})
}

// rewords reports whether a text describes the same work as the agent's current intent.
func rewords(st *state.State, a *state.Agent, text string) bool {
	if a.Intent.Text == "" {
		return false
	}
	return text == a.Intent.Text || st.Sameness.SameWork(&a.Work, new(st.Words.Work(text)))
}
