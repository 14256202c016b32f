package rules

import (
	"cmp"
	"maps"
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/conflicts"
	"huddle/internal/team/state"
)

// followMoves records the moves that a survey is the first to show, so that a checkout
// keeps its conflicts and its agents, and each conflict keeps the side that yields.
func (t *Team) followMoves(next *conflicts.Survey) {
	moves := t.state.Conflicts.FindMoves(next)
	if len(moves) == 0 {
		return
	}
	t.resolveReplaced(moves, cmp.Or(t.state.Conflicts.Surveys[next.Repository], &conflicts.Survey{}))
	t.emit(team.Event{Kind: team.Moved, Moves: moves})
	t.state.Conflicts.MoveUnstored(moves)
}

// resolveReplaced ends the conflicts that are recorded where a checkout has moved to.
// They are of an earlier checkout there, which is gone.
func (t *Team) resolveReplaced(m team.Moves, last *conflicts.Survey) {
	over := make(map[string]*team.Conflict)
	for _, to := range m {
		if m[to] == "" {
			maps.Copy(over, t.state.Conflicts.ByCheckout[to])
		}
	}
	var told []*team.Conflict
	for _, c := range slices.SortedFunc(maps.Values(over), conflicts.Compare) {
		if c.CrossClone() && (c.Sides[0].ID == "" || c.Sides[1].ID == "") {
			t.emitResolved(c) // the other clone saw the move first, and took a known conflict for a new one
		} else {
			told = append(told, c)
		}
	}
	t.resolve(told, last)
}

// applyMoved applies a [team.Moved] event. It replaces what it changes, since earlier events
// that are yet to be stored share their conflicts and alerts with the state.
func applyMoved(st *state.State, m team.Moves) {
	moved := st.Conflicts.Move(m)
	st.Board.Move(m)
	for _, a := range st.Agents {
		movePlaces(a, m)
		moveConflicts(a, m, moved)
	}
	for _, j := range st.History.Jobs {
		member, _ := j.Agent.Split()
		j.Repository = m.OfLocal(member, j.Repository)
		j.Checkout = m.OfLocal(member, j.Checkout)
	}
}

// movePlaces updates where the agent is, and where it has been at work.
func movePlaces(a *state.Agent, m team.Moves) {
	a.Repository = m.OfLocal(a.Member, a.Repository)
	a.Checkout = m.OfLocal(a.Member, a.Checkout)
	for _, c := range a.Claims {
		c.Checkout = m.OfLocal(a.Member, c.Checkout)
	}
	for i := range a.Awaits {
		a.Awaits[i] = *m.Awaited(&a.Awaits[i])
	}
}

// moveConflicts updates what the agent has been told of conflicts, and is yet to be told.
func moveConflicts(a *state.Agent, m team.Moves, moved conflicts.Moves) {
	knew := maps.Clone(a.Knows)
	held := maps.Clone(a.Held)
	clear(a.Knows)
	for id := range moved {
		delete(a.Held, id)
	}
	for id, c := range moved {
		if k, ok := knew[id]; ok {
			k.Side = c.Side(k.Side)
			a.Knows[c.ID] = k
		}
		if h, ok := held[id]; ok {
			a.Held[c.ID] = h
		}
	}
	for _, w := range a.Watches {
		w.Checkout = m.Of(w.Checkout)
		for i, id := range w.Conflicts {
			w.Conflicts[i] = moved.Of(id).ID
		}
	}
	for _, q := range a.Queue {
		alerts.Of(q.Kind).Moved(&q.Alert, m, moved)
	}
}
