package hub

import (
	"context"
	"slices"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/notes"
	"huddle/internal/team/rules"
	"huddle/internal/team/view"
)

// View is [view.Dashboard].
func (h *Hub) View(ctx context.Context, teamName string) (team.View, error) {
	return visibleIn(ctx, h, teamName, func(t *rules.Team) team.View { return view.Dashboard(t.At(time.Now())) })
}

// AgentDetail is [view.AgentDetail].
func (h *Hub) AgentDetail(ctx context.Context, teamName string, agent team.Name) (team.AgentDetail, error) {
	return visibleIn(ctx, h, teamName,
		func(t *rules.Team) team.AgentDetail { return view.AgentDetail(t.At(time.Now()), agent) })
}

// ConflictLines is [view.ConflictLines].
func (h *Hub) ConflictLines(ctx context.Context, teamName, id string) (lines team.ConflictLines, err error) {
	var found bool
	err = h.view(ctx, teamName, func(t *rules.Team) { lines, found = view.ConflictLines(t.At(time.Now()), id) })
	if err == nil && !found {
		err = fault.New(fault.NotFound, "that conflict has cleared")
	}
	return lines, err
}

// Notes is [notes.Book.List].
func (h *Hub) Notes(ctx context.Context, teamName string) (s notes.List, err error) {
	err = h.view(ctx, teamName, func(t *rules.Team) { s = t.At(time.Now()).Notes.List() })
	return s, err
}

// Usage is [view.Usage].
func (h *Hub) Usage(ctx context.Context, teamName string, since time.Time) (u team.Usage, err error) {
	err = h.view(ctx, teamName, func(t *rules.Team) { u = view.Usage(t.At(time.Now()), since) })
	return u, err
}

// Dismiss is [rules.Team.Dismiss].
func (h *Hub) Dismiss(ctx context.Context, teamName string, person team.Name, message team.Seq) error {
	return h.update(ctx, teamName, func(t *rules.Team) []team.Event { return t.Dismiss(person, message, time.Now()) })
}

// Timeline reads from the store what came before an event. It looks back over at
// most span events, and also returns the first that it has accounted for.
func (h *Hub) Timeline(
	ctx context.Context, teamName string, before team.Seq, span int,
) (*eventlog.Timeline, team.Seq, error) {
	after := max(before-1-team.Seq(span), 0)
	events, err := h.store.After(ctx, teamName, after, span)
	if err == nil {
		events, err = h.redactEvents(ctx, teamName, events)
	}
	if err != nil {
		return nil, 0, err
	}
	l := new(eventlog.Timeline)
	l.Add(slices.DeleteFunc(events, func(e team.Event) bool { return e.Seq >= before }))
	return l, max(after+1, l.Start()), h.addOutcomes(ctx, teamName, l)
}

// addOutcomes tells a timeline what has become of its alerts since its last event.
func (h *Hub) addOutcomes(ctx context.Context, teamName string, l *eventlog.Timeline) error {
	var unknown []team.Event
	err := h.view(ctx, teamName, func(t *rules.Team) {
		st := t.At(time.Now())
		for _, raised := range l.Alerts() {
			if stage, verdict := view.Outcome(st, raised); stage != "" {
				l.SetOutcome(raised.Seq, stage, verdict)
			} else if l.Waits(raised.Seq) {
				unknown = append(unknown, raised)
			}
		}
	})
	if err != nil {
		return err
	}
	for _, raised := range unknown {
		x, err := h.Explain(ctx, teamName, raised.Seq)
		if err != nil {
			return err
		}
		l.SetOutcome(raised.Seq, x.Stage, x.Verdict)
	}
	return nil
}

// Event returns one event of the timeline, with all its text.
func (h *Hub) Event(ctx context.Context, teamName string, seq team.Seq) (team.Mark, error) {
	l, _, err := h.Timeline(ctx, teamName, seq+1, 1)
	if err != nil {
		return team.Mark{}, err
	}
	moments := l.Moments()
	if len(moments) == 0 || moments[0].Seq() != seq {
		return team.Mark{}, fault.New(
			fault.NotFound,
			"the timeline has no event %d: it may have been pruned or forgotten",
			seq,
		)
	}
	return moments[0].WholeMark(), nil
}

// TeamNames lists the stored teams.
func (h *Hub) TeamNames(ctx context.Context) ([]string, error) {
	teams, err := h.store.Teams(ctx)
	names := make([]string, len(teams))
	for i, l := range teams {
		names[i] = l.Name
	}
	return names, err
}
