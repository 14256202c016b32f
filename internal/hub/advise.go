package hub

import (
	"cmp"
	"context"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/modelinput"
	"huddle/internal/team/rules"
)

// A Reading is the next batch of a team's events, in the form of input for its model.
type Reading struct {
	team.ModelInput
	team.Backlog
	Skipped int // events before the batch that were passed over, as too many to catch up on
}

// More reports whether events follow the batch.
func (r Reading) More() bool { return r.Through != 0 && r.Through < r.Last }

// Read returns the batch that follows the model's cursor. It changes nothing.
func (h *Hub) Read(ctx context.Context, teamName string) (r Reading, err error) {
	const pageSize, maxBacklog = 1_000, 5_000
	if r.Backlog, err = h.Backlog(ctx, teamName); err != nil {
		return r, err
	}
	from := max(r.Cursor, r.Last-maxBacklog)
	events, err := h.store.After(ctx, teamName, from, pageSize)
	if err != nil {
		return r, err
	}
	r.Skipped = int(from - r.Cursor)
	read := func(t *rules.Team) { r.ModelInput = modelinput.Build(t.At(time.Now()), events) }
	if err := h.view(ctx, teamName, read); err != nil {
		return r, err
	}
	r.Text, err = h.forModel(ctx, teamName, r.Text, events...)
	return r, err
}

// forModel returns what a team's model may read of a text. Members read what the model
// writes, so it is told no more of the owner's machine than they are.
func (h *Hub) forModel(ctx context.Context, teamName, text string, from ...team.Event) (string, error) {
	var hasMembers bool
	if err := h.view(ctx, teamName, func(t *rules.Team) { hasMembers = t.HasMembers() }); err != nil || !hasMembers {
		return text, err
	}
	return forMembers(ctx, h, teamName, text, from...)
}

// Backlog is [modelinput.Backlog].
func (h *Hub) Backlog(ctx context.Context, teamName string) (b team.Backlog, err error) {
	err = h.view(ctx, teamName, func(t *rules.Team) { b = modelinput.Backlog(t.At(time.Now())) })
	return b, err
}

// Inquire is [modelinput.Inquire].
func (h *Hub) Inquire(ctx context.Context, teamName string, q team.Inquiry) (answer string, err error) {
	read := func(t *rules.Team) { answer = modelinput.Inquire(t.At(time.Now()), q) }
	if err := h.view(ctx, teamName, read); err != nil {
		return "", err
	}
	return h.forModel(ctx, teamName, answer)
}

// Advise is [rules.Team.Advise], and returns once its effects are stored.
func (h *Hub) Advise(ctx context.Context, teamName string, v team.Advice) (outcome string, err error) {
	if v, err = v.Clean(); err != nil {
		return "", err
	}
	var refusal error
	err = h.update(ctx, teamName, func(t *rules.Team) (events []team.Event) {
		outcome, events, refusal = t.Advise(v, time.Now())
		return events
	})
	return outcome, cmp.Or(err, refusal)
}

// Consult is [rules.Team.Consult].
func (h *Hub) Consult(ctx context.Context, teamName string, c team.Consultation) error {
	return h.update(ctx, teamName, func(t *rules.Team) []team.Event { return t.Consult(c, time.Now()) })
}

// ActiveSince names the teams that this hub leads, and that have had an event since a time.
func (h *Hub) ActiveSince(ctx context.Context, since time.Time) (names []string, err error) {
	teams, err := h.store.Teams(ctx)
	for _, l := range teams {
		if !l.Last.Before(since) && h.Leads(l.Name) {
			names = append(names, l.Name)
		}
	}
	return names, err
}
