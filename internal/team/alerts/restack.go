package alerts

import (
	"fmt"

	"huddle/internal/conflict"
	"huddle/internal/team"
	"huddle/internal/team/quote"
	"huddle/internal/team/state"
)

// A stale alert also tells an agent that its branch is stacked on commits which have been replaced.

// restackTopic returns what an agent has been told once it has the command that moves a checkout off its
// parent's old commits. However often the parent is amended, the command stays the same.
func restackTopic(p conflict.Parent) string {
	return state.LastingTopic("restack", string(p.Base), p.Checkout)
}

// Detect finds that the agent's branch needs a rebase because of its parent.
func (staleKind) Detect(st *state.State, a *state.Agent, _ *team.Call) []Found {
	parent := st.Conflicts.Checkout(a.Place(a.Checkout)).Parent
	if parent.RebaseCommand() == "" || len(a.Told[restackTopic(parent)]) > 0 || st.BesideParent(a) {
		return nil
	}
	change := &team.Change{Checkout: a.Checkout, Restack: restackTopic(parent)}
	return []Found{{To: a, Alert: team.Alert{Kind: team.StaleAlert, Detail: team.StaleDetail{Change: change}}}}
}

// restackOf returns the topic of an alert about a replaced parent, or "" for any other.
func restackOf(al *team.Alert) string {
	if change := changeOf(al); change != nil {
		return change.Restack
	}
	return ""
}

func (staleKind) Raised(_ *state.State, a *state.Agent, q *state.Queued) {
	if topic := restackOf(&q.Alert); topic != "" {
		a.MarkTold(topic, 0)
	}
}

func (staleKind) Settled(a *state.Agent, q *state.Queued, e *team.Event) {
	if e.Kind == team.Dropped { // it was never said
		delete(a.Told, restackOf(&q.Alert))
	}
}

// restackText gives the command to run, or returns "" if it is no longer the right one.
func restackText(st *state.State, a *state.Agent, change *team.Change) string {
	own := st.Conflicts.Checkout(a.Place(change.Checkout))
	parent := own.Parent
	if parent.RebaseCommand() == "" || restackTopic(parent) != change.Restack {
		return ""
	}
	name := "a branch"
	if parent.Name != "" {
		name = quote.Name(parent.Name)
	}
	happened := "has since been amended or rebased"
	if parent.Checkout == conflict.Trunk {
		happened = "has landed on " + quote.Name(parent.Onto) + " as other commits"
	}
	const format = "Your branch %s is stacked on %s, which %s. Run `%s` in your checkout: " +
		"it moves only your own work. A plain rebase or merge would bring the old commits along."
	return fmt.Sprintf(format, quote.Name(own.Name), name, happened, parent.RebaseCommand())
}

// restacksOntoTrunk reports whether a checkout needs a rebase --onto the trunk, so that advice to rebase in the
// usual way would be wrong.
func restacksOntoTrunk(st *state.State, checkout string) bool {
	parent := st.Conflicts.Checkout(checkout).Parent
	return parent.Replaced && parent.Checkout == conflict.Trunk
}
