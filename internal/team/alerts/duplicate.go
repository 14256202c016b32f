package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
	"huddle/internal/team/verdict"
)

// duplicateKind tells an agent that another seems to be doing, or to have done, the same work.
type duplicateKind struct{ defaults }

// toAgree asks an agent to agree with another on who does the work that both are on.
const toAgree state.Demand = "agree"

// doneOf returns the finished work that an alert tells of, or nil if the work is under way.
func doneOf(al *team.Alert) *team.Done { return team.DetailOf[team.DuplicateDetail](al).Done }

func (duplicateKind) Rank(*team.Alert) Rank { return rankGuess }

func (duplicateKind) Interrupts(*state.State, *team.Alert) Interruption { return WaitsForCall }

// Text words a duplicate, or returns "" if either has since turned to
// other work.
func (duplicateKind) Text(st *state.State, a *state.Agent, q *state.Queued) string {
	b := st.Agent(q.With[0])
	movedOn := func(x *state.Agent) bool { return x.Intent.Text == "" || x.Intent.ID > q.Seq }
	switch {
	case movedOn(a):
		return ""
	case doneOf(&q.Alert) != nil:
		return doneText(st.Now, q)
	case b == nil || !st.Live(b) || movedOn(b):
		return ""
	}
	step := "Agree who does it: send_message."
	if !st.Working(b) {
		step = fmt.Sprintf("It has stopped%s: look at what it has done before you redo it.", b.BranchSuffix())
	}
	return fmt.Sprintf("%s seems to be on the same work as you: %s (since %s). %s",
		b.Name, quote.Text(cmp.Or(q.Text, b.Intent.Text), quote.Long), quote.Ago(st.Now, b.Intent.Since), step)
}

func (duplicateKind) Outdated(*team.Alert) string {
	return "one of them had turned to other work, or gone"
}

func (duplicateKind) Reason(al *team.Alert) team.Reason { return generalReason(al) }

func (duplicateKind) Headline(al *team.Alert) string {
	return "may be doing the same work as " + quote.Few(al.With)
}

func (duplicateKind) PrivateNames(al *team.Alert) []team.PrivateName {
	done := doneOf(al)
	if done == nil {
		return nil
	}
	return append(privateFiles(done.Changed...), team.PrivateName{Kind: team.PrivateLabel, Name: done.Branch})
}

func (duplicateKind) Redact(*team.Alert) {}

func (duplicateKind) Raised(st *state.State, a *state.Agent, q *state.Queued) {
	intent := duplicateOf(st, &q.Alert)
	a.MarkTold(state.DuplicateTopic, intent)
	a.MarkTold(state.TaskTopic, intent)
}

func (duplicateKind) Ask(c verdict.Case, al *team.Alert) {
	c.Demand = toAgree
	c.Theirs = theirIntent(c)
	if done := doneOf(al); done != nil {
		c.Done = done.Changed
	}
}

func (duplicateKind) Weigh(c verdict.Case, e *team.Event) {
	switch e.Kind {
	case team.Touched:
		weighTouchOnDuplicate(c, e)
	case team.Intended:
		switch {
		case e.Reworded:
		case e.Prompted: // its user changed the task, which is not the agent's doing
			c.Conclude()
		case c.Revises(e):
			c.Left(verdict.ChangedIntent)
		default:
			c.Decide(team.Unclear, "stated an intent that may be other work, or the same in other words")
		}
	case team.Finished:
		c.Left("gave up the work")
	case team.Raised:
		if c.Verdict != team.Ignored && e.Alert.Kind == team.Duplicate && slices.Equal(e.Alert.With, c.With) {
			c.Verdict = "" // the intent that it has just stated is the same work again
		}
	default:
	}
}

func weighTouchOnDuplicate(c verdict.Case, e *team.Event) {
	touched := e.Targets[0]
	switch {
	case e.Reading && slices.ContainsFunc(c.Done, touched.Overlaps):
		c.Decide(team.ActedOn, "read "+quote.Name(touched)+", which the finished work had changed")
	case !e.Reading && theirIntent(c) == c.Theirs: // once the other has given way, the work is its own
		c.On++
	}
	if c.On >= verdict.EnoughChanges {
		c.Conclude()
	}
}

func (duplicateKind) WeighCall(verdict.Case, *team.Call) {}

func (duplicateKind) Conclude(c verdict.Case) {
	switch {
	case len(c.Done) > 0:
		c.Decide(team.Unclear, "may have looked at the finished work with git, which the hub does not see")
	case c.On > 0, c.Busy() && theirIntent(c) == c.Theirs:
		c.Ignored("went on with the same work, with no word to " + quote.Few(c.With))
	}
}

// theirIntent returns the id of the intent that the other party has now, or 0.
func theirIntent(c verdict.Case) team.Seq {
	if other := c.State.Agent(c.With[0]); other != nil {
		return other.Intent.ID
	}
	return 0
}

func (duplicateKind) Advise(_ *state.State, _ *state.Agent, _ team.AdvisedAlert, al *team.Alert) error {
	al.Detail = team.DuplicateDetail{}
	return nil
}

func (duplicateKind) Told(st *state.State, a *state.Agent, al *team.Alert) bool {
	return slices.Contains(a.Told[state.DuplicateTopic], duplicateOf(st, al))
}

// Withholdable leaves finished work to the rules, since the model speaks only of work under way.
func (duplicateKind) Withholdable(al *team.Alert) bool { return doneOf(al) == nil }

func (duplicateKind) RestsOnPrompt(st *state.State, a *state.Agent, al *team.Alert, prompting bool) bool {
	return prompting || al.Prompted || a.Intent.Prompted || st.Agent(al.With[0]).Intent.Prompted
}

func (duplicateKind) Releasable(st *state.State, a *state.Agent, al *team.Alert) bool {
	return othersExist(st, al) && len(a.Told[state.DuplicateTopic]) < state.MaxOthers
}

// duplicateOf returns the id of the intent that a [team.Duplicate] alert tells of, as it is raised.
func duplicateOf(st *state.State, al *team.Alert) team.Seq {
	if done := doneOf(al); done != nil {
		return done.Intent
	}
	return st.Agent(al.With[0]).Intent.ID
}

func doneText(now time.Time, q *state.Queued) string {
	d := doneOf(&q.Alert)
	where := ""
	merged := "It may not be merged yet"
	if d.Branch != "" {
		where = " on " + quote.Name(d.Branch)
	}
	if d.Unmerged {
		merged = "It is not merged yet"
	}
	return fmt.Sprintf(
		"%s seems to have finished the same work %s ago: %s (changed %s%s). %s: look at it before you redo it.",
		q.With[0],
		quote.Ago(now, d.Ended),
		quote.Text(q.Text, quote.Long),
		quote.Names(d.Changed, d.Total, state.MaxOthers),
		where,
		merged,
	)
}
