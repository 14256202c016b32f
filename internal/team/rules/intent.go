package rules

import (
	"slices"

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
	before := a.Intent.ID
	t.emitIntent(a, in, false)
	for _, name := range in.Domain {
		t.findOverlap(a.Claims[name.Key()])
	}
	t.compareWork(a, "", a.Intent.ID != before)
	t.handOver(a, a.Topic, a.Tags, slices.Concat(in.Domain, target.Mentions(in.Text, notes.MaxMentions)))
}

// prompt matches what a user typed against the team's work and notes. Of its words, only the task is kept.
func (t *Team) prompt(a *state.Agent, text string) {
	const (
		maxTask    = 200
		maxMatched = 4_000 // more than this shares some words with every note
	)
	p := match.Prompt{Text: text, Branch: a.Branch}
	if !a.Intent.Cleared {
		p.Current = a.Intent.Text
	}
	task, hasSubject := t.state.Prompts.Task(&t.state.Words, p)
	if !hasSubject {
		return
	}
	task = quote.Clip(task, maxTask)
	if task != "" {
		t.startTask(a, task)
	}
	terms := t.state.Words.Terms(task, quote.Clip(text, maxMatched))
	t.handOver(a, terms, nil, target.Mentions(text, notes.MaxMentions))
}

// startTask takes up the task in a prompt. It stands in for the intent until the agent states one.
func (t *Team) startTask(a *state.Agent, task string) {
	if a.Intent.Text != "" && !a.Intent.Prompted {
		if !rewords(t.state, a, task) {
			t.compareWork(a, task, true)
		}
		return
	}
	before := a.Intent.ID
	if task != a.Intent.Text || a.Intent.Cleared {
		t.emitIntent(a, team.Intent{Text: task}, true)
	}
	t.compareWork(a, "", a.Intent.ID != before)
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
	return text == a.Intent.Text || match.Restates(&a.Work, new(st.Words.Work(text)))
}
