package hub

import (
	"cmp"
	"context"
	"time"

	"huddle/internal/fault"
	"huddle/internal/team"
	"huddle/internal/team/rules"
	"huddle/internal/team/view"
)

// judged lets f look at a team whose overdue verdicts have been given, which after a
// restart no sweep may have done yet. If they cannot be stored, it looks all the same.
func (h *Hub) judged(ctx context.Context, teamName string, f func(*rules.Team)) error {
	_ = h.update(ctx, teamName, func(t *rules.Team) []team.Event { return t.Judge(time.Now()) })
	return h.view(ctx, teamName, f)
}

// Alerts is [view.Alerts].
func (h *Hub) Alerts(ctx context.Context, teamName, of string, limit int) (alerts []team.Summary, err error) {
	err = h.judged(ctx, teamName, func(t *rules.Team) { alerts = view.Alerts(t.At(time.Now()), of, limit) })
	if err != nil {
		return nil, err
	}
	return Visible(ctx, h, teamName, alerts)
}

// Stats is [view.Stats].
func (h *Hub) Stats(ctx context.Context, teamName string, q team.StatsQuery) (stats team.Stats, err error) {
	var refusal error
	err = h.judged(ctx, teamName, func(t *rules.Team) { stats, refusal = view.Stats(t.At(time.Now()), q) })
	return stats, cmp.Or(err, refusal)
}

// Refine is [rules.Team.Refine].
func (h *Hub) Refine(ctx context.Context, teamName string, r team.Refinement) error {
	var refusal error
	err := h.update(ctx, teamName, func(t *rules.Team) (events []team.Event) {
		events, refusal = t.Refine(r, time.Now())
		return events
	})
	return cmp.Or(err, refusal)
}

// Why is [Hub.Explain], once the team's overdue verdicts have been given.
func (h *Hub) Why(ctx context.Context, teamName string, id team.Seq) (team.Explanation, error) {
	if err := h.judged(ctx, teamName, func(*rules.Team) {}); err != nil {
		return team.Explanation{}, err
	}
	return h.Explain(ctx, teamName, id)
}

// Explain explains an alert from the team's log. It changes nothing.
func (h *Hub) Explain(ctx context.Context, teamName string, id team.Seq) (x team.Explanation, err error) {
	page, err := h.store.After(ctx, teamName, id-1, 1)
	if err != nil {
		return x, err
	}
	if len(page) == 0 || page[0].Seq != id || !page[0].IsAlert() {
		return x, fault.New(fault.NotFound,
			"team %s has no alert %d, or has pruned or forgotten it: huddle why lists the latest",
			team.Show(teamName), id)
	}
	raised := page[0]
	trail, err := h.trail(ctx, teamName, raised)
	if err == nil {
		err = h.view(ctx, teamName, func(t *rules.Team) { x = view.Explain(t.At(time.Now()), raised, trail) })
	}
	if err != nil {
		return x, err
	}
	return Visible(ctx, h, teamName, x, raised)
}

// trail returns the events that concern an alert.
func (h *Hub) trail(ctx context.Context, teamName string, raised team.Event) (trail []team.Event, err error) {
	var (
		seqs  []team.Seq
		known bool
	)
	read := func(t *rules.Team) { seqs, known = view.Trail(t.At(time.Now()), raised) }
	if err := h.view(ctx, teamName, read); err != nil {
		return nil, err
	}
	if !known {
		return h.searchTrail(ctx, teamName, raised)
	}
	for _, seq := range seqs {
		page, err := h.store.After(ctx, teamName, seq-1, 1)
		if err != nil {
			return nil, err
		}
		if len(page) > 0 && page[0].Concerns(raised.Seq) {
			trail = append(trail, page[0])
		}
	}
	return trail, nil
}

// searchTrail reads on from an old alert until nothing more can concern it: it has
// been dropped, or has a verdict and is no longer recent enough to be refined.
func (h *Hub) searchTrail(ctx context.Context, teamName string, raised team.Event) (trail []team.Event, err error) {
	const pageSize = 500
	judged, later := false, 0
	for seq := raised.Seq; !judged || later < team.RecentAlerts; {
		page, err := h.store.After(ctx, teamName, seq, pageSize)
		if err != nil || len(page) == 0 {
			return trail, err
		}
		for _, e := range page {
			seq = e.Seq
			switch {
			case e.Kind == team.Raised && !e.Alert.Known:
				later++
			case e.Concerns(raised.Seq) && e.Kind == team.Dropped:
				return append(trail, e), nil
			case e.Concerns(raised.Seq):
				trail = append(trail, e)
				judged = judged || e.Kind == team.Judged
			}
		}
	}
	return trail, nil
}
