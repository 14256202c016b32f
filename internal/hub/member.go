package hub

import (
	"context"
	"time"

	"huddle/internal/team"
	"huddle/internal/team/eventlog"
	"huddle/internal/team/rules"
)

// Open is [rules.Team.Open]. A team with no past is not loaded, so no replica comes to lead it.
func (h *Hub) Open(ctx context.Context, teamName string) error {
	if past, err := h.store.Latest(ctx, teamName, 1); len(past) == 0 {
		return err
	}
	return h.update(ctx, teamName, func(t *rules.Team) []team.Event { return t.Open(time.Now()) })
}

// redactEvents returns what the caller may be shown of events that have been read from the store.
func (h *Hub) redactEvents(ctx context.Context, teamName string, events []team.Event) ([]team.Event, error) {
	if len(events) == 0 {
		return nil, nil
	}
	var opened team.Seq
	if err := h.view(ctx, teamName, func(t *rules.Team) { opened = t.OpenedAt() }); err != nil {
		return nil, err
	}
	for i, e := range events {
		events[i] = eventlog.Redacted(e, opened)
	}
	return Visible(ctx, h, teamName, events, events...)
}

// RemoveMember is [rules.Team.Expel], and withdraws the work that the member's stations have published.
func (h *Hub) RemoveMember(ctx context.Context, teamName, member string) error {
	h.work.Expel(teamName, member)
	return h.update(ctx, teamName, func(t *rules.Team) []team.Event { return t.Expel(member, time.Now()) })
}
