package rules

import (
	"slices"

	"huddle/internal/team"
	"huddle/internal/team/alerts"
	"huddle/internal/team/bounded"
	"huddle/internal/team/state"
)

// Apply changes the team as an event says. Events must come in order. Those
// older than the snapshot that the team was restored from add only their notes
// and tickets.
func (t *Team) Apply(e team.Event) {
	t.recordPrivate(&e, e.Seq > t.state.Seq)
	switch e.Kind {
	case team.Shared:
		t.state.Notes.Add(e, &t.state.Words)
	case team.Forgot:
		if e.ForgetsNote() {
			t.state.Notes.Remove(e.ID)
			syncTicketText(t.state, e.ID)
		} else if e.ForgetsTicket() {
			t.state.Tickets.Forget(t.state.Tickets.Get(e.ID))
		}
	case team.TicketOpened:
		t.state.Tickets.Apply(e, &t.state.Words)
		syncTicketText(t.state, e.Note)
	case team.TicketRouted, team.TicketTaken, team.TicketClosed:
		t.state.Tickets.Apply(e, &t.state.Words)
	default:
	}
	if e.Seq <= t.state.Seq {
		return
	}
	t.state.Seq = e.Seq
	t.state.Stats.Apply(&e)
	if e.Kind == team.Judged && alerts.IsTunable(e.Judgement.Kind) {
		t.state.Stats.Penalize(e.Judgement, e.At)
	}
	t.state.Advice.Apply(&e)
	a := t.state.Agent(e.Agent)
	t.watcher.Apply(a, &e)
	switch e.Kind {
	case team.Joined:
		t.state.ApplyJoin(e)
		a = t.state.Agent(e.Agent)
	case team.Forgot:
		applyForgot(t.state, &e)
	case team.Posted:
		t.applyPost(e)
	case team.Opened:
		applyOpened(t.state, e)
	case team.Moved:
		applyMoved(t.state, e.Moves)
	case team.Conflicted:
		if t.state.Conflicts.ByID[e.Conflict.ID] != nil { // it has turned minor or serious, and so is news again
			applyResolved(t.state, e.Conflict.ID)
		}
		t.state.Conflicts.Add(e.Conflict)
	case team.Resolved:
		applyResolved(t.state, e.ID)
	case team.WorkBegan, team.WorkCommitted, team.WorkUpdated, team.WorkEnded:
		t.state.ApplyWork(&e)
	case team.Sent:
		keepMessage(t.state, e)
		applyToInbox(t.state, e)
	case team.Dismissed:
		applyToInbox(t.state, e)
	default:
	}
	if a != nil {
		t.state.ApplyActivity(a, &e)
		applyTo(t.state, a, e)
		a.Remember(e.Call, e.ID)
	} else if member, _ := e.Agent.Split(); e.Agent.IsPerson() {
		t.state.PersonOf(member, true).Remember(e.Call, e.ID)
	}
}

func applyTo(st *state.State, a *state.Agent, e team.Event) {
	switch e.Kind {
	case team.Raised:
		enqueue(st, a, e)
		return
	case team.Delivered, team.Dropped:
		dequeue(a, e)
		return
	case team.Judged, team.Withheld, team.Passed:
		return
	case team.Expired:
		st.Expire(a, e)
		return
	case team.Lapsed:
		st.Lapse(a, team.StampOf(*e.Before), e.Targets)
		return
	case team.Removed:
		st.Remove(a)
		return
	case team.Became:
		st.ApplyState(a, e)
	case team.Lost:
		applyLoss(a, e.Loss)
		if e.Loss == team.LostAll {
			st.KeepKeys(a, 1)
		}
	case team.Intended:
		st.ApplyIntent(a, e)
	case team.Finished:
		st.Free(a, e.Seq)
	case team.Touched:
		st.ApplyTouch(a, e)
	default:
	}
	// The other events are the agent's own doing.
	if a.State != team.Gone {
		a.Seen = e.At
		a.SeenStored = e.At
	}
}

// applyLoss makes an agent that has lost its context forget what it was told, so that it is told again.
func applyLoss(a *state.Agent, loss team.Loss) {
	a.Heard = nil
	a.Knows = nil
	a.Held = nil
	for _, q := range a.Queue { // these are still to come
		alerts.Of(q.Kind).Pending(a, &q.Alert)
	}
	if loss == team.LostAll && a.Intent.Text != "" {
		a.Intent.Prompted = true
		a.Intent.Cleared = true
	}
}

func applyResolved(st *state.State, id string) {
	st.Conflicts.Remove(id)
	for a := range st.Present {
		delete(a.Knows, id)
	}
}

// enqueue applies a [team.Raised] event, and records what the agent will then have been told.
func enqueue(st *state.State, a *state.Agent, e team.Event) {
	q := &state.Queued{Alert: *e.Alert, Seq: e.Seq, At: e.At}
	kind := alerts.Of(q.Kind)
	kind.Pending(a, &q.Alert)
	if !q.Known {
		a.Queue = append(a.Queue, q)
	}
	kind.Raised(st, a, q)
}

// dequeue applies a [team.Delivered] or [team.Dropped] event.
func dequeue(a *state.Agent, e team.Event) {
	const maxWakesKept = 64
	a.Queue = slices.DeleteFunc(a.Queue, func(q *state.Queued) bool {
		if !slices.Contains(e.Seqs, q.Seq) {
			return false
		}
		alerts.Of(q.Kind).Settled(a, q, &e)
		if e.Woke && alerts.Addressed(q) {
			a.Wakes = bounded.Last(append(a.Wakes, state.Wake{By: q.With[0], At: e.At}), maxWakesKept)
		}
		return true
	})
}
