package hub

import (
	"context"

	"huddle/internal/hub/member"
	"huddle/internal/hub/worksync"
	"huddle/internal/team"
	"huddle/internal/team/rules"
)

// A Filter hides from a team's members the paths and names that the owner's machine has put
// in the team. A member's own are hidden by its station, before they reach the hub.
type Filter interface {
	// Learn tells the filter the team's private names, before anything that holds them is hidden.
	Learn(ctx context.Context, names []team.PrivateName)

	// Hide replaces the value that a pointer points to by a copy that members may read.
	Hide(pointer any)

	// News returns what members may have of news of the shared work.
	News(worksync.News) worksync.News

	// Survey returns a member's survey with the owner's checkouts under their own names.
	Survey(team.Survey) team.Survey
}

// Visible returns what the caller that ctx identifies may read of something of a team's.
// If it was made from events in the log, they must be given too.
func Visible[T any](ctx context.Context, h *Hub, teamName string, v T, from ...team.Event) (T, error) {
	if member.From(ctx).Access != member.Member {
		return v, nil
	}
	return forMembers(ctx, h, teamName, v, from...)
}

// Redact is [Visible] for the value that a pointer points to, and for a caller who is a member.
func (h *Hub) Redact(ctx context.Context, teamName string, pointer any) error {
	f, err := h.filter(ctx, teamName)
	if err != nil {
		return err
	}
	f.Hide(pointer)
	return nil
}

// forMembers returns what a team's members may read of v.
func forMembers[T any](ctx context.Context, h *Hub, teamName string, v T, from ...team.Event) (hidden T, err error) {
	f, err := h.filter(ctx, teamName, from...)
	if err != nil {
		return hidden, err
	}
	f.Hide(&v)
	return v, nil
}

// visibleIn returns what the caller may read of what f finds in a team.
func visibleIn[T any](ctx context.Context, h *Hub, teamName string, f func(*rules.Team) T) (v T, err error) {
	if err := h.view(ctx, teamName, func(t *rules.Team) { v = f(t) }); err != nil {
		return v, err
	}
	return Visible(ctx, h, teamName, v)
}

// filterFor returns the filter for a member's station, or for the owner's if that is "".
func (h *Hub) filterFor(ctx context.Context, teamName, member string) (Filter, error) {
	if member == "" {
		return noFilter{}, nil
	}
	return h.filter(ctx, teamName)
}

// filter returns a team's filter, which knows the private names in its state and in some events.
func (h *Hub) filter(ctx context.Context, teamName string, events ...team.Event) (Filter, error) {
	if h.opts.Filter == nil {
		return noFilter{}, nil
	}
	f, err := h.opts.Filter(teamName)
	if err != nil {
		return nil, err
	}
	ts, err := h.lockTeam(ctx, teamName)
	if err != nil {
		return nil, err
	}
	names := ts.team.PrivateNames(events...)
	ts.mu.Unlock()
	f.Learn(ctx, names)
	return f, nil
}

// noFilter hides nothing. It is for the owner, and for a hub that has no station beside it.
type noFilter struct{}

func (noFilter) Learn(context.Context, []team.PrivateName) {}
func (noFilter) Hide(any)                                  {}
func (noFilter) News(n worksync.News) worksync.News        { return n }
func (noFilter) Survey(s team.Survey) team.Survey          { return s }
